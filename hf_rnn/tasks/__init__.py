"""What depends on the kind of label: reading, splitting, loss, calibration and scores."""

import importlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..files.columns import Columns
from ..files.tables import Table
from ..results.evaluation import Evaluation
from ..runtime.labels import MULTI_LABEL_TYPE, Labels
from .examples import Example
from .multi_label import reading as multi_reading
from .multi_label import scores as multi_scores
from .single_label import reading, scores

if TYPE_CHECKING:
    from torch import Tensor

    from .calibration import Calibration

Examples = Sequence[Example]


@dataclass(frozen=True)
class Task:
    """A *truth* is an array with a row for each text: a label's index, or a flag for each label.

    Attributes:
        package: Where its loss and calibration are. Only training imports them.
        read_examples: From a table, its columns and the model's labels, if there is one already.
        label_names: The labels to train on, from the examples and the data's name.
        within: What a model with some labels can learn from, of some examples.
        decide: The truth that some logits claim, before any threshold is fitted.
        selection_score: What training maximises on validation data.
    """

    package: str
    problem_type: str
    read_examples: Callable[[Table, Columns, Sequence[str]], list[Example]]
    label_names: Callable[[Examples, str], list[str]]
    within: Callable[[Examples, Sequence[str]], list[Example]]
    truth_of: Callable[[Examples, Sequence[str]], np.ndarray]
    decide: Callable[[np.ndarray], np.ndarray]
    score: Callable[[np.ndarray, np.ndarray, Labels], Evaluation]
    selection_score: str

    def evaluate(self, probabilities: np.ndarray, examples: Examples, labels: Labels) -> Evaluation:
        """A label that the model lacks counts as one that it never gives."""
        counts = Counter(label for example in examples for label in example.labels)
        unknown = {label: counts[label] for label in sorted(counts.keys() - set(labels.names))}
        thresholds = labels.thresholds and [*labels.thresholds, *[1.0] * len(unknown)]
        every = replace(labels, names=[*labels.names, *unknown], thresholds=thresholds)
        padded = np.pad(probabilities, ((0, 0), (0, len(unknown))))
        found = self.score(padded, self.truth_of(examples, every.names), every)
        return replace(found, unknown_labels=unknown)

    @property
    def loss(self) -> "Callable[..., Callable[[Tensor, Tensor], Tensor]]":
        return importlib.import_module(f".{self.package}.loss", __name__).TaskLoss

    @property
    def calibrate(self) -> "Callable[..., Calibration]":
        return importlib.import_module(f".{self.package}.calibration", __name__).calibrate


SINGLE_LABEL = Task(
    "single_label",
    "single_label_classification",
    reading.read_examples,
    reading.label_names,
    reading.within,
    scores.label_indices,
    lambda logits: logits.argmax(1),
    scores.score,
    "macro_f1",
)
MULTI_LABEL = Task(
    "multi_label",
    MULTI_LABEL_TYPE,
    multi_reading.read_examples,
    multi_reading.label_names,
    multi_reading.within,
    multi_scores.label_flags,
    lambda logits: logits >= 0,
    multi_scores.score,
    "micro_f1",
)


def task_of(labels: Labels) -> Task:
    if labels.is_multi_label:
        return MULTI_LABEL
    if not labels.compete:
        raise InputError("This model gives plain values and no labels, so it cannot be scored.")
    return SINGLE_LABEL
