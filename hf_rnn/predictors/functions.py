"""A function from texts to probabilities, as a predictor."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.errors import InputError, listing
from ..core.labels import Labels
from ..core.predictor import SLOW_WORD_BUDGET, Ability
from .foreign import ForeignPredictor

_LOWEST_PROBABILITY, _ROUNDING = 1e-7, 0.01


class FunctionPredictor(ForeignPredictor):
    """The logarithms of the probabilities stand for logits.

    Args:
        labels: A name for each column. Without them, the function is tried on one text to count
            the columns, which are named `LABEL_0` and so on.
    """

    lacks = dict.fromkeys(set(Ability) - {Ability.OUTPUTS}, "it gives only probabilities")

    def __init__(
        self,
        function: Callable[[list[str]], Any],
        labels: Sequence[str] | None,
        name: str = "wrapped",
        word_budget: int = SLOW_WORD_BUDGET,
        thresholds: list[float] | None = None,
    ) -> None:
        self.model, self.name, self.word_budget = function, name, word_budget
        if labels is None:
            labels = [f"LABEL_{i}" for i in range(self._probabilities(["text"]).shape[1])]
        self.labels = Labels(list(labels), thresholds)

    def batch_logits(self, texts: list[str]) -> np.ndarray:
        probabilities = self._probabilities(texts)
        if probabilities.shape[1] != len(self.labels.names):
            raise InputError(
                f"The model gave {probabilities.shape[1]} probabilities a text, for "
                f"{len(self.labels.names)} labels ({listing(self.labels.names)}). Name one label "
                "for each column."
            )
        return np.log(np.maximum(probabilities, _LOWEST_PROBABILITY))

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        answer = self.model(list(texts))
        wanted = "The model must give a row of probabilities for each text, with a column a label"
        try:
            rows = np.asarray(answer.tolist() if hasattr(answer, "tolist") else answer, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{wanted}. It gave {answer!r:.80}.") from error
        if rows.ndim != 2 or len(rows) != len(texts) or rows.shape[1] < 2:
            raise InputError(
                f"{wanted} and at least two. For {len(texts)} texts it gave the shape {rows.shape}."
            )
        is_proper = (rows >= -_LOWEST_PROBABILITY).all(1) & (abs(rows.sum(1) - 1) <= _ROUNDING)
        if not is_proper.all():
            first = int(is_proper.argmin())
            advice = " Apply a softmax to logits." * bool(np.isfinite(rows[first]).all())
            values = listing(rows[first].round(4), 5).replace("nan", "NaN")
            raise InputError(
                f'For "{listing([texts[first]])}" the model gave [{values}]. Each row must be '
                f"finite probabilities, from 0 to 1 and summing to 1.{advice}"
            )
        return rows
