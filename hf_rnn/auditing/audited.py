"""The texts under audit, with what the model said of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..models.word_splitting import Span
from ..predictors.protocol import Predictor
from ..results.audit import RowView
from ..runtime.results import to_predictions
from ..runtime.texts import SplitText
from ..tasks.examples import Example


@dataclass(frozen=True)
class AuditedText:
    """
    Attributes:
        index: Its place among the data's usable rows.
        predicted: The most probable label, whose probability is `score`.
        given: Every label that the model gives it.
    """

    index: int
    example: Example
    text: SplitText
    predicted: str
    score: float
    given: list[str]
    probabilities: np.ndarray

    @property
    def truth(self) -> list[str]:
        return list(self.example.labels)

    @property
    def is_right(self) -> bool:
        return set(self.given) == set(self.truth)

    def view(self, marked: Iterable[Span] = ()) -> RowView:
        return RowView(self.example.row, self.text.text, self.truth, self.given, list(marked))


def audited_texts(
    predictor: Predictor, examples: Sequence[Example], order: Sequence[int]
) -> tuple[list[AuditedText], np.ndarray]:
    """The examples at some indices, and their probabilities, `(texts, labels)`."""
    texts = predictor.split([examples[index].text for index in order])
    logits = predictor.logits([text.forms for text in texts])
    results = to_predictions(predictor.labels, texts, logits)
    probabilities = predictor.labels.probabilities(logits)
    targets = [predictor.labels.names[best] for best in predictor.labels.ranking(logits).argmax(1)]
    return [
        AuditedText(index, examples[index], text, target, result.score, result.labels, row)
        for index, text, target, result, row in zip(
            order, texts, targets, results, probabilities, strict=True
        )
    ], probabilities
