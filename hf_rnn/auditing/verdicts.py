"""Judging an explanation method, by paired differences on the texts that two methods share."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..metrics.bootstrap import mean_estimate
from ..results.audit import (
    DRAW,
    LOWEST_R_LOO,
    LOWEST_R_SHAPLEY,
    MOST_IDLE,
    Estimate,
    Pairing,
    Verdict,
)

FLOOR, REFERENCES = "random", ("integrated_gradients", "leave_one_out")

# Each method's comprehensiveness on each text; NaN where it did not explain the text.
Drops = Mapping[str, np.ndarray]


def estimate_of(values: ArrayLike) -> Estimate | None:
    result = mean_estimate(values)
    return Estimate(**result) if result else None


def pairing(drops: Drops, method: str, other: str) -> Pairing | None:
    """None if the two share no text."""
    gaps = drops[method] - drops[other]
    shared, gap = ~np.isnan(gaps), estimate_of(gaps)
    if gap is None:
        return None
    return Pairing(
        other, float(drops[method][shared].mean()), float(drops[other][shared].mean()), gap
    )


def best_reference(drops: Drops) -> str | None:
    best = None
    for name in filter(drops.__contains__, REFERENCES):
        if best is None or ((pair := pairing(drops, name, best)) and pair.gap.value > 0):
            best = name
    return best


def verdict(
    floor: Pairing,
    reference: Pairing | None,
    idle: Estimate | None,
    r_loo: Estimate | None,
    r_shapley: Estimate | None,
) -> Verdict:
    """Each r is None for scores that have no sign, since they claim only to rank the words."""
    if floor.gap.low <= 0:
        return "no_better_than_random"
    is_behind = reference and reference.gap.high < 0 and reference.gap.value < -DRAW
    # Where words act together, no scores can match both measures. Matching either is true enough.
    limits = ((r_loo, LOWEST_R_LOO), (r_shapley, LOWEST_R_SHAPLEY))
    misses = [r.high < lowest for r, lowest in limits if r]
    is_weak = is_behind or (idle and idle.low > MOST_IDLE) or (misses and all(misses))
    return "weak" if is_weak else "faithful"
