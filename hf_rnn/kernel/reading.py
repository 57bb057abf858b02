"""From texts to their words, with no Python step for a run of characters that has been met.

The reader still defines how a run is read. `runs.h` finds the runs, and remembers its answers.
"""

import ctypes
import os
import random
import threading
from collections.abc import Sequence
from itertools import chain, repeat
from typing import cast

import numpy as np

from ..core.batching import CHUNK_CHARACTERS, CHUNK_TEXTS
from ..core.forward import Words
from ..core.word_reader import MAX_TEXT_CHARACTERS, TABLE_WIDTH, WordReader
from .library import Memo, address

# Past any of these, all is forgotten.
_MOST_RUNS, _MOST_BYTES, _MOST_WORDS = 400_000, 6_000_000, 800_000
_SLOT_BITS = 21
_CHARACTERS = CHUNK_CHARACTERS + MAX_TEXT_CHARACTERS  # The most that one call may bring.
_UTF8 = repeat("utf-8"), repeat("surrogatepass")
_WORDS_OF_RUN = slice(2, 4)  # The fields of a `Run` that say where its words stand in the table.


class RunMemo:
    """It takes what `chunks` gives, and threads can share it."""

    def __init__(self, library: ctypes.CDLL, reader: WordReader) -> None:
        self._library, self._reader, self._memo = library, reader, cast("Memo | None", None)
        self._lock, self._process = threading.Lock(), os.getpid()
        self._answered = self._words = 0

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
            self._lock, self._memo, self._process = threading.Lock(), None, os.getpid()
        with self._lock:
            memo, at = self._with_room(), (address(runs), address(counts), len(texts))
            self._library.find_runs(memo, b"".join(encoded), *at[1:], at[0])
            if memo.run_count > self._answered:
                self._answer(memo)
            total = self._library.list_words(memo, *at, most, address(truncated), address(rows))
            return Words(self._table[: self._words], rows[:total], counts), truncated

    def _with_room(self) -> Memo:
        memo = self._memo
        if (
            memo is None
            or memo.run_count > min(_MOST_RUNS, self._answered)  # A call may have been stopped.
            or memo.byte_count > _MOST_BYTES
            or self._words > _MOST_WORDS
        ):
            # Pages that are never written take no memory. Other threads may still read the table.
            self._slots = np.zeros(2**_SLOT_BITS, np.uint32)
            self._runs = np.empty((_MOST_RUNS + _CHARACTERS // 2 + CHUNK_TEXTS, 4), np.int32)
            self._bytes = np.empty(_MOST_BYTES + 5 * _CHARACTERS, np.uint8)
            self._table = np.empty((_MOST_WORDS + _CHARACTERS, TABLE_WIDTH), np.int32)
            self._answered = self._words = 0
            arrays = map(address, (self._slots, self._runs, self._bytes))
            memo = self._memo = Memo(*arrays, _SLOT_BITS, 0, 0, _seed())
        return memo

    def _answer(self, memo: Memo) -> None:
        """Ask the reader about the runs that are new."""
        new = self._runs[self._answered : memo.run_count]
        listed = self._bytes[new[0, 0] : memo.byte_count - 1].tobytes()
        forms = self._reader.splitter.of_runs(listed.decode(errors="surrogatepass").split("\0"))
        counts = np.fromiter(map(len, forms), np.int32, len(forms))
        table = self._reader.word_table(list(chain.from_iterable(forms)))
        self._table[self._words : self._words + len(table)] = table
        new[:, _WORDS_OF_RUN] = np.column_stack([self._words + counts.cumsum() - counts, counts])
        self._words, self._answered = self._words + len(table), memo.run_count


def _seed() -> int:
    """It keeps anyone from writing a text whose runs all have one hash."""
    return random.SystemRandom().getrandbits(63)
