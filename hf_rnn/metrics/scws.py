"""Stanford Contextual Word Similarities (Huang et al. 2012)."""

from typing import Any

import evaluate
import numpy as np
from datasets import Features, Value
from numpy.typing import ArrayLike
from scipy.stats import spearmanr

from .bootstrap import estimate
from .citations import SCWS


def scws(predictions: ArrayLike, references: ArrayLike, same_word: ArrayLike) -> dict[str, Any]:
    """
    Args:
        predictions: A similarity for every pair. None may be missing.
        references: The mean human ratings.
        same_word: Whether each pair has one word twice. That fact alone correlates with the
            ratings, so both kinds of pair are also scored apart.

    Returns:
        Spearman's ρ on `all`, `different_words` and `same_word` pairs, each with a `value`, `low`,
        `high` and `n`; None where the similarities or the ratings do not vary.

    Example:
        >>> result = ContextualSimilarity().compute(
        ...     predictions=[0.1, 0.5, 0.3], references=[1, 2, 3], same_word=[False] * 3
        ... )
        >>> result["all"]["value"], result["same_word"]
        (0.5, None)
    """
    ours, theirs, same = (
        np.asarray(predictions, float),
        np.asarray(references, float),
        np.asarray(same_word, bool),
    )
    if not np.isfinite(ours).all():
        raise ValueError("Every pair needs a similarity; pairs are never dropped.")
    groups = {"all": np.ones_like(same), "different_words": ~same, "same_word": same}
    return {name: _spearman(ours[chosen], theirs[chosen]) for name, chosen in groups.items()}


def rank_correlation(ours: ArrayLike, theirs: ArrayLike) -> float:
    """Spearman's ρ, and 0 where a side does not vary, as when every word gets the same sense."""
    return float(spearmanr(ours, theirs).statistic) if np.ptp(ours) and np.ptp(theirs) else 0.0


def _spearman(ours: np.ndarray, theirs: np.ndarray) -> dict[str, Any] | None:
    def rho(counts: np.ndarray) -> float:
        return rank_correlation(*(np.repeat(side, counts.astype(int)) for side in (ours, theirs)))

    if not len(ours) or not np.ptp(ours) or not np.ptp(theirs):
        return None
    return estimate(lambda resamples: np.array(list(map(rho, resamples))), len(ours))


class ContextualSimilarity(evaluate.Metric):
    """How well similarities between words in context follow people's ratings on SCWS."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=SCWS,
            inputs_description=scws.__doc__,
            features=Features(
                predictions=Value("float64"), references=Value("float64"), same_word=Value("bool")
            ),
        )

    _compute = staticmethod(scws)
