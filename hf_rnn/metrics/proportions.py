"""Confidence bounds for a share of texts, however few (Clopper and Pearson 1934)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from ..results.evaluation import Estimate

_TAIL = 0.025


def lower_bound(right: ArrayLike, total: ArrayLike, tail: float = _TAIL) -> np.ndarray:
    """By default, the lower end of a 95% interval."""
    right, total = np.asarray(right), np.asarray(total)
    return np.where(right > 0, betaincinv(np.maximum(right, 1e-9), total - right + 1, tail), 0.0)


def interval(right: float, total: float) -> tuple[float, float]:
    return float(lower_bound(right, total)), float(1 - lower_bound(total - right, total))


def share_estimate(flags: np.ndarray) -> Estimate:
    return Estimate(float(flags.mean()), *interval(flags.sum(), len(flags)), len(flags))
