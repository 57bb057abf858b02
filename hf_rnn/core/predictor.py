"""What the explainers and the audit may ask of a classifier, whatever runs it."""

import enum
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from .decoding import Inspection
from .labels import Labels, Question
from .shapley import PartReader
from .texts import Forms, Reader, SplitText

# How many words an audit has a model read for each method that was not asked for by name.
WORD_BUDGET, SLOW_WORD_BUDGET = 800_000, 100_000


class Ability(enum.Enum):
    """Every predictor gives outputs. Each of the last four needs a torch model."""

    OUTPUTS = enum.auto()
    ATTENTION = enum.auto()
    CONTRIBUTIONS = enum.auto()
    GRADIENTS = enum.auto()
    RELEVANCE_PROPAGATION = enum.auto()
    STATES = enum.auto()
    ATTENTION_OVERRIDE = enum.auto()


class Predictor(Protocol):
    @property
    def name(self) -> str:
        """The kind of model, for messages."""

    @property
    def labels(self) -> Labels: ...

    @labels.setter
    def labels(self, labels: Labels) -> None: ...

    @property
    def config(self) -> Mapping[str, Any]:
        """Its checkpoint's settings, if it has any."""

    @property
    def reader(self) -> Reader: ...

    @property
    def preferred_methods(self) -> Sequence[str]:
        """Its default method is the first of these that it supports."""

    @property
    def word_budget(self) -> int: ...

    @property
    def lacks(self) -> Mapping[Ability, str]:
        """What it cannot do, each with the reason."""

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        """The words that it reads of each text, with a warning if that is less than it seems."""

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        """`(texts, labels)`."""

    def summaries(self, texts: Sequence[Forms]) -> np.ndarray:
        """The pooled vectors that its output layer reads, `(texts, width)`."""

    def inspect(self, texts: Sequence[Forms], question: Question | None) -> Inspection:
        """The logits and the familiarity, and with a question, what shows of the words."""


@runtime_checkable
class ReadsParts(Protocol):
    """What a predictor with `Ability.CONTRIBUTIONS` can also do."""

    def part_reader(self, texts: Sequence[Forms], contrasts: np.ndarray) -> PartReader:
        """`contrasts` has each label's weight in what is explained, `(texts, labels)`."""
