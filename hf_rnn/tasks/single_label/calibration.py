"""Temperature scaling (Guo et al. 2017), for logits that are a sum of parts."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..calibration import LOG_WEIGHT_BOUNDS, PRIOR_SPREAD, Calibration


def calibrate(
    parts: Sequence[np.ndarray], truth: np.ndarray, usual: Sequence[float]
) -> Calibration:
    """The weights that make the softmax of the parts' weighted sum fit the truth best.

    The targets are softened by one example's worth, as in Platt scaling. Otherwise a small
    validation set with no mistakes would drive the weights to infinity.

    Args:
        parts: Logits, each `(texts, labels)`.
        usual: The weights to stay near where there are few texts.
    """
    stacked, centre, smoothing = np.stack(parts, -1), np.log(usual), 2 / (len(truth) + 2)

    def loss(log_weights: np.ndarray) -> float:
        logs = log_softmax(stacked @ np.exp(log_weights), axis=1)
        fit = (1 - smoothing) * logs[np.arange(len(truth)), truth] + smoothing * logs.mean(1)
        return (((log_weights - centre) / PRIOR_SPREAD) ** 2).sum() / 2 - fit.sum()

    found = minimize(loss, centre, bounds=[LOG_WEIGHT_BOUNDS] * len(parts)).x
    return Calibration(np.exp(found).tolist(), np.zeros(stacked.shape[1]), None)
