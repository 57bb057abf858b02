"""Lateral information leakage (Tutek 2022, eqs. 3.6 to 3.8)."""

from collections.abc import Callable
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from numpy.typing import ArrayLike
from scipy import sparse

from .bootstrap import estimate, mean_estimate
from .citations import THESIS
from .scores import brier_scores


def lateral_leakage(
    predictions: ArrayLike, perturbed: ArrayLike, references: ArrayLike
) -> dict[str, Any]:
    """
    Args:
        predictions: Probabilities under the trained attention, `(texts, classes)`.
        perturbed: Probabilities under each perturbation of it, `(texts, perturbations, classes)`.
        references: The true classes, `(texts,)`.

    Returns:
        `f1_drop` (macro-F1) and `brier_increase`, averaged over the perturbations. Each has a
        `value`, a 95% interval from `low` to `high`, and `n`. Above zero means harm.

    Example:
        >>> result = LateralLeakage().compute(
        ...     predictions=[[1.0, 0.0], [0.0, 1.0]],
        ...     perturbed=[[[1.0, 0.0]], [[1.0, 0.0]]],
        ...     references=[0, 1],
        ... )
        >>> round(result["f1_drop"]["value"], 3), result["brier_increase"]["value"]
        (0.667, 0.5)
    """
    trained, changed, truth = np.asarray(predictions), np.asarray(perturbed), np.asarray(references)
    trained_f1, changed_f1 = (
        _f1_of_resamples(trained[:, None], truth),
        _f1_of_resamples(changed, truth),
    )
    changed_brier = np.mean([brier_scores(draw, truth) for draw in changed.swapaxes(0, 1)], axis=0)
    return {
        "f1_drop": estimate(lambda counts: trained_f1(counts) - changed_f1(counts), len(truth)),
        "brier_increase": mean_estimate(changed_brier - brier_scores(trained, truth)),
    }


def _f1_of_resamples(
    probabilities: np.ndarray, truth: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Macro-F1 as a function of how often each text is drawn, averaged over the perturbations."""
    texts, draws, classes = probabilities.shape
    predicted = probabilities.argmax(-1)
    rows = np.repeat(np.arange(texts), draws)

    def tally(chosen: np.ndarray, weight: np.ndarray) -> Any:
        columns = (chosen + np.arange(draws) * classes).ravel()
        return sparse.csr_array((weight.ravel(), (rows, columns)), shape=(texts, draws * classes))

    ones = np.ones(predicted.shape)
    right = tally(predicted, ones * (predicted == truth[:, None]))
    involved = tally(predicted, ones) + tally(truth[:, None], ones)

    def macro_f1(counts: np.ndarray) -> np.ndarray:
        hits, sizes = ((counts @ table).reshape(-1, draws, classes) for table in (right, involved))
        return ((2 * hits / np.maximum(sizes, 1)).sum(-1) / (sizes > 0).sum(-1)).mean(-1)

    return macro_f1


class LateralLeakage(evaluate.Metric):
    """How much a classifier suffers when its attention is made uniform or is permuted.

    If it hardly suffers, every state carries the whole text, and attention says little about words.
    """

    def _info(self) -> evaluate.MetricInfo:
        probabilities = List(Value("float64"))
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=THESIS,
            inputs_description=lateral_leakage.__doc__,
            features=Features(
                predictions=probabilities, perturbed=List(probabilities), references=Value("int64")
            ),
        )

    _compute = staticmethod(lateral_leakage)
