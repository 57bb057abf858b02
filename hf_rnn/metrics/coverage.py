"""How often a model is right on the texts whose score is above a threshold."""

import numpy as np

from ..results.audit import Coverage
from .proportions import lower_bound

ACCURACIES = (0.9, 0.95, 0.99)
_FEWEST_KEPT, _DIGITS = 20, 10**4
# Of the many thresholds that are tried, the first to pass is often lucky, so each is held to the
# lower end of a 99% interval.
_TAIL = 0.005


def sure_thresholds(scores: np.ndarray, is_right: np.ndarray) -> dict[str, Coverage | None]:
    """For each accuracy, the lowest `min_score` whose lower confidence bound reaches it, if any."""
    points = every_threshold(scores, is_right)
    return {
        str(wanted): next((point for point in points if point.at_least >= wanted), None)
        for wanted in (ACCURACIES if len(scores) else ())
    }


def every_threshold(scores: np.ndarray, is_right: np.ndarray) -> list[Coverage]:
    """In ascending order. Each is rounded down, so that it can be typed as it is printed."""
    if not len(scores):
        return []
    order = np.argsort(scores, kind="stable")
    scores, right_from = scores[order], np.cumsum(is_right[order][::-1])[::-1]
    cuts = np.unique(np.floor(scores * _DIGITS) / _DIGITS)
    cuts = cuts[cuts <= scores[-1]]  # The product may have been rounded up.
    firsts = scores.searchsorted(cuts)
    kept, right = len(scores) - firsts, right_from[firsts]
    columns = (cuts, kept, right, lower_bound(right, kept, _TAIL))
    return [
        Coverage(cut, count / len(scores), correct / count, bound)
        for cut, count, correct, bound in zip(*(each.tolist() for each in columns), strict=True)
        if count >= min(_FEWEST_KEPT, len(scores))
    ]
