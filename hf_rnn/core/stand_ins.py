"""Reading a word that the vocabulary lacks through the entries that its spelling suggests."""

import functools
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import filterfalse

from .placeholders import PLACEHOLDERS
from .typos import LONGEST_WORD, Typos

MAX_STAND_INS = 4

_REMEMBERED_WORDS, _WORDS_AT_ONCE = 50_000, 64
# A reading costs its negative log probability. By Zipf's law, an entry's is about log(10 · rank).
ZIPF, TYPO_COST, SKIPPED_CHARACTER_COST = 10, 6.0, 14.0
_CHEAPEST = math.log(ZIPF)
_STRETCHED = re.compile(r"(.)\1{2,}")
_NAME_FILLER = frozenset(["a", "and", "face", "for", "in", "of", "on", "sign", "symbol", "with"])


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

    def of_each(self, forms: Sequence[str]) -> list[list[int]]:
        """Up to `MAX_STAND_INS` ids for each. There are none if no part of the word is an entry."""
        words = [
            form[1:-1].lower() if form in PLACEHOLDERS else form[:LONGEST_WORD] for form in forms
        ]
        found = {word: self._remembered.get(word) for word in words}
        new = [word for word, ids in found.items() if ids is None]
        if len(self._remembered) + len(new) > _REMEMBERED_WORDS:
            self._remembered.clear()
        evident = {word: ids for word in new if (ids := self._evident(word))}
        may_be_typos = [
            word
            for word in new
            if len(word) >= 3 and word not in evident and any(map(str.isalpha, word))
        ]
        corrections: dict[str, int] = {}
        for start in range(0, len(may_be_typos), _WORDS_AT_ONCE):
            some = may_be_typos[start : start + _WORDS_AT_ONCE]
            corrections.update(zip(some, self._typos.corrections(some), strict=True))
        for word in new:
            ids = evident.get(word) or self._likeliest(word, corrections.get(word, -1))
            found[word] = self._remembered[word] = ids[:MAX_STAND_INS]
        return [found[word] or [] for word in words]

    def _evident(self, word: str) -> list[int]:
        """A reading so good that no typo need be looked for. English has none."""
        return []

    def _likeliest(self, word: str, correction: int) -> list[int]:
        ids = self._ids
        if len(word) == 1 and unicodedata.category(word) == "So":
            name = re.findall("[a-z]+", unicodedata.name(word, "").lower())
            return [ids[each] for each in name if each in ids and each not in _NAME_FILLER]
        listed = [ids[each] for each in plain_spellings(word) if each in ids]
        best = min([*listed, correction] if correction >= 0 else listed, default=None)
        pieces = self._segmentation(word, math.inf if best is None else _cost(best) + TYPO_COST)
        if pieces is None:
            return [] if best is None else [best]
        # Short leftovers, such as the "ly" of "sturdily", would only blur the mean.
        longest = max(map(len, pieces), default=0)
        return [ids[piece] for piece in pieces if 3 * len(piece) > longest]

    def _segmentation(self, word: str, bound: float) -> tuple[str, ...] | None:
        """The cheapest way to cover the word with entries, by the Viterbi algorithm; or None if
        that costs `bound` or more."""
        listed, size = self._ids.get, len(word)
        costs, pieces = [0.0] + [bound] * size, [tuple[str, ...]()] * (size + 1)
        for start in range(size):
            if (earlier := costs[start]) + _CHEAPEST >= bound:
                continue
            if earlier + SKIPPED_CHARACTER_COST <= costs[start + 1]:
                costs[start + 1], pieces[start + 1] = (
                    earlier + SKIPPED_CHARACTER_COST,
                    pieces[start],
                )
            for end in range(start + 1, size + 1):
                index = listed(piece := word[start:end])
                if index is not None and (cost := earlier + _cost(index)) < costs[end]:
                    costs[end], pieces[end] = cost, (*pieces[start], piece)
        return pieces[-1] if costs[-1] < bound else None

    @functools.cached_property
    def _typos(self) -> Typos:
        return Typos(self._ids)


@functools.lru_cache(20_000)
def _cost(index: int) -> float:
    return math.log(ZIPF * (index + 1))


def plain_spellings(word: str) -> Iterator[str]:
    """Without its stretched letters, and without its accents."""
    if _STRETCHED.search(word):
        yield from (_STRETCHED.sub(r"\1\1", word), _STRETCHED.sub(r"\1", word))
    if not word.isascii():
        yield "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFD", word)))
