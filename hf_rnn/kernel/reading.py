"""From texts to their words, with no Python step for a run of characters that has been met.

The reader still defines how a run is read. `runs.h` finds the runs and remembers the reader's
answers, and in English, `shapes.h` lets one answer serve all runs of one shape.
"""

import ctypes
import os
import threading
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, repeat

import numpy as np

from ..core.batching import CHUNK_CHARACTERS, CHUNK_TEXTS
from ..core.forward import Words
from ..core.word_reader import ID, MAX_TEXT_CHARACTERS, PAD, TABLE_WIDTH, WordReader
from .lexicon import COUNT, FIRST, StringTable, lexicon_of
from .library import Lexicon, address

# Past any of these, all is forgotten.
_MOST_RUNS, _MOST_BYTES, _MOST_WORDS = 400_000, 6_000_000, 900_000
_CHARACTERS = CHUNK_CHARACTERS + MAX_TEXT_CHARACTERS  # The most that one call may bring.
_UTF8 = repeat("utf-8"), repeat("surrogatepass")
_FILLER, _FILLER_ID = "qq", -1


class RunMemo:
    """It takes what `chunks` gives, and threads can share it."""

    def __init__(self, library: ctypes.CDLL, reader: WordReader) -> None:
        self._library, self._reader = library, reader
        self._lock, self._process = threading.Lock(), os.getpid()
        self._has_room, self._rows = False, 0

    def __call__(self, texts: Sequence[str]) -> tuple[Words, np.ndarray]:
        truncated = np.zeros(len(texts), bool)
        if (characters := sum(map(len, texts))) > MAX_TEXT_CHARACTERS:
            truncated = np.array([len(text) > MAX_TEXT_CHARACTERS for text in texts])
            texts = [text[:MAX_TEXT_CHARACTERS] for text in texts]
            characters = sum(map(len, texts))
        if characters > _CHARACTERS or len(texts) > CHUNK_TEXTS:
            raise ValueError("There are too many texts for one call.")
        encoded = list(map(str.encode, texts, *_UTF8))
        counts = np.fromiter(map(len, encoded), np.int64, len(texts))
        runs, rows = np.empty(characters, np.int32), np.empty(characters, np.int32)
        most = int(min(self._reader.max_words, MAX_TEXT_CHARACTERS))
        if self._process != os.getpid():  # A fork may have caught the lock while it was held.
            self._lock, self._process = threading.Lock(), os.getpid()
        with self._lock:
            if not self._has_room:
                self._forget()
            self._has_room = False  # If this call is stopped, the next must start afresh.
            memo, at = self._runs.own, (address(runs), address(counts), len(texts))
            known = memo.count
            self._library.find_runs(memo, b"".join(encoded), *at[1:], at[0])
            if memo.count > known:
                self._answer_runs(known)
            total = self._library.list_words(memo, *at, most, address(truncated), address(rows))
            self._has_room = (
                memo.count <= _MOST_RUNS
                and memo.byte_count <= _MOST_BYTES
                and self._rows <= _MOST_WORDS
            )
            return Words(self._table[: self._rows], rows[:total], counts), truncated

    @cached_property
    def _lexicon(self) -> Lexicon | None:
        return lexicon_of(self._library, self._reader)

    def _forget(self) -> None:
        """The table is a new one, since other threads may still be reading the old."""
        room = _MOST_RUNS + _CHARACTERS // 2 + CHUNK_TEXTS, _MOST_BYTES + 4 * _CHARACTERS
        self._runs, self._shapes = StringTable(*room), StringTable(*room)
        self._table, self._rows = (
            np.empty((_MOST_WORDS + 2 * _CHARACTERS, TABLE_WIDTH), np.int32),
            0,
        )

    def _answer_runs(self, first: int) -> None:
        """Those from `first` on are new."""
        if lexicon := self._lexicon:
            given = self._runs.own, first, self._shapes.own, lexicon, address(self._table)
            known = self._shapes.own.count
            self._rows = self._library.read_by_shape(*given, self._rows)
            if self._shapes.own.count > known:
                self._answer_shapes(known)
                self._rows = self._library.read_by_shape(*given, self._rows)
        indices, runs = self._runs.unanswered(first)
        if runs:
            self._record(self._runs, indices, list(map(self._reader.splitter.forms, runs)))

    def _answer_shapes(self, first: int) -> None:
        """A shape gets no words if one of its fillers is not a word of its own."""
        (indices, shapes), start = self._shapes.unanswered(first), self._rows
        answers = [
            forms if forms.count(_FILLER) == shape.lower().count(_FILLER) else []
            for shape, forms in zip(shapes, map(self._reader.splitter.forms, shapes), strict=True)
        ]
        padded = [[PAD if form == _FILLER else form for form in forms] for forms in answers]
        self._record(self._shapes, indices, padded)
        ids = self._table[start : self._rows, ID]
        ids[ids == self._reader.ids[PAD]] = _FILLER_ID

    def _record(self, strings: StringTable, indices: np.ndarray, forms: list[list[str]]) -> None:
        counts = np.fromiter(map(len, forms), np.int32, len(forms))
        strings.strings[indices, FIRST] = self._rows + counts.cumsum() - counts
        strings.strings[indices, COUNT] = counts
        table = self._reader.word_table(list(chain.from_iterable(forms)))
        self._table[self._rows : self._rows + len(table)] = table
        self._rows += len(table)
