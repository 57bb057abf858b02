"""The object that `load` and `train` return."""

import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from .explainers import method_named
from .explainers.running import explain_texts
from .files.columns import Columns, LabelColumn, TextColumn
from .files.tables import DEFAULT_ENCODING
from .predictors.protocol import Ability, Predictor
from .predictors.runtime import RuntimePredictor
from .results.explanation import Explanation, Prediction
from .runtime.checkpoint import Checkpoint
from .runtime.labels import Question
from .runtime.results import to_predictions, with_every_label
from .runtime.texts import split_texts

if TYPE_CHECKING:
    from .data.sources import Data
    from .models.modeling_base import WordPreTrainedModel
    from .models.tokenization_word import WordTokenizer
    from .predictors.torch_models import TorchPredictor
    from .results.evaluation import Evaluation

_building = threading.Lock()


class Classifier:
    """A text classifier that explains itself.

    Every method takes one text or many, and returns one result per text, in order. A loaded
    classifier runs on NumPy where it can, until `model` or `tokenizer` is first used. From then on
    it runs them, and so follows their training, their edits and their device.
    """

    _checkpoint: Checkpoint
    _runtime: RuntimePredictor | None = None
    _torch: "TorchPredictor | None" = None

    def __init__(self, model: "WordPreTrainedModel", tokenizer: "WordTokenizer") -> None:
        from .predictors.torch_models import TorchPredictor

        self._torch = TorchPredictor(model, tokenizer)

    @classmethod
    def _on_runtime(cls, checkpoint: Checkpoint) -> Self:
        classifier = cls.__new__(cls)
        classifier._checkpoint = checkpoint
        classifier._runtime = RuntimePredictor(checkpoint, checkpoint.reader())
        return classifier

    @property
    def model(self) -> "WordPreTrainedModel":
        """The plain Hugging Face model."""
        return self._handed_out().model

    @model.setter
    def model(self, model: "WordPreTrainedModel") -> None:
        self._handed_out().model = model

    @property
    def tokenizer(self) -> "WordTokenizer":
        return self._handed_out().tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: "WordTokenizer") -> None:
        self._handed_out().tokenizer = tokenizer

    def __repr__(self) -> str:
        predictor = self._predictor()
        return f"Classifier({predictor.name}, labels={predictor.labels.names})"

    def predict(self, texts: str | Iterable[str]) -> list[Prediction]:
        """The most probable label of each text, and every label's probability."""
        predictor = self._predictor()
        split = split_texts(predictor.reader, texts)
        logits = predictor.logits([text.forms for text in split])
        return to_predictions(predictor.labels, split, logits)

    def explain(
        self,
        texts: str | Iterable[str],
        *,
        method: str | None = None,
        target: str | None = None,
        against: str | None = None,
    ) -> list[Explanation]:
        """Predict, and score each word for or against a label.

        Args:
            method: How to score the words. By default, the best one that is cheap for this model.
            target: The label to explain. By default, the most probable one but `against`.
            against: A rival label, or `runner-up`. By default, all the other labels.
        """
        predictor = self._predictor(method_named(method).needs if method else Ability.OUTPUTS)
        question = Question(predictor.labels, target, against)
        return with_every_label(
            lambda some, asked: explain_texts(predictor, some, method, asked),
            predictor.labels,
            split_texts(predictor.reader, texts),
            question,
        )

    def evaluate(
        self,
        data: "Data",
        *,
        split: str | None = None,
        text_column: TextColumn = None,
        label_column: LabelColumn = None,
        encoding: str = DEFAULT_ENCODING,
    ) -> "Evaluation":
        """Score the classifier on labelled data.

        Args:
            data: A file, a folder, a benchmark, a Hub dataset, a `Dataset` or a `DataFrame`.
            split: For data with splits. By default `test`, or else `validation`.
        """
        from .data.sources import Source
        from .tasks import task_of

        predictor, columns = self._predictor(), Columns(text_column, label_column, encoding)
        labels, task = predictor.labels, task_of(predictor.labels)
        examples, truth = Source(data, columns, task, labels.names).scorable(split)
        texts = split_texts(predictor.reader, [example.text for example in examples])
        logits = predictor.logits([text.forms for text in texts])
        return task.score(labels.probabilities(logits), truth, labels)

    def _predictor(self, needs: Ability = Ability.OUTPUTS) -> Predictor:
        """The runtime, while it is in use and can do what is needed; otherwise the torch model."""
        runtime = self._runtime
        return runtime if runtime and needs not in runtime.lacks else self._torch_predictor()

    def _torch_predictor(self) -> "TorchPredictor":
        with _building:
            if self._torch is None:
                from .predictors.torch_loading import from_checkpoint
                from .predictors.torch_models import TorchPredictor

                self._torch = TorchPredictor(*from_checkpoint(self._checkpoint))
            return self._torch

    def _handed_out(self) -> "TorchPredictor":
        """Whoever holds the torch objects may change them, which the runtime would not see."""
        predictor, self._runtime = self._torch_predictor(), None
        return predictor
