"""Splitting English runs of characters by their shape, which spares most uses of the patterns.

The patterns treat all words alike, but for their case, roughly their length, and a few words that
they name. So "(Whales)..." and "(Sharks)..." are split alike, and one answer serves for both.
"""

import functools
import re
from collections.abc import Callable, Sequence

from .splitting_rules import SplittingRules

_LETTERS = re.compile("([A-Za-z]+)")
_FILLER = re.compile("q{2,}")
_SHAPED = re.compile(r"[!-%'-/:-_a-z|~]*")  # ASCII, but for digits and the marks "&`{}".
# The patterns for links and paths tell these lengths apart. A longer word may be a key.
_LENGTHS = (0, 1, 2, 4, 4, 6, 6, *[7] * 11)
_REMEMBERED = 50_000


class RunShapes:
    """
    Args:
        by_rules: From a run to its words' forms.
    """

    def __init__(self, rules: SplittingRules, by_rules: Callable[[str], Sequence[str]]) -> None:
        sources = [
            *rules.special_cases,
            *(pattern for pattern, _ in rules.patterns.values()),
            "www",
        ]
        self._named, self._by_rules = set(_LETTERS.findall(" ".join(sources).lower())), by_rules
        self._shape = functools.lru_cache(_REMEMBERED)(self._shape_of)
        self._template = functools.lru_cache(_REMEMBERED)(self._template_of)

    def forms(self, run: str) -> list[str] | None:
        """None for a run whose shape does not settle it."""
        parts = _LETTERS.split(run)
        template = self._template(*map(self._shape, parts))
        return template.format(*parts).lower().split(" ") if template else None

    def _shape_of(self, part: str) -> str | None:
        """Of a word, or of the marks between two words."""
        if not (part.isalpha() and part.isascii()) or len(part) == 1:
            return part if _SHAPED.fullmatch(part) else None
        if len(part) >= len(_LENGTHS) or not (part[1:].islower() or part.isupper()):
            return None
        if part.lower() in self._named:
            return part
        filler = "q" * _LENGTHS[len(part)]
        return filler if part.islower() else filler.upper() if part.isupper() else filler.title()

    def _template_of(self, *shapes: str | None) -> str | None:
        """The forms with spaces between them, and each filler replaced by its index in braces."""
        if None in shapes:
            return None
        run = "".join(map(str, shapes))
        if "".join(forms := self._by_rules(run)) != run.lower():  # It holds a placeholder.
            return None
        indices = [f"{{{i}}}" for i, part in enumerate(shapes) if _FILLER.search(str(part).lower())]
        return _FILLER.sub(lambda _: indices.pop(0), " ".join(forms))
