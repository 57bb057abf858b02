"""The object that `load`, `wrap` and `train` return."""

import copy
import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .data.copies import are_seen
from .explainers import method_named
from .explainers.running import explain_every_label
from .files.columns import Columns, LabelColumn, TextColumn
from .files.frames import texts_in
from .files.text import DEFAULT_ENCODING
from .predictors.protocol import Ability, Predictor
from .predictors.runtime import RuntimePredictor
from .results.explanation import Explanation, Prediction
from .runtime.checkpoint import Checkpoint
from .runtime.labels import Question
from .runtime.results import to_predictions

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from .data.sources import Data
    from .results.evaluation import Evaluation

_building = threading.Lock()


class Classifier:
    """A text classifier that explains itself.

    Every method takes one text, many, or a table of them, and returns one result per text, in
    order. A loaded classifier runs on NumPy where it can, until `model` or `tokenizer` is first
    used. From then on it runs them,
    and so follows their training, their edits and their device.
    """

    # The fingerprints of its training texts, where its folder kept them.
    seen_texts = np.empty(0, np.uint64)
    _checkpoint: Checkpoint
    _runtime: RuntimePredictor | None = None
    _whole: Any = None  # The predictor that has the model itself.
    _label_map: Mapping[str, str] | None = None

    def __init__(self, model: "PreTrainedModel", tokenizer: "PreTrainedTokenizerBase") -> None:
        from .predictors.torch_models import TorchPredictor
        from .predictors.transformer import TransformerPredictor

        kind = TorchPredictor if hasattr(tokenizer, "reader") else TransformerPredictor
        self._whole = kind(model, tokenizer)

    @classmethod
    def _on(cls, predictor: Predictor) -> Self:
        classifier = cls.__new__(cls)
        classifier._whole = predictor
        return classifier

    @classmethod
    def _on_runtime(cls, checkpoint: Checkpoint) -> Self:
        classifier = cls.__new__(cls)
        classifier._checkpoint = checkpoint
        classifier._runtime = RuntimePredictor(checkpoint, checkpoint.reader)
        return classifier

    @property
    def model(self) -> "PreTrainedModel":
        """The plain Hugging Face model, or the function that was wrapped."""
        return self._handed_out().model

    @model.setter
    def model(self, model: "PreTrainedModel") -> None:
        self._handed_out().model = model

    @property
    def tokenizer(self) -> "PreTrainedTokenizerBase":
        return self._handed_out().tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: "PreTrainedTokenizerBase") -> None:
        self._handed_out().tokenizer = tokenizer

    def __repr__(self) -> str:
        predictor = self._predictor()
        return f"Classifier({predictor.name}, labels={predictor.labels.names})"

    def predict(
        self,
        texts: str | Iterable[str],
        *,
        min_score: float | None = None,
        text_column: TextColumn = None,
    ) -> list[Prediction]:
        """The labels of each text, and every label's probability.

        Args:
            min_score: A label with a lower probability is not given, so `label` may be None.
        """
        predictor = self._predictor()
        split = predictor.split(texts_in(texts, text_column))
        logits = predictor.logits([text.forms for text in split])
        return to_predictions(predictor.labels, split, logits, min_score)

    def explain(
        self,
        texts: str | Iterable[str],
        *,
        method: str | None = None,
        target: str | None = None,
        against: str | None = None,
        text_column: TextColumn = None,
    ) -> list[Explanation]:
        """Predict, and score each word for or against a label.

        Args:
            method: How to score the words. By default, the best one that is cheap for this model.
            target: The label to explain. By default, the most probable one but `against`.
            against: A rival label, or `runner-up`. By default, all the other labels.
        """
        predictor = self._predictor(method_named(method).needs if method else Ability.OUTPUTS)
        question = Question(predictor.labels, target, against)
        return explain_every_label(
            predictor, predictor.split(texts_in(texts, text_column)), method, question
        )

    def evaluate(
        self,
        data: "Data",
        *,
        split: str | None = None,
        text_column: TextColumn = None,
        label_column: LabelColumn = None,
        encoding: str = DEFAULT_ENCODING,
        label_map: Mapping[str, str] | None = None,
        sheet: str | None = None,
        subset: str | None = None,
    ) -> "Evaluation":
        """Score the classifier on labelled data.

        Args:
            data: A file, a folder, a benchmark, a Hub dataset, a `Dataset` or a `DataFrame`.
            split: For data with splits. By default `test`, or else `validation`.
            label_map: The data's name for each of the model's labels that has another.
        """
        from .data.sources import Source
        from .tasks import task_of

        predictor = self._with_labels(label_map)._predictor()
        labels, task = predictor.labels, task_of(predictor.labels)
        columns = Columns(text_column, label_column, encoding, sheet, subset)
        examples = Source(data, columns, task, labels.names).scorable(split)
        forms = [text.forms for text in predictor.split([example.text for example in examples])]
        found = task.evaluate(labels.probabilities(predictor.logits(forms)), examples, labels)
        return replace(found, seen_in_training=int(are_seen(forms, self.seen_texts).sum()))

    def _with_labels(self, label_map: Mapping[str, str] | None) -> Self:
        """The same model, with some of its labels under other names."""
        if not label_map:
            return self
        other, names = copy.copy(self), self._predictor().labels.renamed(label_map).names
        own = (self._runtime or self._whole).labels.names
        other._label_map = dict(zip(own, names, strict=True))
        return other

    def _predictor(self, needs: Ability = Ability.OUTPUTS) -> Any:
        """The runtime, while it is in use and can do what is needed; otherwise the model itself."""
        runtime = self._runtime
        predictor = runtime if runtime and needs not in runtime.lacks else self._whole_predictor()
        if self._label_map:
            predictor = copy.copy(predictor)
            predictor.labels = predictor.labels.renamed(self._label_map)
        return predictor

    def _whole_predictor(self) -> Any:
        with _building:
            if self._whole is None:
                from .predictors.torch_loading import from_checkpoint
                from .predictors.torch_models import TorchPredictor

                self._whole = TorchPredictor(*from_checkpoint(self._checkpoint))
            return self._whole

    def _handed_out(self) -> Any:
        """Whoever holds the torch objects may change them, which the runtime would not see."""
        predictor, self._runtime = self._whole_predictor(), None
        return predictor
