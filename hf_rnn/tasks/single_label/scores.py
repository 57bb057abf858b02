"""From probabilities and true labels to an `Evaluation`."""

from collections.abc import Sequence

import numpy as np

from ...core.labels import Labels
from ...metrics.scores import brier_scores, calibration_error, confusion
from ...results.evaluation import Evaluation
from ..examples import Example
from ..named_labels import evaluation


def label_indices(examples: Sequence[Example], labels: Sequence[str]) -> np.ndarray:
    ids = {label: index for index, label in enumerate(labels)}
    return np.array([ids[example.labels[0]] for example in examples], int)


def score(probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation:
    """`probabilities` is `(texts, labels)`, and `truth` holds indices into `labels`."""
    counts = confusion(truth, labels.applying(probabilities).argmax(1), len(labels.names))
    accuracy = float(counts.trace() / len(truth))
    return evaluation(
        labels.names,
        counts,
        counts.sum(0),
        counts.sum(1),
        examples=len(truth),
        accuracy=accuracy,
        micro_f1=accuracy,
        brier=float(brier_scores(probabilities, truth).mean()),
        calibration_error=calibration_error(probabilities, truth),
    )
