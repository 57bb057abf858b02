"""Judging an explanation method, by paired differences on the texts that two methods share."""

from collections.abc import Mapping

import numpy as np

from ..metrics.bootstrap import mean_estimate
from ..results.audit import Estimate, Pairing, Verdict

FLOOR, REFERENCES = "random", ("integrated_gradients", "leave_one_out")
# Enough texts make any gap significant, so one under a point of probability is a draw.
DRAW = 0.01
# Below this r, scores account for under half of the variance in what deleting each word does.
LOWEST_R = 0.7

Drops = Mapping[str, np.ndarray]


def pairing(drops: Drops, method: str, other: str) -> Pairing:
    """`drops` has each method's comprehensiveness on the first so many texts."""
    shared = min(len(drops[method]), len(drops[other]))
    ours, theirs = drops[method][:shared], drops[other][:shared]
    gap = Estimate(**mean_estimate(ours - theirs) or {})
    return Pairing(other, float(ours.mean()), float(theirs.mean()), gap)


def best_reference(drops: Drops) -> str:
    first, *others = (name for name in REFERENCES if name in drops)
    return next((name for name in others if pairing(drops, name, first).gap.value > 0), first)


def verdict(floor: Pairing, reference: Pairing, r_loo: Estimate | None) -> Verdict:
    """`r_loo` is None for scores that have no sign, since they claim only to rank the words."""
    if floor.gap.low <= 0:
        return "no_better_than_random"
    is_behind = reference.gap.high < 0 and reference.gap.value < -DRAW
    return "weak" if is_behind or (r_loo and r_loo.high < LOWEST_R) else "faithful"
