"""Agreement with human rationales (DeYoung et al. 2020)."""

from collections.abc import Sequence
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from sklearn.metrics import average_precision_score

from .bootstrap import mean_estimate
from .citations import ERASER


def agreement_of_text(scores: Sequence[float], marked: Sequence[bool]) -> tuple[float, float]:
    """One text's AUPRC and token F1; NaN if none of its words is marked."""
    flags = np.asarray(marked, dtype=bool)
    if not flags.any():
        return np.nan, np.nan
    # As many words are chosen as people marked, so precision, recall and F1 are one number.
    chosen = np.argsort(-np.asarray(scores), kind="stable")[: flags.sum()]
    return float(average_precision_score(flags, scores)), float(flags[chosen].mean())


def rationale_agreement(
    predictions: Sequence[Sequence[float]], references: Sequence[Sequence[bool]]
) -> dict[str, Any]:
    """
    Args:
        predictions: One score per word of each text.
        references: Whether people marked each word. Texts without a mark are left out.

    Returns:
        `rationale_auprc` (average precision) and `rationale_f1` (of the top words, as many as
        were marked), as means over texts with a `value`, `low`, `high` and `n`.

    Example:
        >>> result = RationaleAgreement().compute(predictions=[[3, 2, 1]], references=[[1, 0, 1]])
        >>> round(result["rationale_auprc"]["value"], 3), result["rationale_f1"]["value"]
        (0.833, 0.5)
    """
    auprc, f1 = np.transpose(
        [agreement_of_text(*text) for text in zip(predictions, references, strict=True)]
    )
    return {"rationale_auprc": mean_estimate(auprc), "rationale_f1": mean_estimate(f1)}


class RationaleAgreement(evaluate.Metric):
    """Plausibility: how well word scores pick out the words that people marked as their reasons."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=ERASER,
            inputs_description=rationale_agreement.__doc__,
            features=Features(predictions=List(Value("float64")), references=List(Value("bool"))),
        )

    _compute = staticmethod(rationale_agreement)
