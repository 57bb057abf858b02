"""How well a classifier does on labelled data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClassScores:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Evaluation:
    """
    Attributes:
        macro_f1: The mean F1 of the labels that occur in the data or among the predictions.
        brier: Half the squared distance from the probabilities to the truth, from 0 to 1.
        calibration_error: The mean gap between confidence and accuracy, over ten equal bins.
        confusion: True label → predicted label → count.
    """

    examples: int
    accuracy: float
    macro_f1: float
    brier: float
    calibration_error: float
    per_class: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
