"""How accurate a model is on the texts that it is surest of, and how well it knows strangers."""

from collections.abc import Sequence

import numpy as np

from ..metrics.proportions import interval, lower_bound
from ..results.audit import Coverage, Strangers
from ..results.evaluation import Estimate
from .audited import AuditedText

ACCURACIES = (0.9, 0.95, 0.99)
_FEWEST_KEPT = 20
_POINTS, _DIGITS = 20, 10**4
# Few, so that choosing among them flatters the figures little.
_MIN_FAMILIARITIES = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2)


def coverage_curve(texts: Sequence[AuditedText]) -> list[Coverage]:
    """About evenly spaced in coverage, from all texts to the surest few."""
    points = _every_threshold(texts)
    places = np.searchsorted([-p.coverage for p in points], np.linspace(-1, 0, _POINTS, False))
    return [points[place] for place in np.unique(places) if place < len(points)]


def thresholds(texts: Sequence[AuditedText]) -> dict[str, Coverage | None]:
    """For each accuracy, the lowest `min_score` whose lower confidence bound reaches it, if any."""
    points = _every_threshold(texts)
    return {
        str(wanted): next((point for point in points if point.at_least >= wanted), None)
        for wanted in (ACCURACIES if texts else ())
    }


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
    away, kept = (
        Estimate(float(flags.mean()), *interval(flags.sum(), len(flags)), len(flags))
        for flags in (strange < best, own >= best)
    )
    return Strangers(best, away, kept)


def _every_threshold(texts: Sequence[AuditedText]) -> list[Coverage]:
    """In ascending order. Each is rounded down, so that it can be typed as it is printed."""
    if not texts:
        return []
    ordered = sorted(texts, key=lambda each: each.result.score)
    scores = np.array([each.result.score for each in ordered])
    right_from = np.cumsum([each.is_right for each in reversed(ordered)])[::-1]
    cuts = np.unique(np.floor(scores * _DIGITS) / _DIGITS)
    cuts = cuts[cuts <= scores[-1]]  # The product may have been rounded up.
    firsts = scores.searchsorted(cuts)
    kept, right = len(texts) - firsts, right_from[firsts]
    return [
        Coverage(cut, count / len(texts), correct / count, bound)
        for cut, count, correct, bound in zip(
            cuts.tolist(),
            kept.tolist(),
            right.tolist(),
            lower_bound(right, kept).tolist(),
            strict=True,
        )
        if count >= min(_FEWEST_KEPT, len(texts))
    ]
