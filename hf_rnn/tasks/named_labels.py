"""What the two tasks with named labels have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.errors import listing
from ..core.labels import Labels
from ..core.results import Prediction
from ..metrics.scores import precision_recall_f1
from ..results.evaluation import ClassScores, Evaluation
from .examples import Example, Probabilities, SoftLabel, matched, seen_caution
from .task import Examples, Task

# A label is thinly measured on fewer texts than this, beside a label with ten times as many.
_FEW_TEXTS = 5


class NamedLabels(Task):
    @abstractmethod
    def score(self, probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation: ...

    @abstractmethod
    def soft_label(self, given: Probabilities, name: str) -> SoftLabel | None:
        """What some probabilities come to, if to anything. `name` says whose they are."""

    def probabilities_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        """`(texts, labels)`, with 0 and 1 for a text that has plain labels."""
        given = (each.probabilities or dict.fromkeys(each.labels, 1.0) for each in examples)
        return np.array([[own.get(label, 0) for label in labels] for own in given], np.float32)

    def matched(self, examples: Examples, labels: Sequence[str], name: str) -> list[Example]:
        return matched(examples, labels, name)

    def evaluate(self, outputs: np.ndarray, examples: Examples, labels: Labels) -> Evaluation:
        """A label that the model lacks counts as one that it never gives."""
        counts = Counter(label for example in examples for label in example.labels)
        unknown = {label: counts[label] for label in sorted(counts.keys() - set(labels.names))}
        thresholds = labels.thresholds and [*labels.thresholds, *[1.0] * len(unknown)]
        every = replace(labels, names=[*labels.names, *unknown], thresholds=thresholds)
        padded = np.pad(outputs, ((0, 0), (0, len(unknown))))
        found = self.score(padded, self.truth_of(examples, every.names), every)
        return replace(found, unknown_labels=unknown)

    def row_measures(self, outputs: np.ndarray, examples: Examples, labels: Labels) -> np.ndarray:
        given = ({labels.names[i] for i in row.nonzero()[0]} for row in labels.applying(outputs))
        pairs = zip(given, examples, strict=True)
        return np.array([own == set(example.labels) for own, example in pairs], float)

    def fault(self, result: Prediction, example: Example) -> float:
        """The surer a wrong answer, the worse."""
        return 0.0 if set(result.labels) == set(example.labels) else result.score


def label_errors(result: Prediction, example: Example) -> dict[str, float]:
    """For each of a model's separate labels that it has wrong, how sure it is of that."""
    wrong = set(result.labels) ^ set(example.labels)
    return {
        label: abs(score - (label in example.labels))
        for label, score in result.scores.items()
        if label in wrong
    }


def shared_figures(found: Evaluation) -> dict[str, str]:
    return {
        "macro-F1": f"{found.macro_f1:.3f}",
        "Brier score (0 is perfect)": f"{found.brier:.3f}",
        "gap between confidence and accuracy": f"{found.calibration_error:.3f}",
    }


def line_of(found: Evaluation, first: str) -> str:
    return (
        f"{found.examples:,} texts: {first} {found.accuracy:.4f}, macro-F1 {found.macro_f1:.4f}, "
        f"Brier {found.brier:.4f}, calibration error {found.calibration_error:.4f}"
    )


def cautions(found: Evaluation) -> list[str]:
    sentences, texts = [], {label: scores.support for label, scores in found.per_class.items()}
    if unknown := found.unknown_labels:
        counts = listing(f"{label} ({n:,} text{'s' * (n > 1)})" for label, n in unknown.items())
        sentences.append(f"Labels that the model lacks count as wrong: {counts}.")
    most = max(texts.values())
    if thin := [
        f"{label} ({n})" for label, n in texts.items() if n < _FEW_TEXTS and 10 * n <= most
    ]:
        sentences.append(f"Too few texts stand for these labels to judge them: {listing(thin)}.")
    return sentences + seen_caution(found.seen_in_training)


def evaluation(
    labels: Sequence[str], counts: np.ndarray, given: np.ndarray, true: np.ndarray, **totals: Any
) -> Evaluation:
    """
    Args:
        counts: The confusion matrix, `(labels, labels)`.
        given: How often each label was predicted.
        true: How often each label is true.
    """
    precision, recall, f1 = precision_recall_f1(counts.diagonal(), given, true)
    columns, occurs = (precision, recall, f1, true), given + true > 0
    return Evaluation(
        macro_f1=float(f1[occurs].sum() / max(occurs.sum(), 1)),
        per_class={
            label: ClassScores(*(column[index].item() for column in columns))
            for index, label in enumerate(labels)
        },
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
        unknown_labels={},
        seen_in_training=0,
        **totals,
    )
