"""What the predictors for other people's models share: they are run on raw text."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from ..core.decoding import Inspection
from ..core.errors import InputError
from ..core.labels import Labels, Question
from ..core.predictor import Ability
from ..core.texts import Forms, SplitText, checked_texts, warn_of_truncation
from ..core.word_reader import MAX_TEXT_CHARACTERS
from ..progress import tracked
from .typed_words import TypedReader, text_of

_BATCH_TEXTS = 64


class ForeignPredictor:
    """Subclasses give the logits of a batch of strings."""

    name: str
    labels: Labels
    lacks: Mapping[Ability, str]
    word_budget: int
    model: Any
    tokenizer: Any = None
    config: Mapping[str, Any] = MappingProxyType({})
    reader = TypedReader()
    # The exact split is not there, and gradients are from a baseline that the model never saw.
    preferred_methods = ("leave_one_out",)

    def batch_logits(self, texts: list[str]) -> np.ndarray:
        raise NotImplementedError

    def characters_read(self, text: str) -> int:
        return len(text)

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        split = []
        for text in checked_texts(texts):
            limit = self.characters_read(text[:MAX_TEXT_CHARACTERS])
            words = self.reader.words(text, limit)
            split.append(SplitText(text, words, limit < len(text), self.reader))
        cut = sum(text.truncated for text in split)
        warn_of_truncation("the start, which is all that the model takes,", cut, len(split))
        return split

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        strings, logits = list(map(text_of, texts)), np.empty((len(texts), len(self.labels.names)))
        order = sorted(range(len(strings)), key=lambda index: len(strings[index]))
        batches = [order[i : i + _BATCH_TEXTS] for i in range(0, len(order), _BATCH_TEXTS)]
        costs = [sum(len(strings[index]) + 1 for index in batch) for batch in batches]
        for batch in tracked(batches, costs, "Running the model"):
            logits[batch] = self.batch_logits([strings[index] for index in batch])
        return logits

    def summaries(self, texts: Sequence[Forms]) -> np.ndarray:
        raise InputError(
            "Only a model of hf_rnn gives its texts' vectors. To make one from the labels' names, "
            "run: hf-rnn train --labels A,B --out DIR"
        )

    def inspect(self, texts: Sequence[Forms], question: Question | None) -> Inspection:
        return Inspection(self.logits(texts))
