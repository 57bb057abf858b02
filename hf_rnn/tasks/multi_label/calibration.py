"""Platt scaling for logits that are a sum of parts, and the threshold with the best F1."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ..calibration import LOG_WEIGHT_BOUNDS, PRIOR_SPREAD, Calibration

# The standard deviations of the bias that all labels share, and of each label's own, a priori.
_SHARED_SPREAD, _OWN_SPREAD = 3.0, 0.3
_THRESHOLDS = np.arange(5, 96) / 100
_THRESHOLD_BLUR = 0.04


def calibrate(
    parts: Sequence[np.ndarray], truth: np.ndarray, usual: Sequence[float]
) -> Calibration:
    """The weights and biases under which the sigmoids fit the truth best.

    Args:
        parts: Logits, each `(texts, labels)` as `truth` is.
        usual: The weights to stay near where there are few texts.
    """
    stacked, count, labels = np.stack(parts, -1).astype(float), len(parts), truth.shape[1]
    # Softened by one example's worth, or a set with no mistakes would drive the weights up.
    positives, negatives = truth.sum(), (~truth).sum()
    targets = np.where(truth, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    centre = np.concatenate([np.log(usual), np.zeros(1 + labels)])
    spreads = np.array([PRIOR_SPREAD] * count + [_SHARED_SPREAD] + [_OWN_SPREAD] * labels)

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, distances = np.exp(values[:count]), (values - centre) / spreads
        logits = stacked @ weights + values[count] + values[count + 1 :]
        errors = expit(logits) - targets
        slopes = [np.tensordot(errors, stacked, 2) * weights, [errors.sum()], errors.sum(0)]
        loss = (np.logaddexp(0, logits) - targets * logits).sum() + distances @ distances / 2
        return loss, np.concatenate(slopes) + distances / spreads

    bounds = [LOG_WEIGHT_BOUNDS] * count + [(-np.inf, np.inf)] * (1 + labels)
    found = minimize(loss_and_gradient, centre, jac=True, bounds=bounds).x
    weights, bias = np.exp(found[:count]), found[count] + found[count + 1 :]
    threshold = best_threshold(expit(stacked @ weights + bias), truth)
    return Calibration(weights.tolist(), bias, threshold)


def best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The threshold with the best micro-F1, on a curve that is smoothed against noise.

    One threshold serves all labels: that is best for calibrated probabilities (Lipton et al.
    2014), and a rare label has too few texts to fit its own.
    """
    given, right = (
        len(values) - np.sort(values).searchsorted(_THRESHOLDS)
        for values in (probabilities.ravel(), probabilities[truth])
    )
    f1 = 2 * right / np.maximum(given + truth.sum(), 1)
    kernel = np.exp(-(((_THRESHOLDS[:, None] - _THRESHOLDS) / _THRESHOLD_BLUR) ** 2) / 2)
    smoothed = kernel @ f1 / kernel.sum(1)
    best = _THRESHOLDS[smoothed >= smoothed.max() - 1e-4]
    return float(best[np.abs(best - 0.5).argmin()])
