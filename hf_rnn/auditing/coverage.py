"""How accurate a model is on the texts that it is surest of, and how well it knows strangers."""

from collections.abc import Sequence

import numpy as np

from ..metrics.coverage import every_threshold, sure_thresholds
from ..metrics.proportions import share_estimate
from ..results.audit import Coverage, Strangers
from .audited import AuditedText

_POINTS = 20
# Few, so that choosing among them flatters the figures little.
_MIN_FAMILIARITIES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)


def coverage_curve(texts: Sequence[AuditedText]) -> list[Coverage]:
    """About evenly spaced in coverage, from all texts to the surest few."""
    points = every_threshold(*_scores(texts))
    places = np.searchsorted([-p.coverage for p in points], np.linspace(-1, 0, _POINTS, False))
    return [points[place] for place in np.unique(places) if place < len(points)]


def thresholds(texts: Sequence[AuditedText]) -> dict[str, Coverage | None]:
    return sure_thresholds(*_scores(texts))


def strangers(texts: Sequence[AuditedText], labels: Sequence[str]) -> Strangers | None:
    """The threshold with the largest sum of the two shares, and of equal ones the lowest."""
    sides: tuple[list[float], list[float]] = [], []
    for each in texts:
        if each.example.labels and each.result.familiarity is not None:
            sides[set(each.example.labels).isdisjoint(labels)].append(each.result.familiarity)
    own, strange = map(np.array, sides)
    if not (len(own) and len(strange)):
        return None
    best = max(_MIN_FAMILIARITIES, key=lambda cut: (strange < cut).mean() + (own >= cut).mean())
    return Strangers(best, share_estimate(strange < best), share_estimate(own >= best))


def _scores(texts: Sequence[AuditedText]) -> tuple[np.ndarray, np.ndarray]:
    return np.array([e.result.score for e in texts]), np.array([e.is_right for e in texts])
