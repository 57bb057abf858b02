"""Classification scores, computed from counts so that a bootstrap can repeat them cheaply."""

import numpy as np


def confusion(truth: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, `(true class, predicted class)`."""
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def class_scores(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each class's precision, recall and F1; 0 where undefined."""
    right, predicted, true = counts.diagonal(), counts.sum(0), counts.sum(1)
    return (
        right / np.maximum(predicted, 1),
        right / np.maximum(true, 1),
        2 * right / np.maximum(predicted + true, 1),
    )


def macro_f1(counts: np.ndarray) -> float:
    """The mean F1 of the classes that are true or predicted at least once."""
    return float(class_scores(counts)[2][counts.sum(0) + counts.sum(1) > 0].mean())


def brier_scores(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each text's Brier score, halved so that two classes give eq. 3.7 of Tutek (2022)."""
    of_truth = probabilities[np.arange(len(truth)), truth]
    return (np.square(probabilities).sum(1) - 2 * of_truth + 1) / 2


def calibration_error(probabilities: np.ndarray, truth: np.ndarray, bins: int = 10) -> float:
    """The expected calibration error of the top class (Guo et al. 2017)."""
    confidence = probabilities.max(1)
    gaps = (probabilities.argmax(1) == truth) - confidence
    bin_of = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(bin_of, weights=gaps)).sum() / len(truth))
