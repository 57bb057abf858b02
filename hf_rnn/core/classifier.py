"""Predicting and explaining. The package's `Classifier` builds on this, and an export is this."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from .abstaining import Abstention
from .checkpoint import Checkpoint
from .checksums import check_seal
from .decoding import garbage_collection_paused, to_predictions, with_every_label
from .errors import InputError, listing
from .explaining import attention, contribution, explain_with, shapley
from .labels import Question
from .network import Network
from .predictor import Predictor
from .results import Explanation, Prediction

_METHODS = {"shapley": shapley, "contribution": contribution, "attention": attention}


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
    ) -> list[Prediction]:
        """The labels of each text and every label's probability, or a regression model's value.

        Args:
            min_score: A label with a lower probability is not given, so `label` may be None.
            min_familiarity: A text with a lower `familiarity` gets no label or value.
        """
        predictor = self.predictor
        abstention = Abstention(predictor, min_score, min_familiarity)
        split = predictor.split(texts)
        inspection = predictor.inspect([text.forms for text in split], None)
        with garbage_collection_paused():
            return abstention.applied(to_predictions(predictor.labels, split, inspection))

    def embed(self, texts: str | Iterable[str]) -> np.ndarray:
        """Each text's pooled vector, from which the output layer decides, `(texts, width)`."""
        return self.predictor.summaries([text.forms for text in self.predictor.split(texts)])

    def explain(
        self,
        texts: str | Iterable[str],
        *,
        method: str | None = None,
        target: str | None = None,
        against: str | None = None,
        min_score: float | None = None,
        min_familiarity: float | None = None,
    ) -> list[Explanation]:
        """Predict, and score each word for or against a label.

        Args:
            method: `shapley`, the default; `contribution`, which is faster and less true; or
                `attention`.
            target: The label to explain. By default, the predicted one.
            against: A rival label, or `runner-up`. By default, all the other labels.
        """
        predictor, name = self.predictor, method or self.predictor.preferred_methods[0]
        if name not in _METHODS:
            raise InputError(f'An export has no method "{name}". Choose from: {listing(_METHODS)}.')
        explain, labels = partial(explain_with, _METHODS[name], name, predictor), predictor.labels
        abstention = Abstention(predictor, min_score, min_familiarity)
        question = Question(labels, target, against)
        return abstention.applied(
            with_every_label(explain, labels, predictor.split(texts), question)
        )


def load_folder(folder: Path) -> Classifier:
    check_seal(folder)
    return Classifier.from_predictor(Network(Checkpoint.read(folder)))
