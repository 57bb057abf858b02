"""The regularized RNN as a `Predictor`: texts in batches, through one forward pass or another."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np

from .batching import batches_by_length, chunks, runs
from .checkpoint import Checkpoint
from .decoding import Attribution, Inspection, Reading, reading_of
from .forward import Forward, NumPyForward, Output, Wanted, Words, shares
from .labels import Question
from .predictor import WORD_BUDGET, Ability
from .shapley import PartReader
from .texts import Forms, SplitText, limits_of, split_texts, warn_of_truncation
from .threads import in_parallel, thread_count
from .word_reader import WordReader


class Network:
    """Threads can share it."""

    name, preferred_methods, word_budget = "regularized-rnn", ("shapley",), WORD_BUDGET
    lacks = dict.fromkeys(
        set(Ability) - {Ability.OUTPUTS, Ability.ATTENTION, Ability.CONTRIBUTIONS},
        "without torch, there is only its forward pass",
    )

    def __init__(self, checkpoint: Checkpoint, forward: Forward | None = None) -> None:
        config, stored = checkpoint.config, checkpoint.weights
        self.config, self.labels = config, checkpoint.labels()
        self.forward = forward or NumPyForward(checkpoint)
        self._bias = stored["classifier.bias"].astype(np.float32)
        self._width = stored["classifier.weight"].shape[1]
        self.use_reader(checkpoint.reader)

    def use_reader(self, reader: WordReader) -> None:
        self.reader, self._find_words = reader, self.forward.word_finder(reader)

    def read(self, texts: Sequence[str]) -> Reading:
        """All that a prediction needs, by the shortest way."""
        if not (find_words := self._find_words) or not texts:
            split = self.split(texts)
            return reading_of(split, self.inspect([text.forms for text in split], None))

        def run(chunk: Sequence[str]) -> Reading:
            words, truncated = find_words(chunk)
            output = self.forward(words, Wanted.FAMILIARITY)
            return Reading(output.logits, output.familiarity, words.lengths > 0, truncated)

        parts = in_parallel(run, chunks(texts, thread_count() if len(texts) > 1 else 1))
        found = parts[0]
        if len(parts) > 1:
            columns = zip(*parts, strict=True)
            found = Reading._make(
                None if own[0] is None else np.concatenate(own) for own in columns
            )
        if truncated := np.count_nonzero(found.truncated):
            warn_of_truncation(limits_of(self.reader), int(truncated), len(texts))
        return found

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        return split_texts(self.reader, texts)

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        """`(texts, labels)`."""
        logits = np.tile(self._bias, (len(texts), 1))

        def keep(own: np.ndarray, output: Output) -> None:
            logits[own] = output.logits

        self._read(texts, Wanted.LOGITS, keep)
        return logits

    def summaries(self, texts: Sequence[Forms]) -> np.ndarray:
        found = np.zeros((len(texts), self._width), np.float32)

        def keep(own: np.ndarray, output: Output) -> None:
            found[own] = output.summaries

        self._read(texts, Wanted.SUMMARIES, keep)
        return found

    def inspect(self, texts: Sequence[Forms], question: Question | None) -> Inspection:
        lengths, is_measured = _lengths(texts), self.config["has_familiarity"]
        starts, logits = lengths.cumsum() - lengths, np.tile(self._bias, (len(texts), 1))
        attention, scores = np.empty((2, lengths.sum() if question else 0), np.float32)
        familiarity = np.zeros(len(texts))

        def keep(own: np.ndarray, output: Output) -> None:
            logits[own] = output.logits
            if is_measured:
                familiarity[own] = output.familiarity
            if question and output.energies is not None:
                places, contrasts = (
                    runs(starts[own], lengths[own]),
                    question.comparison(logits[own])[2],
                )
                scores[places] = _along(output, self.labels.margins(contrasts), lengths[own])
                attention[places] = self._attention(output.energies, lengths[own])

        wanted = Wanted.FAMILIARITY if is_measured else Wanted.LOGITS
        self._read(texts, wanted | Wanted.WORDS if question else wanted, keep)
        found = Inspection(logits, familiarity=familiarity if is_measured else None)
        if question is None:
            return found
        base = question.comparison(logits).contrasts @ self.labels.margins(self._bias)
        return found._replace(attention=attention, contributions=Attribution(scores, base))

    def part_reader(self, texts: Sequence[Forms], contrasts: np.ndarray) -> PartReader:
        table = self.reader.word_table(list(chain.from_iterable(texts)))
        directions, owners = (
            self.labels.margins(contrasts),
            np.arange(len(texts)).repeat(_lengths(texts)),
        )

        def read(words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
            starts, scores = lengths.cumsum() - lengths, np.empty(len(words), np.float32)

            def run(parts: np.ndarray) -> None:
                places = runs(starts[parts], sizes := lengths[parts])
                output = self.forward(Words(table, words[places], sizes), Wanted.WORDS)
                scores[places] = _along(output, directions[owners[words[starts[parts]]]], sizes)

            in_parallel(run, self._batches(lengths))
            return scores

        return read

    def _attention(self, energies: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Under gates, each word's share of their sum."""
        has_gates = self.config["pooling"] == "gates"
        return shares(-np.logaddexp(0, -energies) if has_gates else energies, lengths)

    def _batches(self, lengths: np.ndarray) -> list[np.ndarray]:
        """The indices of the texts that have words, the longest batch first."""
        filled, limits = (
            np.flatnonzero(lengths),
            (self.forward.batch_texts, self.forward.batch_words),
        )
        return [filled[batch] for batch in batches_by_length(lengths[filled], *limits)][::-1]

    def _read(
        self,
        texts: Sequence[Forms],
        wanted: Wanted,
        keep: Callable[[np.ndarray, Output], None],
    ) -> None:
        """Hand `keep` each batch's indices among the texts, and its output."""
        lengths = _lengths(texts)

        def run(own: np.ndarray) -> None:
            forms = list(chain.from_iterable(map(texts.__getitem__, own.tolist())))
            words = Words(self.reader.word_table(forms), np.arange(len(forms)), lengths[own])
            keep(own, self.forward(words, wanted))

        in_parallel(run, self._batches(lengths))


def _lengths(texts: Sequence[Forms]) -> np.ndarray:
    return np.fromiter(map(len, texts), int, len(texts))


def _along(output: Output, directions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each word's part of the logits, in its text's direction, `(words,)`."""
    assert output.word_logits is not None
    return np.einsum("wl,wl->w", output.word_logits, directions.repeat(lengths, 0))
