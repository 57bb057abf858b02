"""The object that `load`, `wrap` and `train` return."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, Self, cast

import numpy as np

from .core import classifier as core
from .core.abstaining import Abstention
from .core.errors import InputError, listing
from .core.labels import Labels, Question
from .core.predictor import Ability, Predictor
from .core.results import Explanation, Prediction
from .data.copies import are_seen
from .data.sources import Data, Source
from .explainers import method_named
from .explainers.running import explain_every_label
from .files.columns import Columns, LabelColumn, TextColumn
from .files.frames import texts_in
from .files.text import DEFAULT_ENCODING
from .predictors.runtime import RuntimePredictor
from .results.evaluation import AnyEvaluation
from .tasks import task_of
from .tasks.comparing import Outputs, compared
from .tasks.examples import Example, loose_label

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase


class _HoldsModel(Protocol):
    model: "PreTrainedModel"
    tokenizer: "PreTrainedTokenizerBase"


class Classifier(core.Classifier):
    """A text classifier, or a regression model, that explains itself.

    Every method takes one text, many, or a table of them, and returns one result per text, in
    order. A loaded classifier runs on NumPy where it can, until `model` or `tokenizer` is first
    used. From then on it runs them, and so follows their training, their edits and their device.

    Attributes:
        seen_texts: The fingerprints of its training texts, where its folder kept them.
    """

    seen_texts = np.empty(0, np.uint64)

    def __init__(self, model: "PreTrainedModel", tokenizer: "PreTrainedTokenizerBase") -> None:
        from .predictors.torch_models import TorchPredictor
        from .predictors.transformer import TransformerPredictor

        kind = TorchPredictor if hasattr(tokenizer, "reader") else TransformerPredictor
        self.predictor = kind(model, tokenizer)

    @property
    def model(self) -> "PreTrainedModel":
        """The plain Hugging Face model, or the function that was wrapped."""
        return self._switch_to_torch().model

    @model.setter
    def model(self, model: "PreTrainedModel") -> None:
        self._switch_to_torch().model = model

    @property
    def tokenizer(self) -> "PreTrainedTokenizerBase":
        return self._switch_to_torch().tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: "PreTrainedTokenizerBase") -> None:
        self._switch_to_torch().tokenizer = tokenizer

    def __repr__(self) -> str:
        return f"Classifier({self.predictor.name}, labels={self.predictor.labels.names})"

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
        texts = texts_in(texts, self.columns(Columns(text_column)))
        return super().predict(texts, min_score=min_score, min_familiarity=min_familiarity)

    def embed(self, texts: str | Iterable[str], *, text_column: TextColumn = None) -> np.ndarray:
        """Each text's pooled vector, from which the output layer decides, `(texts, width)`."""
        return super().embed(texts_in(texts, self.columns(Columns(text_column))))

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
        predictor = self.predictor_for(method_named(method).needs if method else Ability.OUTPUTS)
        question = Question(predictor.labels, target, against)
        abstention = Abstention(predictor, min_score, min_familiarity)
        split = predictor.split(texts_in(texts, self.columns(Columns(text_column))))
        return abstention.applied(explain_every_label(predictor, split, method, question))

    def evaluate(
        self,
        data: Data,
        *,
        split: str | None = None,
        baseline: "Classifier | str | os.PathLike[str] | None" = None,
        text_column: TextColumn = None,
        label_column: LabelColumn = None,
        encoding: str = DEFAULT_ENCODING,
        label_map: Mapping[str, str] | None = None,
        sheet: str | None = None,
        subset: str | None = None,
    ) -> AnyEvaluation:
        """Score the classifier on labelled data.

        Args:
            data: A file, a folder, a benchmark, a Hub dataset, a `Dataset` or a `DataFrame`.
            split: For data with splits. By default `test`, or else `validation`.
            baseline: Another model to compare it with, row by row.
            label_map: The data's name for each of the model's labels that has another.
        """
        theirs = () if baseline is None else (baseline := _loaded(baseline)).predictor.labels.names
        is_theirs = (set(theirs) - set(self.predictor.labels.names)).__contains__
        own = self.relabelled(
            {old: new for old, new in (label_map or {}).items() if not is_theirs(old)}
        )
        labels, task = own.predictor.labels, task_of(own.predictor.labels)
        other = (
            None if baseline is None else _comparable(_loaded(baseline), labels, label_map or {})
        )
        columns = self.columns(Columns(text_column, label_column, encoding, sheet, subset))
        examples = Source(data, columns, task, labels.names).scorable(split)
        outputs, seen = own._outputs(examples)
        found = replace(task.evaluate(outputs.values, examples, labels), seen_in_training=seen)
        if other is None:
            return found
        return replace(found, baseline=compared(task, examples, outputs, *other._outputs(examples)))

    def _outputs(self, examples: Sequence[Example]) -> tuple[Outputs, int]:
        """Also how many of the texts it was trained on."""
        predictor = self.predictor
        forms = [text.forms for text in predictor.split([example.text for example in examples])]
        outputs = Outputs(predictor.labels.outputs(predictor.logits(forms)), predictor.labels)
        return outputs, int(are_seen(forms, self.seen_texts).sum())

    def columns(self, asked: Columns) -> Columns:
        """How to read a table for this model: as asked, or else as its training data was read."""
        return asked.for_model(self.predictor.config)

    def relabelled(self, label_map: Mapping[str, str] | None) -> Self:
        """The same model, with some of its labels under other names."""
        if not label_map:
            return self
        other = copy.copy(self)
        other.predictor = copy.copy(self.predictor)
        other.predictor.labels = self.predictor.labels.renamed(label_map)
        return other

    def predictor_for(self, ability: Ability) -> Predictor:
        """Its predictor, or the same model on torch if only that has the ability."""
        predictor = self.predictor
        if isinstance(predictor, RuntimePredictor) and ability in predictor.lacks:
            return predictor.on_torch()
        return predictor

    def _switch_to_torch(self) -> _HoldsModel:
        """Whoever holds the torch objects may change them, which NumPy's copy would not see."""
        self.predictor = self.predictor_for(Ability.GRADIENTS)
        return cast("_HoldsModel", self.predictor)


def _loaded(model: Classifier | str | os.PathLike[str]) -> Classifier:
    from .loading import load_classifier

    return model if isinstance(model, Classifier) else load_classifier(model)


def _comparable(other: Classifier, labels: Labels, label_map: Mapping[str, str]) -> Classifier:
    """The baseline, with any label that it shares with the model spelt the same."""
    theirs = other.predictor.labels
    if type(theirs) is not type(labels):
        raise InputError("--baseline gives another kind of answer than the model. Name a like one.")
    spelling = {loose_label(name): name for name in labels.names}
    mapped = {name: label_map.get(name, name) for name in theirs.names}
    names = {name: spelling.get(loose_label(new), new) for name, new in mapped.items()}
    if labels.are_probabilities and not set(names.values()) & set(labels.names):
        raise InputError(
            f"--baseline has none of the model's labels: its own are {listing(theirs.names)}. Pair "
            "them with --label-map."
        )
    return other.relabelled(names)


def _drawn(explanation: Explanation) -> str:
    from .reports.highlights import Card
    from .reports.html import explanation_fragment

    return explanation_fragment(Card(explanation))


# An explanation draws itself in a notebook. The core, which has no templates, knows nothing of it.
Explanation._repr_html_ = _drawn  # type: ignore[attr-defined]
