"""The texts under audit, with what the model said of each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.decoding import reading_of, to_predictions
from ..core.predictor import Predictor
from ..core.results import Prediction
from ..core.texts import SplitText
from ..core.word_splitting import Span
from ..results.audit import RowView
from ..tasks.examples import Example
from ..tasks.task import Sides


@dataclass(frozen=True)
class AuditedText:
    """
    Attributes:
        index: Its place among the data's usable rows.
        side: What its explanation is for, such as the most probable label; `predicted` is its name.
        support: How strongly the model is on each side.
    """

    index: int
    example: Example
    text: SplitText
    result: Prediction
    side: int
    predicted: str
    support: np.ndarray

    @property
    def is_right(self) -> bool:
        """Whether it gets exactly its named labels."""
        return set(self.result.labels) == set(self.example.labels)

    def is_on(self, side: str) -> bool:
        """Whether it is given that label, or its value lies on that side of the mean."""
        return side in self.result.labels or (
            self.result.value is not None and side == self.predicted
        )

    def view(self, marked: Iterable[Span] = ()) -> RowView:
        value = self.result.value
        given = self.result.labels if value is None else [f"{float(f'{value:.3g}'):g}"]
        return RowView(self.example.row, self.text.text, self.example.written, given, list(marked))


def audited_texts(
    predictor: Predictor, sides: Sides, examples: Sequence[Example], order: Sequence[int]
) -> tuple[list[AuditedText], np.ndarray]:
    """The examples at some indices, and the model's outputs for them, `(texts, labels)`."""
    texts = predictor.split([examples[index].text for index in order])
    inspection = predictor.inspect([text.forms for text in texts], None)
    results = to_predictions(
        predictor.labels, [text.text for text in texts], reading_of(texts, inspection)
    )
    logits, names = inspection.logits, sides.names
    rows = zip(
        order, texts, results, sides.leading(logits).tolist(), sides.support(logits), strict=True
    )
    return [
        AuditedText(index, examples[index], text, result, side, names[side], support)
        for index, text, result, side, support in rows
    ], predictor.labels.outputs(logits)
