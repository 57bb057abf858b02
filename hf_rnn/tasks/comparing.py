"""Two models' answers for the same rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.labels import Labels
from ..results.evaluation import Baseline, ChangedRow, Estimate
from ..results.labelling import Answer
from .examples import Example
from .task import Task


class Outputs(NamedTuple):
    """A model's outputs for some texts, `(texts, labels)`, and what they mean."""

    values: np.ndarray
    labels: Labels

    def answer(self, index: int) -> Answer:
        own, labels = self.values[index : index + 1], self.labels
        if (value := labels.values(own)[0]) is not None:
            return value
        names = [labels.names[label] for label in labels.applying(own)[0].nonzero()[0]]
        return names if labels.several_may_apply else names[0]


def compared(
    task: Task, examples: Sequence[Example], after: Outputs, before: Outputs, seen: int
) -> Baseline:
    """`seen` counts the texts that the baseline was trained on."""
    ours, theirs = (
        task.row_measures(each.values, examples, each.labels) for each in (after, before)
    )
    gaps = ours - theirs
    if after.labels.are_probabilities:
        gains, size = gaps, 1.0
    else:
        gains, size = -gaps, float(task.truth_of(examples, ()).std())
    # One more change each way keeps the interval honest if few differ (Bonett and Price 2012).
    padded = np.append(gaps, [size, -size])
    reach = 1.96 * padded.std() / len(padded) ** 0.5
    low, high = min(padded.mean() - reach, gaps.mean()), max(padded.mean() + reach, gaps.mean())

    def changed(sign: int) -> list[ChangedRow]:
        order = np.argsort(-sign * gains, kind="stable")
        return [
            ChangedRow(each.row, each.text, each.answer, before.answer(i), after.answer(i))
            for i in order[sign * gains[order] > size / 2].tolist()
            for each in [examples[i]]
        ]

    difference = Estimate(float(gaps.mean()), float(low), float(high), len(gaps))
    return Baseline(task.measure, float(theirs.mean()), difference, changed(1), changed(-1), seen)
