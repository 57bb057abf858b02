"""From probabilities and true labels to an `Evaluation`."""

from collections.abc import Sequence

import numpy as np

from ...errors import InputError
from ...metrics.scores import brier_scores, calibration_error, class_scores, confusion, macro_f1
from ...results.evaluation import ClassScores, Evaluation
from ...runtime.labels import Labels
from ..examples import Example
from .reading import with_known_labels


def scorable_examples(
    examples: Sequence[Example], labels: Labels, name: str
) -> tuple[list[Example], np.ndarray]:
    """The examples that a model with these labels can be scored on, and their labels' indices."""
    if not labels.compete:
        raise InputError(
            "Only single-label classifiers can be scored; this model's outputs stand alone."
        )
    kept = with_known_labels(examples, labels.names, name)
    return kept, label_indices(kept, labels.names)


def label_indices(examples: Sequence[Example], labels: Sequence[str]) -> np.ndarray:
    ids = {label: index for index, label in enumerate(labels)}
    return np.array([ids[example.label] for example in examples])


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
