"""Reading a word that the vocabulary lacks through the entries that its spelling suggests."""

import bisect
import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import filterfalse, islice, takewhile
from typing import NamedTuple

from .placeholders import PLACEHOLDERS

MAX_STAND_INS = 4

_LONGEST_WORD, _REMEMBERED_WORDS = 30, 50_000
_ALPHABET_SIZE, _ALPHABET_ENTRIES = 50, 2_000
# A reading costs its negative log probability. By Zipf's law, an entry's is about log(10 · rank).
_ZIPF, _TYPO_COST, _SKIPPED_CHARACTER_COST = 10, 6.0, 14.0
_CHEAPEST = math.log(_ZIPF)
_STRETCHED = re.compile(r"(.)\1{2,}")
_NAME_FILLER = frozenset(["a", "and", "face", "for", "in", "of", "on", "sign", "symbol", "with"])

Reading = tuple[float, tuple[str, ...]]


class StandIns:
    """Finds the likeliest reading of a word: as an entry with one typo ("pascode"), with letters
    stretched ("goooood") or accents added, or as several entries run together ("neverending").
    A symbol, such as a rare emoji, is read as the words of its Unicode name, and a placeholder as
    its own name.

    Args:
        ids: Each entry's id. Lower ids are taken to be more frequent.
    """

    def __init__(self, ids: Mapping[str, int]) -> None:
        self._ids = ids
        self._remembered: dict[str, list[int]] = {}

    def of(self, form: str) -> list[int]:
        """Up to `MAX_STAND_INS` ids. There are none if no part of the word is an entry."""
        form = form[1:-1].lower() if form in PLACEHOLDERS else form[:_LONGEST_WORD]
        if (found := self._remembered.get(form)) is None:
            if len(self._remembered) >= _REMEMBERED_WORDS:
                self._remembered.clear()
            entries = self._entries(form)[:MAX_STAND_INS]
            found = self._remembered[form] = [self._ids[entry] for entry in entries]
        return found

    def _entries(self, form: str) -> list[str]:
        if len(form) == 1 and unicodedata.category(form) == "So":
            name = re.findall("[a-z]+", unicodedata.name(form, "").lower())
            return [word for word in name if word in self._ids and word not in _NAME_FILLER]
        listed = filter(self._ids.__contains__, self._respellings(form))
        corrections = ((self._cost(entry) + _TYPO_COST, (entry,)) for entry in listed)
        _, pieces = min([self._segmentation(form), *corrections])
        # Short leftovers, such as the "ly" of "sturdily", would only blur the mean.
        longest = max(map(len, pieces), default=0)
        return [piece for piece in pieces if 3 * len(piece) > longest]

    def _cost(self, entry: str) -> float:
        return math.log(_ZIPF * (self._ids[entry] + 1))

    def _respellings(self, word: str) -> list[str]:
        spellings = []
        if _STRETCHED.search(word):
            spellings += [_STRETCHED.sub(r"\1\1", word), _STRETCHED.sub(r"\1", word)]
        if not word.isascii():
            decomposed = unicodedata.normalize("NFD", word)
            spellings.append("".join(filterfalse(unicodedata.combining, decomposed)))
        if len(word) < 3 or not any(map(str.isalpha, word)):
            return spellings
        # What stands before a typo must begin some entry, and what follows it must end one.
        index = self._index
        last = _shared_start(index.entries, word)
        first = len(word) - _shared_start(index.reversed_entries, word[::-1])
        for position in range(max(first - 2, 0), last + 1):
            before, after, rest = word[:position], word[position:], word[position + 1 :]
            spellings += [before + rest, before + rest[:1] + after[:1] + rest[1:]]
            for end in (after, rest)[max(first - position, 0) :]:
                spellings += f"{before}{f'{end} {before}'.join(index.alphabet)}{end}".split(" ")
        return spellings

    def _segmentation(self, word: str) -> Reading:
        """The cheapest way to cover the word with entries, by the Viterbi algorithm."""
        costs, pieces, listed = [0.0], [tuple[str, ...]()], self._ids.get
        for end in range(1, len(word) + 1):
            cheapest, first = costs[-1] + _SKIPPED_CHARACTER_COST, None
            for start, earlier in enumerate(costs):
                # No entry is cheaper than the first, so most pieces need no look-up.
                if (
                    earlier + _CHEAPEST < cheapest
                    and (index := listed(word[start:end])) is not None
                    and (cost := earlier + math.log(_ZIPF * (index + 1))) < cheapest
                ):
                    cheapest, first = cost, start
            costs.append(cheapest)
            pieces.append(pieces[-1] if first is None else (*pieces[first], word[first:end]))
        return costs[-1], pieces[-1]

    @functools.cached_property
    def _index(self) -> "_Index":
        letters = Counter("".join(islice(self._ids, _ALPHABET_ENTRIES))).most_common(_ALPHABET_SIZE)
        return _Index(
            sorted(self._ids),
            sorted([entry[::-1] for entry in self._ids]),
            [letter for letter, _ in letters if letter.isalpha() and not letter.isupper()],
        )


class _Index(NamedTuple):
    """The entries in sorted order, and the commonest letters of the most frequent ones."""

    entries: list[str]
    reversed_entries: list[str]
    alphabet: list[str]


def _shared_start(ordered: list[str], word: str) -> int:
    """How many of the word's first characters some entry also starts with."""
    place = bisect.bisect(ordered, word)
    nearest = ordered[max(place - 1, 0) : place + 1]
    return max(sum(takewhile(bool, map(str.__eq__, word, entry))) for entry in nearest)
