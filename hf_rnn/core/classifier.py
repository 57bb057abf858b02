"""Predicting and explaining. The package's `Classifier` builds on this, and an export is this."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from .abstaining import Abstention
from .decoding import (
    Reading,
    garbage_collection_paused,
    reading_of,
    to_predictions,
    with_every_label,
)
from .errors import InputError, listing
from .explaining import EXPLAINERS, explain_with
from .labels import Question
from .network import Network
from .predictor import Predictor
from .result_columns import to_columns
from .results import Explanation, Prediction
from .texts import SplitText, checked_texts

Texts = Iterable[Any]
TextColumn = str | Sequence[str] | None
Explain = Callable[[Sequence[SplitText], Question], list[Explanation]]


class Classifier:
    """Every method takes one text or many, and returns one result per text, in order."""

    predictor: Predictor

    @classmethod
    def from_predictor(cls, predictor: Predictor) -> Self:
        classifier = cls.__new__(cls)
        classifier.predictor = predictor
        return classifier

    def predict(
        self,
        texts: str | Iterable[str],
        *,
        min_score: float | None = None,
        min_familiarity: float | None = None,
        text_column: TextColumn = None,
    ) -> list[Prediction]:
        """The labels of each text and every label's probability, or a regression model's value.

        Args:
            min_score: A label with a lower probability is not given, so `label` may be None.
            min_familiarity: A text with a lower `familiarity` gets no label or value.
        """
        abstention = Abstention(self.predictor, min_score, min_familiarity)
        listed = checked_texts(self._texts_in(texts, text_column))
        reading = self._read(listed)
        with garbage_collection_paused():
            return abstention.applied(to_predictions(self.predictor.labels, listed, reading))

    def predict_batch(
        self,
        texts: Iterable[str | None],
        *,
        min_score: float | None = None,
        min_familiarity: float | None = None,
        text_column: TextColumn = None,
    ) -> dict[str, np.ndarray]:
        """`predict` for many texts, as the columns that `hf-rnn predict --out` adds to a table.

        Args:
            texts: A list, or a column of NumPy, pandas, Arrow or Polars. A missing text gets no
                label.

        Returns:
            An array for each of `label`, `score`, `score_<label>`, `truncated` and `familiarity`.
            A multi-label model has `labels` too, and a regression model has `value` in place of
            the label and the scores. A missing label is None, and a missing number is NaN.
        """
        abstention = Abstention(self.predictor, min_score, min_familiarity)
        reading = self._read(checked_texts(self._texts_in(texts, text_column)))
        return to_columns(self.predictor.labels, reading, abstention)

    def embed(self, texts: str | Iterable[str], *, text_column: TextColumn = None) -> np.ndarray:
        """Each text's pooled vector, from which the output layer decides, `(texts, width)`."""
        split = self.predictor.split(self._texts_in(texts, text_column))
        return self.predictor.summaries([text.forms for text in split])

    def explain(
        self,
        texts: str | Iterable[str],
        *,
        method: str | None = None,
        target: str | None = None,
        against: str | None = None,
        min_score: float | None = None,
        min_familiarity: float | None = None,
        text_column: TextColumn = None,
    ) -> list[Explanation]:
        """Predict, and score each word for or against a label.

        Args:
            method: How to score the words. By default, the best one that is cheap for this model.
            target: The label to explain. By default, the most probable one but `against`.
            against: A rival label, or `runner-up`. By default, all the other labels.
            min_score: As for `predict`, and so is `min_familiarity`. A text that gets no label is
                explained all the same.
        """
        predictor, explain = self._explainer(method)
        question = Question(predictor.labels, target, against)
        abstention = Abstention(predictor, min_score, min_familiarity)
        split = predictor.split(self._texts_in(texts, text_column))
        return abstention.applied(with_every_label(explain, predictor.labels, split, question))

    def _read(self, texts: list[str]) -> Reading:
        if isinstance(self.predictor, Network):
            return self.predictor.read(texts)
        split = self.predictor.split(texts)
        return reading_of(split, self.predictor.inspect([text.forms for text in split], None))

    def _texts_in(self, texts: Texts, text_column: TextColumn) -> Texts:
        if text_column is not None:
            raise InputError("An export reads no tables. Pass the column itself.")
        return texts

    def _explainer(self, method: str | None) -> tuple[Predictor, Explain]:
        """A predictor that can run the method, and the method."""
        if (name := method or self.predictor.preferred_methods[0]) not in EXPLAINERS:
            names = listing(EXPLAINERS)
            raise InputError(f'An export has no method "{name}". Choose from: {names}.')
        return self.predictor, partial(explain_with, EXPLAINERS[name], name, self.predictor)
