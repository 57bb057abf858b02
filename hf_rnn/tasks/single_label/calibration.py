"""Temperature scaling (Guo et al. 2017), for logits that are a sum of parts."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_BOUNDS = (math.log(0.02), math.log(10))
# The standard deviation of a weight's logarithm about its usual value, before any data is seen.
_PRIOR_SPREAD = 0.7


def fit_weights(
    parts: Sequence[np.ndarray], truth: np.ndarray, usual: Sequence[float]
) -> list[float]:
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
        return (((log_weights - centre) / _PRIOR_SPREAD) ** 2).sum() / 2 - fit.sum()

    return np.exp(minimize(loss, centre, bounds=[_BOUNDS] * len(parts)).x).tolist()
