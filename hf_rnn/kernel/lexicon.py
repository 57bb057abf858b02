"""The kernel's tables of strings, and a reader's vocabulary as one of them."""

import ctypes
import math
import random
import re

import numpy as np

from ..core.stand_ins import SKIPPED_CHARACTER_COST, TYPO_COST, ZIPF
from ..core.typos import alphabet
from ..core.word_reader import WordReader
from .library import Lexicon, Strings, address

START, SIZE, FIRST, COUNT = range(4)  # The fields of a `String`.
_SPARSE = 4  # A search for a typo is quickest where most slots are empty.


class StringTable:
    """With room for so many strings and bytes. Pages that are never written take no memory."""

    def __init__(self, strings: int, size: int) -> None:
        bits = (3 * strings // 2).bit_length()
        self._slots, self._bytes = np.zeros(2**bits, np.uint32), np.empty(size + strings, np.uint8)
        self.strings = np.empty((strings, 4), np.int32)
        seed = random.SystemRandom().getrandbits(63)  # So that no text can make its hashes collide.
        arrays = map(address, (self._slots, self.strings, self._bytes))
        self.own = Strings(*arrays, bits, 0, 0, seed)

    def unanswered(self, first: int) -> tuple[np.ndarray, list[str]]:
        """The indices and the text of the strings from `first` on whose words are not known."""
        indices = first + (self.strings[first : self.own.count, COUNT] < 0).nonzero()[0]
        content, spans = self._bytes.data, self.strings[indices, START : SIZE + 1].tolist()
        return indices, [str(content[i : i + n], "utf-8", "surrogatepass") for i, n in spans]


def lexicon_of(library: ctypes.CDLL, reader: WordReader) -> Lexicon | None:
    """None for a reader whose runs cannot be told by their shape."""
    rules, entries = reader.splitter.rules, reader.entries
    if (
        reader.language != "en"
        or reader.multilingual
        or not rules
        or len(reader.ids) != len(entries)
    ):
        return None
    sources = [*rules.special_cases, *(pattern for pattern, _ in rules.patterns.values()), "www"]
    named = set(re.findall("[a-z]+", " ".join(sources).lower()))
    words = [*entries, *(word for word in named if word not in reader.ids)]
    content = "\0".join([*words, ""]).encode(errors="surrogatepass")
    if content.count(0) != len(words) or not all(words):
        return None
    table, flags = StringTable(_SPARSE * len(words), len(content)), np.ones(len(words), np.uint8)
    library.add_strings(table.own, content, len(words))
    flags[: len(entries)] = 0
    flags[[reader.ids[word] for word in named if word in reader.ids]] = 1
    letters = np.array([letter.encode() for letter in alphabet(entries)], "S4")
    costs = np.fromiter(map(math.log, range(ZIPF, ZIPF * len(entries) + 1, ZIPF)), float)
    arrays = address(flags), address(letters), address(costs) if reader.has_stand_ins else None
    sizes = len(entries), len(letters), reader.unknown_id
    lexicon = Lexicon(table.own, *arrays, *sizes, math.log(ZIPF), TYPO_COST, SKIPPED_CHARACTER_COST)
    lexicon.held = table, flags, letters, costs  # They must live as long as it does.
    return lexicon
