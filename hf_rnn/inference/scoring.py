"""From probabilities and true labels to an `Evaluation`."""

from collections.abc import Sequence

import numpy as np

from ..metrics.scores import brier_scores, calibration_error, class_scores, confusion, macro_f1
from ..results.evaluation import ClassScores, Evaluation


def score(probabilities: np.ndarray, truth: np.ndarray, labels: Sequence[str]) -> Evaluation:
    """`probabilities` is `(texts, labels)`, and `truth` holds indices into `labels`."""
    counts = confusion(truth, probabilities.argmax(1), len(labels))
    columns = (*class_scores(counts), counts.sum(1))
    return Evaluation(
        examples=len(truth),
        accuracy=float(counts.trace() / len(truth)),
        macro_f1=float(macro_f1(counts)),
        brier=float(brier_scores(probabilities, truth).mean()),
        calibration_error=calibration_error(probabilities, truth),
        per_class={
            label: ClassScores(*(column[index].item() for column in columns))
            for index, label in enumerate(labels)
        },
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
    )
