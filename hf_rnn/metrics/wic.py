"""Word-in-Context (Pilehvar and Camacho-Collados 2019)."""

from typing import Any

import evaluate
import numpy as np
from datasets import Features, Value
from numpy.typing import ArrayLike

from .bootstrap import mean_estimate
from .citations import WIC


def judged_right(predictions: ArrayLike, references: ArrayLike, tuning: ArrayLike) -> np.ndarray:
    """Whether each pair is judged rightly by the threshold that does best on the tuning pairs."""
    similarities, same, tunes = (
        np.asarray(predictions, float),
        np.asarray(references, bool),
        np.asarray(tuning, bool),
    )
    if not tunes.any():
        raise ValueError("Mark some pairs for tuning; the threshold is chosen on them.")
    values, groups = np.unique(similarities[tunes], return_inverse=True)
    # Raising the threshold past a pair gains one right answer if its senses differ, else loses one.
    gains = np.cumsum([0, *np.bincount(groups, np.where(same[tunes], -1, 1))])
    thresholds = [-np.inf, *(values[:-1] + values[1:]) / 2, np.inf]
    return (similarities > thresholds[gains.argmax()]) == same


def wic(predictions: ArrayLike, references: ArrayLike, tuning: ArrayLike) -> dict[str, Any]:
    """
    Args:
        predictions: The similarity of the word's two uses in each pair.
        references: 1 where they have the same sense.
        tuning: True for the pairs that choose the threshold. They are not scored.

    Returns:
        `accuracy` on the other pairs, with a `value`, `low`, `high` and `n`.

    Example:
        >>> result = WordInContext().compute(
        ...     predictions=[0.2, 0.8, 0.6, 0.7], references=[0, 1, 1, 0], tuning=[1, 1, 0, 0]
        ... )
        >>> result["accuracy"]["value"]
        0.5
    """
    return {
        "accuracy": mean_estimate(
            judged_right(predictions, references, tuning)[~np.asarray(tuning, bool)]
        )
    }


class WordInContext(evaluate.Metric):
    """How often a threshold on similarity tells whether a word has one sense in two sentences."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=WIC,
            inputs_description=wic.__doc__,
            features=Features(
                predictions=Value("float64"), references=Value("int64"), tuning=Value("bool")
            ),
        )

    _compute = staticmethod(wic)
