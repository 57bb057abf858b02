"""The regularized RNN classifier's forward pass. The tests hold it to the torch model's."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from .batching import batches_by_length, runs
from .checkpoint import Checkpoint
from .decoding import Attribution, Inspection
from .familiarity import Familiarity
from .labels import Question
from .lstm import BidirectionalLSTM
from .predictor import WORD_BUDGET, Ability
from .shapley import PartReader
from .texts import Forms, SplitText, split_texts
from .threads import in_parallel, product
from .votes import Votes

# A group's distinct words are projected together. A larger one repeats less of that work, and
# takes more memory.
_GROUP_WORDS = 65_536
# In a larger batch, a step's arrays no longer fit a core's cache.
_BATCH_TEXTS, _BATCH_WORDS, _LAYER_WORDS = 64, 16_384, 256

# It is given a batch's indices among the texts, and its summaries, word ids and lengths.
_UsesSummaries = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


class _Words(NamedTuple):
    """The words of some texts, one text after another, ready to be read.

    Attributes:
        rows: Each word's row in `table`, `(words,)`.
        vectors: Twice the vectors of the distinct words, if they are added to the states.
        table: What the LSTM's input weights make of the distinct words.
    """

    rows: np.ndarray
    ids: np.ndarray
    vote_ids: np.ndarray
    vectors: np.ndarray | None
    table: np.ndarray


class _Output(NamedTuple):
    """One batch of parts of texts.

    Attributes:
        parts: The indices of its parts.
        places: Where its words stand among those of all the parts.
        logits: Each word's part of the logits, `(words, labels)`.
        summaries: The parts' pooled vectors, if they were asked for.
    """

    parts: np.ndarray
    places: np.ndarray
    logits: np.ndarray
    attention: np.ndarray
    summaries: np.ndarray | None


class Network:
    """A `Predictor`. It keeps nothing from one call to the next, so threads can share it."""

    name, preferred_methods, word_budget = "regularized-rnn", ("shapley",), WORD_BUDGET
    lacks = dict.fromkeys(
        set(Ability) - {Ability.OUTPUTS, Ability.ATTENTION, Ability.CONTRIBUTIONS},
        "NumPy runs only its forward pass",
    )

    def __init__(self, checkpoint: Checkpoint) -> None:
        config, stored = checkpoint.config, checkpoint.weights
        self.config, self.labels, self.reader = config, checkpoint.labels(), checkpoint.reader
        self._embeddings = stored["model.embeddings.weight"]
        self._lstm = BidirectionalLSTM(stored, "model.layers.0.rnn.")
        self._has_gates = config["pooling"] == "gates"
        self._negative_slope = config["negative_slope"]
        self._skips = config["skip_connection"] or config["variant"] == "residual"

        def weight(name: str) -> np.ndarray:
            return stored[name].astype(np.float32)

        # The weights that read the states are halved, since the LSTM gives twice the states.
        self._classifier, self._bias = (
            weight("classifier.weight").T.copy(),
            weight("classifier.bias"),
        )
        self._feed_forward = None
        if config["feed_forward_size"]:
            layer = weight("model.feed_forward.0.weight").T.copy() / 2
            self._feed_forward = layer, weight("model.feed_forward.0.bias")
        self._energy, self._energy_layer = weight("model.energy.0.weight").T.copy() / 2, None
        if config["attention"] == "additive":
            self._energy_layer = weight("model.energy.0.bias"), weight("model.energy.2.weight").T
        else:
            self._energy /= len(self._energy) ** 0.5
        self._votes = None
        if config["vote_rows"]:
            self._votes = Votes(stored["votes.keys"], stored["votes.weight"], config["vote_ngrams"])
        self._familiarity = Familiarity(stored) if config["has_familiarity"] else None

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        return split_texts(self.reader, texts)

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        """`(texts, labels)`."""
        return self._run(texts, None, None).logits

    def summaries(self, texts: Sequence[Forms]) -> np.ndarray:
        found = np.zeros((len(texts), len(self._classifier)), np.float32)
        self._run(texts, None, lambda own, summaries, *_: found.__setitem__(own, summaries))
        return found

    def inspect(self, texts: Sequence[Forms], question: Question | None) -> Inspection:
        if (measure := self._familiarity) is None:
            return self._run(texts, question, None)
        shares = np.zeros(len(texts))
        found = self._run(texts, question, lambda own, *rest: shares.put(own, measure.of(*rest)))
        return found._replace(familiarity=shares)

    def _run(
        self, texts: Sequence[Forms], question: Question | None, use: _UsesSummaries | None
    ) -> Inspection:
        lengths = np.array([len(text) for text in texts], int)
        starts, logits = lengths.cumsum() - lengths, np.tile(self._bias, (len(texts), 1))
        attention, scores = np.empty((2, lengths.sum()), np.float32)

        def read(group: np.ndarray) -> None:
            sizes, words = lengths[group], runs(starts[group], lengths[group])
            prepared = self._prepared([texts[index] for index in group.tolist()])

            def keep(output: _Output) -> None:
                own, counts = group[output.parts], sizes[output.parts]
                # In double precision, since a long text's sum runs one word at a time.
                logits[own] += np.add.reduceat(output.logits, counts.cumsum() - counts, dtype=float)
                if use and output.summaries is not None:
                    use(own, output.summaries, prepared.ids[output.places], counts)
                if question is not None:
                    directions = self.labels.margins(question.comparison(logits[own]).contrasts)
                    places, directions = words[output.places], directions.repeat(counts, 0)
                    scores[places] = np.einsum("wl,wl->w", output.logits, directions)
                    attention[places] = output.attention

            self._read(prepared, np.arange(len(words)), sizes, keep, use is not None)

        for group in groups_with_words(lengths):
            read(group)
        if question is None:
            return Inspection(logits)
        base = question.comparison(logits).contrasts @ self.labels.margins(self._bias)
        return Inspection(logits, attention, Attribution(scores, base))

    def part_reader(self, texts: Sequence[Forms], contrasts: np.ndarray) -> PartReader:
        prepared, directions = self._prepared(texts), self.labels.margins(contrasts)
        owners = np.arange(len(texts)).repeat([len(text) for text in texts])

        def read(words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
            scores = np.empty(len(words), np.float32)

            def keep(output: _Output) -> None:
                own = directions[owners[words[output.places]]]
                scores[output.places] = np.einsum("wl,wl->w", output.logits, own)

            self._read(prepared, words, lengths, keep)
            return scores

        return read

    def _prepared(self, texts: Sequence[Forms]) -> _Words:
        forms = list(chain.from_iterable(texts))
        distinct = {form: row for row, form in enumerate(dict.fromkeys(forms))}
        rows = np.fromiter(map(distinct.__getitem__, forms), np.intp, len(forms))
        inputs = self.reader.form_inputs(list(distinct))
        vectors = self._vectors(inputs["input_ids"], inputs.get("stand_in_ids"))
        vote_ids = inputs.get("vote_ids", inputs["input_ids"])[rows]
        skipped = 2 * vectors if self._skips else None
        return _Words(
            rows, inputs["input_ids"][rows], vote_ids, skipped, self._lstm.project(vectors)
        )

    def _vectors(self, ids: np.ndarray, stand_in_ids: np.ndarray | None) -> np.ndarray:
        vectors = self._embeddings.take(ids, 0).astype(np.float32)
        if stand_in_ids is not None and len(unknown := stand_in_ids[:, 0].nonzero()[0]):
            real = stand_in_ids[unknown, :, None] != 0
            total = (self._embeddings[stand_in_ids[unknown]] * real).sum(1, np.float32)
            vectors[unknown] += total / real.sum(1)
        return vectors * np.float32(self.config["embedding_step"] or 1)

    def _read(
        self,
        prepared: _Words,
        words: np.ndarray,
        lengths: np.ndarray,
        keep: Callable[[_Output], None],
        pools: bool = False,
    ) -> None:
        """Read runs of the prepared words as texts, and hand each batch's output to `keep`."""
        starts, filled = lengths.cumsum() - lengths, np.flatnonzero(lengths)
        size = min(_BATCH_TEXTS, self._lstm.batch_size)

        def run(batch: np.ndarray) -> None:
            parts = filled[batch]
            places = runs(starts[parts], lengths[parts])
            found = self._forward(prepared, words[places], lengths[parts], pools)
            keep(_Output(parts, places, *found))

        in_parallel(run, batches_by_length(lengths[filled].tolist(), size, _BATCH_WORDS))

    def _forward(
        self, prepared: _Words, words: np.ndarray, lengths: np.ndarray, pools: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The last three fields of an `_Output`. The lengths ascend."""
        starts, owners = lengths.cumsum() - lengths, np.arange(len(lengths)).repeat(lengths)
        states = self._states(prepared, prepared.rows[words], lengths, owners)
        length_scale = ((lengths + np.float32(4)) ** -0.5).astype(np.float32)[owners]
        attention, weights = self._pooling(self._energies(states), starts, owners, length_scale)
        word_logits = np.empty((len(states), len(self._bias)), np.float32)
        summaries = np.zeros((len(lengths), len(self._classifier)), np.float32) if pools else None
        for start in range(0, len(states), _LAYER_WORDS):
            block = slice(start, start + _LAYER_WORDS)
            features = self._features(states[block])
            product(features, self._classifier, word_logits[block])
            if summaries is not None:
                texts = np.arange(owners[start], owners[block][-1] + 1)
                summaries[texts] += product(
                    (texts[:, None] == owners[block]) * weights[block], features
                )
        if self._negative_slope != 1:
            np.maximum(word_logits, self._negative_slope * word_logits, out=word_logits)
        word_logits *= weights[:, None]
        if self._votes:
            votes = self._votes.per_word(prepared.vote_ids[words], owners)
            word_logits += votes * length_scale[:, None]
        return word_logits, attention, summaries

    def _states(
        self, prepared: _Words, rows: np.ndarray, lengths: np.ndarray, owners: np.ndarray
    ) -> np.ndarray:
        """Twice each word's states, `(words, 2 * hidden)`.

        Each direction reads a text's words first and its padding last, where it reaches no word.
        """
        size, forward = len(lengths), runs(np.zeros_like(lengths), lengths)
        slots = np.empty((len(owners), 2), np.intp)
        slots[:, 0] = 2 * size * forward + owners
        slots[:, 1] = 2 * size * (lengths[owners] - 1 - forward) + size + owners
        steps = np.zeros((lengths[-1], 2, size), np.intp)
        steps.reshape(-1)[slots] = rows[:, None]
        states = self._lstm.run(prepared.table, steps)
        states = states.reshape(steps.size, -1).take(slots, 0).reshape(len(owners), -1)
        if prepared.vectors is not None:
            states += prepared.vectors.take(rows, 0)
        return states

    def _features(self, states: np.ndarray) -> np.ndarray:
        if self._feed_forward is None:
            return states / 2
        layer, bias = self._feed_forward
        features = product(states, layer)
        features += bias
        return np.maximum(features, 0, out=features)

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


def groups_with_words(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """The indices of the texts that have words, in groups of like length and bounded size."""
    filled = np.flatnonzero(lengths)
    for group in batches_by_length(lengths[filled].tolist(), len(filled), _GROUP_WORDS):
        yield filled[group]
