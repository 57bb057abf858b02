"""The regularized RNN's forward pass on NumPy. The tests hold torch's and the kernel's to it."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .batching import runs
from .checkpoint import Checkpoint
from .familiarity import Familiarity
from .layers import VECTORS, layers_of
from .lstm import BidirectionalLSTM
from .threads import product
from .votes import Votes
from .word_reader import ID, STAND_INS, VOTE_ID, WordReader


class Wanted(enum.Flag):
    LOGITS = 0
    WORDS = enum.auto()
    SUMMARIES = enum.auto()
    FAMILIARITY = enum.auto()


class Words(NamedTuple):
    """The words of some texts, one text after another.

    Attributes:
        table: As `WordReader.word_table` gives it.
        rows: Each word's row in the table, `(words,)`.
        lengths: `(texts,)`.
    """

    table: np.ndarray
    rows: np.ndarray
    lengths: np.ndarray


class Output(NamedTuple):
    """What was not `Wanted` may be None.

    Attributes:
        logits: `(texts, labels)`.
        word_logits: Each word's part of those, `(words, labels)`. The bias is the rest.
        energies: What each word's attention comes from, `(words,)`.
        summaries: `(texts, width)`.
        familiarity: `(texts,)`.
    """

    logits: np.ndarray
    word_logits: np.ndarray | None = None
    energies: np.ndarray | None = None
    summaries: np.ndarray | None = None
    familiarity: np.ndarray | None = None


# From texts to their words, and whether each text went on after those.
WordFinder = Callable[[Sequence[str]], tuple[Words, np.ndarray]]


class Forward(ABC):
    """It is best given at most `batch_texts` texts and `batch_words` words, with padding."""

    batch_texts: int
    batch_words: int

    @abstractmethod
    def __call__(self, words: Words, wanted: Wanted) -> Output:
        """The texts' lengths ascend from at least 1, unless the words are from `word_finder`."""

    def word_finder(self, reader: WordReader) -> WordFinder | None:
        """A faster way to what the reader gives, if there is one."""
        return None


class NumPyForward(Forward):
    batch_words = 16_384

    def __init__(self, checkpoint: Checkpoint) -> None:
        config, stored = checkpoint.config, checkpoint.weights
        self._config, self._vectors, self._layers = (
            config,
            stored[VECTORS],
            layers_of(config, stored),
        )
        self._lstm = BidirectionalLSTM(self._layers)
        self.batch_texts = min(64, self._lstm.batch_size)
        self._familiarity = Familiarity(stored) if config["has_familiarity"] else None
        self._votes = None
        if config["vote_rows"]:
            self._votes = Votes(stored["votes.keys"], stored["votes.weight"], config["vote_ngrams"])

    def __call__(self, words: Words, wanted: Wanted) -> Output:
        table, lengths, layers = words.table[words.rows], words.lengths, self._layers
        starts, owners = lengths.cumsum() - lengths, np.arange(len(lengths)).repeat(lengths)
        inputs, rows = self._inputs(table)
        terms = _applied(inputs, *layers.from_word).take(rows, 0)
        context = _applied(self._states(inputs, rows, lengths, owners), layers.from_context)
        terms[:, : context.shape[1]] += context
        attention, features = np.split(terms, [-layers.classifier.weight.shape[1]], axis=1)
        np.maximum(features, layers.floor, out=features)
        energies = attention[:, 0]
        if layers.energy is not None:
            energies = np.vecdot(np.tanh(attention), layers.energy)
        scale = ((lengths + 4.0) ** -0.5).astype(np.float32)[owners]
        if self._config["pooling"] == "gates":
            weights = (0.5 + 0.5 * np.tanh(energies / 2)) * scale
        else:
            weights = shares(energies, lengths)
        parts = _applied(features, layers.classifier.weight)
        leaky = parts[:, : parts.shape[1] - self._config["linear_labels"]]
        np.maximum(leaky, self._config["negative_slope"] * leaky, out=leaky)
        parts *= weights[:, None]
        if self._votes:
            parts += self._votes.per_word(table[:, VOTE_ID], owners) * scale[:, None]
        logits = np.add.reduceat(parts, starts, dtype=float) + layers.classifier.bias
        found = Output(logits.astype(np.float32), parts, energies)
        if not wanted & (Wanted.SUMMARIES | Wanted.FAMILIARITY):
            return found
        pairs = zip(np.split(weights, starts[1:]), np.split(features, starts[1:]), strict=True)
        summaries, familiarity = np.array([own @ rows for own, rows in pairs]), None
        if self._familiarity and Wanted.FAMILIARITY in wanted:
            familiarity = self._familiarity.of(summaries, found.logits, table[:, ID], lengths)
        return found._replace(summaries=summaries, familiarity=familiarity)

    def _inputs(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the LSTM reads of each distinct word, and each word's row among those."""
        ids, stand_ins = table[:, ID], table[:, STAND_INS]
        keys = np.where(stand_ins[:, 0] != 0, -1 - np.arange(len(ids)), ids)
        _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        vectors, stand_ins = self._vectors[ids[firsts]].astype(np.float32), stand_ins[firsts]
        if len(unknown := stand_ins[:, 0].nonzero()[0]):
            real = stand_ins[unknown, :, None] != 0
            total = (self._vectors[stand_ins[unknown]] * real).sum(1, np.float32)
            vectors[unknown] += total / real.sum(1)
        vectors *= np.float32(self._config["embedding_step"] or 1)
        if layer := self._layers.word_layer:
            vectors = np.hstack([vectors, _applied(vectors, *layer).clip(0)])
        return vectors, rows

    def _states(
        self, inputs: np.ndarray, rows: np.ndarray, lengths: np.ndarray, owners: np.ndarray
    ) -> np.ndarray:
        """`(words, 2 * hidden)`.

        Each direction reads a text's words first and its padding last, where it reaches no word.
        """
        size, forward = len(lengths), runs(np.zeros_like(lengths), lengths)
        slots = np.empty((len(owners), 2), np.intp)
        slots[:, 0] = 2 * size * forward + owners
        slots[:, 1] = 2 * size * (lengths[owners] - 1 - forward) + size + owners
        steps = np.zeros((lengths[-1], 2, size), np.intp)
        steps.reshape(-1)[slots] = rows[:, None]
        states = self._lstm.run(self._lstm.project(inputs), steps)
        return states.reshape(steps.size, -1).take(slots, 0).reshape(len(owners), -1) / 2


def _applied(rows: np.ndarray, weight: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    result = product(rows, weight.T)
    return result if bias is None else np.add(result, bias, out=result)


def shares(energies: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A softmax over each text's words."""
    starts = lengths.cumsum() - lengths
    powers = np.exp(energies - np.maximum.reduceat(energies, starts).repeat(lengths))
    return powers / np.add.reduceat(powers, starts).repeat(lengths)
