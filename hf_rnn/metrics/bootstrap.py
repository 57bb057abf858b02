"""95% percentile bootstrap intervals, resampling texts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 1000
_AT_ONCE = 50


def estimate(statistic: Callable[[np.ndarray], np.ndarray], n: int) -> dict[str, Any]:
    """`value`, `low`, `high` and `n` of a statistic of `n` texts.

    Args:
        statistic: Maps how often each resample draws each text, `(resamples, n)`, to its value
            in each resample.
    """
    generator = np.random.default_rng(0)
    draws = (
        generator.multinomial(n, np.full(n, 1 / n), _AT_ONCE) for _ in range(RESAMPLES // _AT_ONCE)
    )
    low, high = np.quantile(np.concatenate([statistic(counts) for counts in draws]), [0.025, 0.975])
    return {
        "value": float(statistic(np.ones((1, n)))[0]),
        "low": float(low),
        "high": float(high),
        "n": n,
    }


def mean_estimate(values: ArrayLike) -> dict[str, Any] | None:
    """The estimate of a mean, leaving out texts whose value is undefined; None if all are."""
    defined = np.asarray(values, dtype=float)
    defined = defined[~np.isnan(defined)]
    return (
        estimate(lambda counts: counts @ defined / len(defined), len(defined))
        if len(defined)
        else None
    )
