"""From probabilities and true labels to an `Evaluation`."""

from collections.abc import Sequence

import numpy as np

from ...core.labels import Labels
from ...metrics.scores import confidence_gap, precision_recall_f1
from ...results.evaluation import Evaluation
from ..examples import Example
from ..named_labels import evaluation


def label_flags(examples: Sequence[Example], labels: Sequence[str]) -> np.ndarray:
    """Whether each text has each label, `(texts, labels)`."""
    ids = {label: index for index, label in enumerate(labels)}
    flags = np.zeros((len(examples), len(labels)), bool)
    for row, example in zip(flags, examples, strict=True):
        row[[ids[label] for label in example.labels]] = True
    return flags


def score(probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation:
    """Both arrays are `(texts, labels)`."""
    predicted = labels.applying(probabilities)
    right, given, true = (predicted & truth).sum(0), predicted.sum(0), truth.sum(0)
    missed, added = ((a & ~b).astype(float) for a, b in ((truth, predicted), (predicted, truth)))
    return evaluation(
        labels.names,
        (missed.T @ added).astype(int) + np.diag(right),
        given,
        true,
        examples=len(truth),
        accuracy=float((predicted == truth).all(1).mean()),
        micro_f1=float(precision_recall_f1(right.sum(), given.sum(), true.sum())[2]),
        brier=float(np.square(probabilities - truth).mean()),
        calibration_error=confidence_gap(probabilities.ravel(), truth.ravel()),
    )
