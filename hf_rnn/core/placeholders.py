"""Addresses, long numbers and keys, each of which is read as one placeholder and never stored."""

import re
from collections.abc import Iterator

EMAIL, LINK, KEY, DIGIT = "<EMAIL>", "<LINK>", "<KEY>", "<DIGIT>"
PLACEHOLDERS = frozenset([EMAIL, LINK, KEY, DIGIT])
SHORTEST_LETTER_KEY = 16

_CANDIDATE = re.compile(
    r"(?P<LINK>(?:(?<![\w+-])[A-Za-z][A-Za-z+-]*://|(?<!\w)(?i:www)\."
    r"|(?<![\w.@-])(?:[\w-]+\.)+[a-z]{2,6}(?::\d+)?(?:/|\?(?=\w+=)))\S*[\w/=])"
    r"|(?P<EMAIL>(?<![\w.%+-])\w[\w.%+'-]*@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<DIGIT>\+?(?:\(\d+\)|\d)(?:[().,/:-]{0,2}\d)++(?![A-Za-z_]|-[A-Za-z\d]))"
    r"|(?P<KEY>[A-Za-z\d]+(?:[_+/-]+[A-Za-z\d]+)*={0,2}(?![A-Za-z\d]))"
)
_LETTER_AND_DIGIT = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z])")
_CHANGE_OF_CASE = re.compile(r"[a-z][A-Z]")


def private_spans(run: str) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the placeholder of each private part of a run without spaces."""
    for match in _CANDIDATE.finditer(run):
        kind = f"<{match.lastgroup}>"
        if kind in (EMAIL, LINK) or (_is_long(match[0]) if kind == DIGIT else _is_key(match[0])):
            yield *match.span(), kind


def placeholder_of(word: str) -> str | None:
    if word.isalpha() and len(word) < SHORTEST_LETTER_KEY:
        return None
    start, end, kind = next(private_spans(word), (0, -1, ""))
    return kind if (start, end) == (0, len(word)) else None


def _is_long(number: str) -> bool:
    return sum(map(str.isdigit, number)) >= 7


def _is_key(word: str) -> bool:
    """Whether digits, or capitals, are mixed in as no word or product's name has them."""
    changes = len(_LETTER_AND_DIGIT.findall(word))
    has_long_number = sum(map(str.isdigit, word)) >= 5 and any(map(str.isalpha, word))
    is_mixed = (changes >= 3 and len(word) >= 8) or (changes >= 2 and len(word) >= 12)
    capitals = len(_CHANGE_OF_CASE.findall(word))
    return (
        has_long_number
        or is_mixed
        or (len(word) >= SHORTEST_LETTER_KEY and 6 * capitals > len(word))
    )
