"""Classification scores, computed from counts so that a bootstrap can repeat them cheaply."""

import numpy as np


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, `(true class, predicted class)`."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def precision_recall_f1(
    right: np.ndarray, predicted: np.ndarray, true: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From how often each class is rightly predicted, predicted and true; 0 where undefined."""
    return (
        right / np.maximum(predicted, 1),
        right / np.maximum(true, 1),
        2 * right / np.maximum(predicted + true, 1),
    )


def brier_scores(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each text's Brier score, halved so that two classes give eq. 3.7 of Tutek (2022)."""
    of_truth = probabilities[np.arange(len(truth)), truth]
    return (np.square(probabilities).sum(1) - 2 * of_truth + 1) / 2


def calibration_error(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The expected calibration error of the top class (Guo et al. 2017)."""
    return confidence_gap(probabilities.max(1), probabilities.argmax(1) == truth)


def confidence_gap(confidence: np.ndarray, is_true: np.ndarray, bins: int = 10) -> float:
    """The mean gap between how sure some claims are and how often they hold, over equal bins."""
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=is_true - confidence)).sum() / len(is_true))
