"""Reading figures out of the results, and putting 95% intervals on them."""

import math
from collections.abc import Sequence
from fnmatch import filter as matching
from typing import Any

import numpy as np
from scipy import stats

Entries = dict[str, Any]
Estimate = dict[str, float]

# Where chapter 3's measures stand in an entry.
F1, BRIER = "macro_f1", "brier"
DROP, INCREASE = "uniform.f1_drop", "uniform.brier_increase"
FREQUENT, SAMPLED = "mutual_information.frequent", "mutual_information.sampled"
NEUTRAL = "lexicon.neutral"


def field(entry: Any, path: str) -> Any:
    for name in path.split("."):
        entry = entry[name]
    return entry


def value(entry: Any, path: str) -> float:
    found = field(entry, path)
    return found["value"] if isinstance(found, dict) else found


def values(results: Entries, pattern: str, path: str) -> list[float]:
    return [value(results[name], path) for name in matching(results, pattern)]


def mean(results: Entries, pattern: str, path: str) -> float | None:
    found = values(results, pattern, path)
    return float(np.mean(found)) if found else None


def changes(results: Entries, pattern: str, old: str, new: str, path: str) -> list[float]:
    """The gain in each pair of runs whose names have `old` and `new` for the pattern's `{}`."""
    pairs = (
        (name, name.replace(f"/{old}", f"/{new}"))
        for name in matching(results, pattern.format(old))
    )
    return [value(results[b], path) - value(results[a], path) for a, b in pairs if b in results]


def over_runs(figures: Sequence[float]) -> Estimate | None:
    """The mean, with Student's interval. None for a single run, which has no spread."""
    if len(figures) < 2:
        return None
    reach = stats.t.ppf(0.975, len(figures) - 1) * stats.sem(figures)
    return _around(float(np.mean(figures)), reach)


def gap(results: Entries, old: str, new: str, path: str) -> Estimate | None:
    """One run's lead over another, from their intervals over texts, taken as independent."""
    if old not in results or new not in results:
        return None
    a, b = field(results[old], path), field(results[new], path)
    reach = math.hypot(a["high"] - a["low"], b["high"] - b["low"]) / 2
    return _around(b["value"] - a["value"], reach)


def _around(centre: float, reach: float) -> Estimate:
    return {"value": centre, "low": centre - reach, "high": centre + reach}
