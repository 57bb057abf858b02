"""Reading an unlisted word through its stems, in languages that inflect and compound."""

import functools
import re
from bisect import bisect
from itertools import takewhile
from operator import eq

from .stand_ins import StandIns, plain_spellings
from .unspaced import UNSPACED

_SHORTEST_STEM, _COVERED_SHARE = 4, 0.66
# A Korean block is a whole syllable, and Arabic and Hebrew leave out their vowels.
_SYLLABLES, _CONSONANTS = re.compile("[\uac00-\ud7a3]"), re.compile("[\u05d0-\u06ff]")
_PART = re.compile(r"[^\s\d!-@[-`{-~]+")


class Stems(StandIns):
    """A word is read from left to right as the entries that start like it: "Meeresoberfläche" as
    "meeres" and "oberfläche", or an inflected form as a listed one with another ending."""

    def _evident(self, word: str) -> list[int]:
        if listed := [self._ids[each] for each in plain_spellings(word) if each in self._ids]:
            return [min(listed)]
        parts = _PART.findall(word)
        stems = [stem for part in parts for stem in self._stems(part, _shortest_stem(part))]
        is_covered = sum(map(len, stems)) >= _COVERED_SHARE * sum(map(len, parts))
        return [self._ids[stem] for stem in stems] if is_covered else []

    def _likeliest(self, word: str, correction: int) -> list[int]:
        """Where stems cover little of a word, only the first of a part is more than chance."""
        if len(word) == 1:
            return super()._likeliest(word, correction)
        shortest = _shortest_stem(word)
        if correction >= 0 and len(word) > shortest:
            return [correction]
        return [
            self._ids[stem]
            for part in _PART.findall(word)
            for stem in self._stems(part, shortest)[:1]
            if stem[:shortest] == part[:shortest]
        ]

    def _stems(self, word: str, shortest: int) -> list[str]:
        if word in self._ids and len(word) >= shortest - 1:
            return [word]
        stems, start, listed, ordered = list[str](), 0, self._ids, self._ordered
        while len(rest := word[start:]) >= shortest:
            place = bisect(ordered, rest)
            neighbours = ordered[max(place - 1, 0) : place + 1]
            shared, alike = max((_shared_letters(each, rest), each) for each in neighbours)
            size = next((n for n in range(shared, shortest - 1, -1) if rest[:n] in listed), 0)
            if shared > max(shortest, size + 1) and 3 * shared >= 2 * len(alike):
                stems.append(alike)
                size = shared
            elif size:
                stems.append(rest[:size])
            start += size or 1
        return stems

    @functools.cached_property
    def _ordered(self) -> list[str]:
        return sorted(self._ids)


def _shared_letters(first: str, second: str) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _shortest_stem(word: str) -> int:
    if UNSPACED.match(word):
        return 2 if len(word) <= 4 else 3
    return 2 if _SYLLABLES.match(word) else 3 if _CONSONANTS.match(word) else _SHORTEST_STEM
