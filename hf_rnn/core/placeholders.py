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
# From reading version 4: a file's path, and a key such as `sk-proj-…` that has only letters.
_FURTHER = re.compile(
    r"(?P<LINK>(?<![\w.\\/-])(?:[A-Za-z]:[\\/]|\\\\|~\w*/|[\w.%$-]+\\(?=\w+\\|\w+\.\w|\w\w\w)"
    r"|/[\w.-]+/|[\w.-]+/[\w.-]+/(?=\S*\.[A-Za-z]\w{1,3}\b))\S*\w)"
    r"|(?P<KEY>(?<![\w-])[A-Za-z]{2,10}(?:[_-][A-Za-z\d]+)*?[_-][A-Za-z]{18,}[\w-]*)"
)
_DASHES = "\u00ad\u00b7\u058a\u05be\u1400\u1806\u2010-\u2015\u2043\u2053\u207b\u208b\u2212\u2e17"
_DASHES += "\u2e1a\u2e3a\u2e3b\u2e40\u2e5d\u301c\u3030\u30a0"
_DASHES += "\u30fb\u30fc\ufe31\ufe32\ufe58\ufe63\uff0d\U00010ead"
_DASH = re.compile(f"(?<=[\\d)])[{_DASHES}](?=[\\d(])")
_SIGNS = re.compile(r"[\d@/\\=]|(?i:www)")  # Nothing short is private without one.
_LETTER_AND_DIGIT = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z])")
_CHANGE_OF_CASE = re.compile(r"[a-z][A-Z]")


def private_spans(run: str, version: int) -> Iterator[tuple[int, int, str]]:
    """The start, the end and the placeholder of each private part of a run without spaces."""
    if len(run) < SHORTEST_LETTER_KEY and run.isascii() and not _SIGNS.search(run):
        return
    if version >= 4 and not run.isascii():
        run = _DASH.sub("-", "".join("0" if each.isdigit() else each for each in run))
    position = 0
    for further in [*_FURTHER.finditer(run), None] if version >= 4 else [None]:
        for match in _CANDIDATE.finditer(run, position):
            kind = f"<{match.lastgroup}>"
            if further and match.start() >= further.start():
                break
            if kind in (EMAIL, LINK) or (_is_long if kind == DIGIT else _is_key)(match[0]):
                position = match.end()
                yield *match.span(), kind
        if further and further.start() >= position:
            position = further.end()
            yield *further.span(), f"<{further.lastgroup}>"


def placeholder_of(word: str, version: int) -> str | None:
    if word.isalpha() and len(word) < SHORTEST_LETTER_KEY:
        return None
    start, end, kind = next(private_spans(word, version), (0, -1, ""))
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
