"""The object that `load` and `train` return."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.columns import TextColumn
from ..data.examples import Example, with_known_labels
from ..data.sources import Columns, Data, Source
from ..data.tables import DEFAULT_ENCODING
from ..errors import InputError
from ..models.classification import labels_compete, probabilities
from ..models.tokenization_word import WordTokenizer
from ..results.evaluation import Evaluation
from ..results.explanation import Explanation, Prediction
from .explaining import explain_texts, prediction_fields
from .running import SplitText, label_list, logits_of, split_texts
from .scoring import score

if TYPE_CHECKING:
    from transformers import PreTrainedModel


class Classifier:
    """A text classifier that explains itself.

    Every method takes one text or many, and returns one result per text, in order.

    Attributes:
        model: The plain Hugging Face model. Move it to a GPU and the methods follow.
        tokenizer: Its tokenizer.
    """

    def __init__(self, model: "PreTrainedModel", tokenizer: WordTokenizer) -> None:
        self.model: Any = model
        self.tokenizer = tokenizer

    def __repr__(self) -> str:
        return f"Classifier({self.model.config.model_type}, labels={label_list(self.model.config)})"

    def predict(self, texts: str | Iterable[str]) -> list[Prediction]:
        """The most probable label of each text, and every label's probability."""
        split = split_texts(self.tokenizer, texts)
        labels = label_list(self.model.config)
        rows = probabilities_of(self.model, split).tolist()
        return [
            Prediction(*prediction_fields(text, row, labels))
            for text, row in zip(split, rows, strict=True)
        ]

    def explain(
        self, texts: str | Iterable[str], *, method: str | None = None, target: str | None = None
    ) -> list[Explanation]:
        """Predict, and score each word for or against a label.

        Args:
            method: How to score the words. By default, the best one that is cheap for this model.
            target: The label to explain. By default, the predicted one.
        """
        split = split_texts(self.tokenizer, texts)
        return explain_texts(self.model, self.tokenizer, split, method, target)

    def evaluate(
        self,
        data: Data,
        *,
        split: str | None = None,
        text_column: TextColumn = None,
        label_column: str | None = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> Evaluation:
        """Score the classifier on labelled data.

        Args:
            data: A file, a folder, a benchmark, a Hub dataset, a `Dataset` or a `DataFrame`.
            split: For data with splits. By default `test`, or else `validation`.
        """
        source = Source(data, Columns(text_column, label_column, encoding))
        examples, truth = labelled_examples(self.model, source, split)
        texts = split_texts(self.tokenizer, [example.text for example in examples])
        return score(probabilities_of(self.model, texts), truth, label_list(self.model.config))


def probabilities_of(model: Any, texts: Sequence[SplitText]) -> np.ndarray:
    return probabilities(logits_of(model, [text.inputs for text in texts]), model.config).numpy()


def labelled_examples(
    model: Any, source: Source, split: str | None
) -> tuple[list[Example], np.ndarray]:
    """The held-out examples that the model can be scored on, and their labels' indices."""
    if not labels_compete(model.config):
        raise InputError(
            "Only single-label classifiers can be scored; this model's outputs stand alone."
        )
    labels = label_list(model.config)
    examples = with_known_labels(source.held_out(split), labels, source.name)
    return examples, np.array([labels.index(example.label) for example in examples])
