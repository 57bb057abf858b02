"""Kendall's τ between two explanations (Jain and Wallace 2019)."""

from collections.abc import Sequence
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from scipy.stats import kendalltau

from .bootstrap import mean_estimate
from .citations import JAIN_WALLACE


def tau_of_text(scores: Sequence[float], reference: Sequence[float]) -> float:
    """τ-b; NaN where either side ranks nothing, as with a text of one word."""
    if len(set(scores)) < 2 or len(set(reference)) < 2:
        return np.nan
    return float(kendalltau(scores, reference).statistic)


def r_of_text(scores: Sequence[float], reference: Sequence[float]) -> float:
    """Pearson's r, which unlike τ sees how large each score is; NaN where τ is."""
    if len(set(scores)) < 2 or len(set(reference)) < 2:
        return np.nan
    return float(np.corrcoef(scores, reference)[0, 1])


def rank_agreement(
    predictions: Sequence[Sequence[float]], references: Sequence[Sequence[float]]
) -> dict[str, Any]:
    """
    Args:
        predictions: One score per word of each text.
        references: The scores to compare with, usually those of leave-one-out.

    Returns:
        `tau`: the mean over texts, with a `value`, `low`, `high` and `n`.

    Example:
        >>> result = RankAgreement().compute(predictions=[[1, 2, 3]], references=[[1, 3, 2]])
        >>> round(result["tau"]["value"], 3)
        0.333
    """
    return {
        "tau": mean_estimate(
            [tau_of_text(*text) for text in zip(predictions, references, strict=True)]
        )
    }


class RankAgreement(evaluate.Metric):
    """Faithfulness: whether an explanation ranks words as leave-one-out, or another, does."""

    def _info(self) -> evaluate.MetricInfo:
        scores = List(Value("float64"))
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=JAIN_WALLACE,
            inputs_description=rank_agreement.__doc__,
            features=Features(predictions=scores, references=scores),
        )

    _compute = staticmethod(rank_agreement)
