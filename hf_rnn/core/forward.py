"""The regularized RNN's forward pass on NumPy. The tests hold torch's and the kernel's to it."""

import enum
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .batching import runs
from .checkpoint import Checkpoint
from .lstm import BidirectionalLSTM
from .threads import product
from .votes import Votes
from .word_reader import WordInputs

# From rows to their products with some weights.
Multiplier = Callable[[np.ndarray], np.ndarray]


class Wanted(enum.Flag):
    LOGITS = 0
    WORDS = enum.auto()
    SUMMARIES = enum.auto()


class Output(NamedTuple):
    """What was not `Wanted` may be None.

    Attributes:
        logits: Without the bias, and in double precision, `(texts, labels)`.
        word_logits: Each word's part of those, `(words, labels)`.
        energies: What each word's attention comes from, `(words,)`.
        summaries: `(texts, width)`.
    """

    logits: np.ndarray
    word_logits: np.ndarray | None
    energies: np.ndarray | None
    summaries: np.ndarray | None


class Forward(ABC):
    """It is best given at most `batch_texts` texts and `batch_words` words, with padding."""

    batch_texts: int
    batch_words: int

    @abstractmethod
    def __call__(self, inputs: WordInputs, lengths: np.ndarray, wanted: Wanted) -> Output:
        """The texts' words stand one after another. Their lengths ascend from at least 1."""

    def multiplier(self, weights: np.ndarray) -> Multiplier:
        """For `(width of a summary, outputs)` weights."""
        return partial(product, weights=weights)


class NumPyForward(Forward):
    batch_words = 16_384

    def __init__(self, checkpoint: Checkpoint) -> None:
        config, stored = checkpoint.config, checkpoint.weights
        self._config, self._embeddings = config, stored["model.embeddings.weight"]
        self._lstm = BidirectionalLSTM(stored, "model.layers.0.rnn.")
        self.batch_texts = min(64, self._lstm.batch_size)
        names = ("model.energy.0", "model.energy.2", "model.feed_forward.0", "classifier")
        self._layers = {
            name: (stored[f"{name}.weight"].astype(np.float32).T.copy(), stored.get(f"{name}.bias"))
            for name in names
            if f"{name}.weight" in stored
        }
        self._votes = None
        if config["vote_rows"]:
            self._votes = Votes(stored["votes.keys"], stored["votes.weight"], config["vote_ngrams"])

    def __call__(self, inputs: WordInputs, lengths: np.ndarray, wanted: Wanted) -> Output:
        starts, owners = lengths.cumsum() - lengths, np.arange(len(lengths)).repeat(lengths)
        states = features = self._states(inputs, lengths, owners)
        energies = self._energies(states)
        scale = ((lengths + 4.0) ** -0.5).astype(np.float32)[owners]
        if self._config["pooling"] == "gates":
            weights = (0.5 + 0.5 * np.tanh(energies / 2)) * scale
        else:
            weights = shares(energies, lengths)
        if self._config["feed_forward_size"]:
            features = self._layer("model.feed_forward.0", states)
            np.maximum(features, 0, out=features)
        logits = product(features, self._layers["classifier"][0])
        logits = np.maximum(logits, self._config["negative_slope"] * logits) * weights[:, None]
        if self._votes:
            ids = inputs.get("vote_ids", inputs["input_ids"])
            logits += self._votes.per_word(ids, owners) * scale[:, None]
        summaries = None
        if Wanted.SUMMARIES in wanted:
            pairs = zip(np.split(weights, starts[1:]), np.split(features, starts[1:]), strict=True)
            summaries = np.array([own @ rows for own, rows in pairs])
        return Output(np.add.reduceat(logits, starts, dtype=float), logits, energies, summaries)

    def _layer(self, name: str, rows: np.ndarray) -> np.ndarray:
        weights, bias = self._layers[name]
        result = product(rows, weights)
        return result if bias is None else np.add(result, bias.astype(np.float32), out=result)

    def _energies(self, states: np.ndarray) -> np.ndarray:
        projected = self._layer("model.energy.0", states)
        if self._config["attention"] == "dot":
            return projected[:, 0] / states.shape[1] ** 0.5
        return self._layer("model.energy.2", np.tanh(projected, projected))[:, 0]

    def _vectors(self, inputs: WordInputs) -> tuple[np.ndarray, np.ndarray]:
        """The vectors of the distinct words, and each word's row among them."""
        ids = inputs["input_ids"]
        stand_ins = inputs.get("stand_in_ids", np.zeros((len(ids), 1), int))
        keys = np.where(stand_ins[:, 0] != 0, -1 - np.arange(len(ids)), ids)
        _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
        vectors, stand_ins = self._embeddings[ids[firsts]].astype(np.float32), stand_ins[firsts]
        if len(unknown := stand_ins[:, 0].nonzero()[0]):
            real = stand_ins[unknown, :, None] != 0
            total = (self._embeddings[stand_ins[unknown]] * real).sum(1, np.float32)
            vectors[unknown] += total / real.sum(1)
        return vectors * np.float32(self._config["embedding_step"] or 1), rows

    def _states(self, inputs: WordInputs, lengths: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """`(words, 2 * hidden)`.

        Each direction reads a text's words first and its padding last, where it reaches no word.
        """
        vectors, rows = self._vectors(inputs)
        size, forward = len(lengths), runs(np.zeros_like(lengths), lengths)
        slots = np.empty((len(owners), 2), np.intp)
        slots[:, 0] = 2 * size * forward + owners
        slots[:, 1] = 2 * size * (lengths[owners] - 1 - forward) + size + owners
        steps = np.zeros((lengths[-1], 2, size), np.intp)
        steps.reshape(-1)[slots] = rows[:, None]
        states = self._lstm.run(self._lstm.project(vectors), steps)
        states = states.reshape(steps.size, -1).take(slots, 0).reshape(len(owners), -1)
        states /= 2
        if self._config["skip_connection"] or self._config["variant"] == "residual":
            states += vectors.take(rows, 0)
        return states


def shares(energies: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A softmax over each text's words."""
    starts = lengths.cumsum() - lengths
    powers = np.exp(energies - np.maximum.reduceat(energies, starts).repeat(lengths))
    return powers / np.add.reduceat(powers, starts).repeat(lengths)
