"""The texts under audit, with what the model said of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..predictors.protocol import Predictor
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

    @property
    def truth(self) -> list[str]:
        label = self.example.label
        return [label] if isinstance(label, str) else list(label)

    @property
    def is_right(self) -> bool:
        return set(self.given) == set(self.truth)


def audited_texts(
    predictor: Predictor, examples: Sequence[Example], order: Sequence[int]
) -> tuple[list[AuditedText], np.ndarray]:
    """The examples at some indices, and their probabilities, `(texts, labels)`."""
    texts = predictor.split([examples[index].text for index in order])
    logits = predictor.logits([text.forms for text in texts])
    found = zip(order, texts, to_predictions(predictor.labels, texts, logits), strict=True)
    return [
        AuditedText(index, examples[index], text, str(result.label), result.score, result.labels)
        for index, text, result in found
    ], predictor.labels.probabilities(logits)
