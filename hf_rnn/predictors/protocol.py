"""What the explainers and the audit may ask of a classifier, whatever runs it."""

import enum
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from ..models.word_reader import WordReader
from ..runtime.labels import Labels, Question
from ..runtime.results import Inspection
from ..runtime.texts import Forms


class Ability(enum.Enum):
    """Every predictor gives outputs. Each of the last four needs a `TorchPredictor`."""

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

    @property
    def reader(self) -> WordReader:
        """Finds the words of a text."""

    @property
    def lacks(self) -> Mapping[Ability, str]:
        """What it cannot do, each with the reason."""

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        """`(texts, labels)`."""

    def inspect(self, texts: Sequence[Forms], question: Question) -> Inspection:
        """The logits, and all that the same pass shows about the words."""
