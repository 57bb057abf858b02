"""The object that `load`, `wrap` and `train` return."""

import copy
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol, Self, cast

import numpy as np

from .core import classifier as core
from .core.errors import InputError, listing
from .core.labels import Labels
from .core.predictor import Ability, Predictor
from .core.results import Explanation
from .data.copies import are_seen, seen_texts
from .data.sources import Data, Source
from .explainers import method_named
from .explainers.running import explain_texts
from .files.columns import Columns, LabelColumn, TextColumn
from .files.frames import texts_in
from .files.text import DEFAULT_ENCODING
from .predictors.locating import locate
from .predictors.opening import is_tagger, open_model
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
    order. A loaded classifier runs on NumPy where it can, until `model` is first used. From then
    on it runs that, and so follows its training, its edits and its device.

    Attributes:
        seen_texts: The fingerprints of its training texts, where its folder kept them.
    """

    seen_texts = np.empty(0, np.uint64)

    def __init__(self, model: "PreTrainedModel", tokenizer: "PreTrainedTokenizerBase") -> None:
        from .models.torch_predictor import TorchPredictor
        from .predictors.transformer import TransformerPredictor

        kind = TorchPredictor if hasattr(tokenizer, "reader") else TransformerPredictor
        self.predictor = kind(model, tokenizer)

    @classmethod
    def named(cls, model: str | os.PathLike[str], device: str | None = None) -> Self:
        """Open a folder, a starter or a Hub model, as `load` does, if it is a classifier."""
        predictor = open_model(folder := locate(str(model)), str(model), device)
        if is_tagger(predictor):
            raise InputError(
                f"{model} tags senses and has no labels. Use `hf-rnn senses`, or put a classifier "
                f"on it with `hf-rnn train DATA --from {model}`."
            )
        classifier = cls.from_predictor(predictor)
        classifier.seen_texts = seen_texts(folder)
        return classifier

    @property
    def model(self) -> "PreTrainedModel":
        """The plain Hugging Face model, or the function that was wrapped."""
        return self._switch_to_torch().model

    @model.setter
    def model(self, model: "PreTrainedModel") -> None:
        self._switch_to_torch().model = model

    @property
    def tokenizer(self) -> "PreTrainedTokenizerBase":
        if isinstance(self.predictor, RuntimePredictor):
            return self.predictor.tokenizer()
        return self._switch_to_torch().tokenizer

    @tokenizer.setter
    def tokenizer(self, tokenizer: "PreTrainedTokenizerBase") -> None:
        self._switch_to_torch().tokenizer = tokenizer

    def __repr__(self) -> str:
        return f"Classifier({self.predictor.name}, labels={self.predictor.labels.names})"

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

    def _texts_in(self, texts: core.Texts, text_column: TextColumn) -> core.Texts:
        return texts_in(texts, self.columns(Columns(text_column)))

    def _explainer(self, method: str | None) -> tuple[Predictor, core.Explain]:
        predictor = self.predictor_for(method_named(method).needs if method else Ability.OUTPUTS)
        return predictor, lambda texts, question: explain_texts(predictor, texts, method, question)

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
    return model if isinstance(model, Classifier) else Classifier.named(model)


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
