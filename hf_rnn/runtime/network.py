"""The regularized RNN classifier's forward pass. The tests hold it to the torch model's."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..models.word_reader import WordReader
from .checkpoint import Checkpoint
from .labels import Question
from .lstm import BidirectionalLSTM
from .results import Attribution, Inspection
from .texts import Forms, batch_sizes
from .threads import in_parallel, product
from .votes import Votes

# A group's distinct words are projected together. A larger one repeats less of that work, and
# takes more memory.
_GROUP_WORDS = 65_536
# In a larger batch, a step's arrays no longer fit a core's cache.
_BATCH_TEXTS, _BATCH_WORDS = 64, 16_384


class _Batch(NamedTuple):
    """
    Attributes:
        texts: The indices of its texts.
        rows: Each word's row in `table`, with the texts one after another, `(words,)`.
        vectors: Twice the vectors of the group's distinct words, if they are added to the states.
        table: What the LSTM's input weights make of those words.
    """

    texts: np.ndarray
    lengths: np.ndarray
    rows: np.ndarray
    vote_ids: np.ndarray
    vectors: np.ndarray | None
    table: np.ndarray


class _Output(NamedTuple):
    """A batch's logits, and each word's attention and part of the explained margin, if asked."""

    logits: np.ndarray
    attention: np.ndarray
    scores: np.ndarray | None


class Network:
    """It keeps nothing from one call to the next, so threads can share it."""

    def __init__(self, checkpoint: Checkpoint, reader: WordReader) -> None:
        config, stored = checkpoint.config, checkpoint.weights
        self.labels, self.reader = checkpoint.labels(), reader
        self._embeddings = stored["model.embeddings.weight"]
        self._lstm = BidirectionalLSTM(stored, "model.layers.0.rnn.")
        self._has_gates = config["pooling"] == "gates"
        self._negative_slope = config["negative_slope"]
        self._skips = config["skip_connection"] or config["variant"] == "residual"

        def weight(name: str) -> np.ndarray:
            return stored[name].astype(np.float32)

        # The weights that read the states are halved, since the LSTM gives twice the states.
        self._classifier, self._bias = (
            weight("classifier.weight").T.copy() / 2,
            weight("classifier.bias"),
        )
        self._energy, self._energy_layer = weight("model.energy.0.weight").T.copy() / 2, None
        if config["attention"] == "additive":
            self._energy_layer = weight("model.energy.0.bias"), weight("model.energy.2.weight").T
        else:
            self._energy /= len(self._energy) ** 0.5
        self._votes = None
        if config["vote_rows"]:
            self._votes = Votes(stored["votes.keys"], stored["votes.weight"], config["vote_ngrams"])

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        """`(texts, labels)`."""
        logits = np.tile(self._bias, (len(texts), 1))
        for batch, output in self._outputs(texts, None):
            logits[batch.texts] = output.logits
        return logits

    def inspect(self, texts: Sequence[Forms], question: Question) -> Inspection:
        lengths = np.array([len(text) for text in texts], int)
        starts, logits = lengths.cumsum() - lengths, np.tile(self._bias, (len(texts), 1))
        attention, scores = np.empty((2, lengths.sum()), np.float32)
        for batch, output in self._outputs(texts, question):
            shifts = starts[batch.texts] - (batch.lengths.cumsum() - batch.lengths)
            places = shifts.repeat(batch.lengths) + np.arange(len(batch.rows))
            logits[batch.texts] = output.logits
            attention[places], scores[places] = output.attention, output.scores
        base = question.comparison(logits).contrasts @ self.labels.margins(self._bias)
        return Inspection(logits, attention, Attribution(scores, base))

    def _outputs(
        self, texts: Sequence[Forms], question: Question | None
    ) -> Iterator[tuple[_Batch, _Output]]:
        """Every text that has words, in batches of like length."""
        order = sorted((i for i, text in enumerate(texts) if text), key=lambda i: len(texts[i]))
        lengths = [len(texts[index]) for index in order]
        first = 0
        for size in batch_sizes(lengths, len(lengths), _GROUP_WORDS):
            batches = self._batches(texts, order[first : first + size])
            outputs = in_parallel(lambda batch: self._forward(batch, question), batches)
            yield from zip(batches, outputs, strict=True)
            first += size

    def _batches(self, texts: Sequence[Forms], group: list[int]) -> list[_Batch]:
        forms = list(chain.from_iterable(texts[index] for index in group))
        distinct = {form: row for row, form in enumerate(dict.fromkeys(forms))}
        rows = np.fromiter(map(distinct.__getitem__, forms), np.intp, len(forms))
        inputs = self.reader.form_inputs(list(distinct))
        vectors = self._vectors(inputs["input_ids"], inputs.get("stand_in_ids"))
        table, skipped = self._lstm.project(vectors), 2 * vectors if self._skips else None
        vote_ids = inputs.get("vote_ids", inputs["input_ids"])[rows]
        lengths, batches, text, word = [len(texts[index]) for index in group], [], 0, 0
        for size in batch_sizes(lengths, min(_BATCH_TEXTS, self._lstm.batch_size), _BATCH_WORDS):
            own = slice(text, text + size)
            words = slice(word, word + sum(lengths[own]))
            indices, sizes = np.array(group[own]), np.array(lengths[own])
            batches.append(_Batch(indices, sizes, rows[words], vote_ids[words], skipped, table))
            text, word = own.stop, words.stop
        return batches

    def _vectors(self, ids: np.ndarray, stand_in_ids: np.ndarray | None) -> np.ndarray:
        vectors = self._embeddings.take(ids, 0).astype(np.float32)
        if stand_in_ids is not None and len(unknown := stand_in_ids[:, 0].nonzero()[0]):
            real = stand_in_ids[unknown, :, None] != 0
            total = (self._embeddings[stand_in_ids[unknown]] * real).sum(1, np.float32)
            vectors[unknown] += total / real.sum(1)
        return vectors

    def _forward(self, batch: _Batch, question: Question | None) -> _Output:
        lengths = batch.lengths
        starts, owners = lengths.cumsum() - lengths, np.arange(len(lengths)).repeat(lengths)
        states = self._states(batch, starts, owners)
        length_scale = ((lengths + np.float32(4)) ** -0.5).astype(np.float32)[owners]
        attention, weights = self._pooling(self._energies(states), starts, owners, length_scale)
        word_logits = product(states, self._classifier)
        if self._negative_slope != 1:
            np.maximum(word_logits, self._negative_slope * word_logits, out=word_logits)
        word_logits *= weights[:, None]
        if self._votes:
            word_logits += self._votes.per_word(batch.vote_ids, owners) * length_scale[:, None]
        # In double precision, since a long text's sum runs one word at a time.
        logits = (np.add.reduceat(word_logits, starts, dtype=float) + self._bias).astype(np.float32)
        if question is None:
            return _Output(logits, attention, None)
        directions = self.labels.margins(question.comparison(logits).contrasts)
        return _Output(logits, attention, np.einsum("wl,wl->w", word_logits, directions[owners]))

    def _states(self, batch: _Batch, starts: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Twice each word's states, `(words, 2 * hidden)`.

        Each direction reads a text's words first and its padding last, where it reaches no word.
        """
        size, forward = len(batch.lengths), np.arange(len(owners)) - starts[owners]
        slots = np.empty((len(owners), 2), np.intp)
        slots[:, 0] = 2 * size * forward + owners
        slots[:, 1] = 2 * size * (batch.lengths[owners] - 1 - forward) + size + owners
        rows = np.zeros((batch.lengths[-1], 2, size), np.intp)
        rows.reshape(-1)[slots] = batch.rows[:, None]
        states = self._lstm.run(batch.table, rows)
        states = states.reshape(rows.size, -1).take(slots, 0).reshape(len(owners), -1)
        if batch.vectors is not None:
            states += batch.vectors.take(batch.rows, 0)
        return states

    def _energies(self, states: np.ndarray) -> np.ndarray:
        projected = product(states, self._energy)
        if self._energy_layer is None:
            return projected[:, 0]
        bias, output_weights = self._energy_layer
        projected += bias
        return product(np.tanh(projected, projected), output_weights)[:, 0]

    def _pooling(
        self, energies: np.ndarray, starts: np.ndarray, owners: np.ndarray, length_scale: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each word's share of its text's attention, and its weight in the summary."""
        if self._has_gates:
            energies = -np.logaddexp(0, -energies)  # The gates' logarithms.
        powers = np.exp(energies - np.maximum.reduceat(energies, starts)[owners])
        attention = powers / np.add.reduceat(powers, starts)[owners]
        return attention, np.exp(energies) * length_scale if self._has_gates else attention
