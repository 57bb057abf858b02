"""Users' text, made safe and short enough to show."""

import re
from collections.abc import Iterable, Iterator

_SHOWN_CHARACTERS, _EXCERPT_SIDE, _FOLDED_CHARACTERS = 1000, 80, 20_000
# Control characters other than tab and line feed, lone surrogates, and overrides of text direction.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
)
_BREAKS = re.compile(r"(?:<br\s{0,3}/?> ?)+", re.IGNORECASE)


def printable(text: object) -> str:
    """The text, with a visible mark in place of anything that could steer a terminal or a page."""
    return _UNSAFE.sub("\ufffd", str(text).replace("\r\n", "\n"))


def abridged(text: str, shown: int = _SHOWN_CHARACTERS) -> str:
    """The start of something that may be megabytes long, and how much of it is left out."""
    hidden = len(text) - shown
    return text if hidden <= 0 else f"{text[:shown]}… [{hidden:,} more characters] "


def without_breaks(text: str) -> str:
    """The `<br />` tags that clutter web text, as one line break."""
    return _BREAKS.sub("\n", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def excerpt(text: str, marked: Iterable[tuple[int, int]]) -> Iterator[tuple[str, str]]:
    """A text in pieces, each `marked`, `plain`, or `folded` if it is far from every mark."""
    position, side = 0, _EXCERPT_SIDE
    for start, end in sorted(marked):
        yield from _folded(text[position:start], side * bool(position), side)
        yield text[start:end], "marked"
        position = end
    yield from _folded(text[position:], (2 if position else 5) * side, 0)


def _folded(text: str, head: int, tail: int) -> Iterator[tuple[str, str]]:
    text = without_breaks(text)
    if len(text) > head + tail + _EXCERPT_SIDE:
        yield text[:head], "plain"
        yield abridged(text[head : len(text) - tail], _FOLDED_CHARACTERS), "folded"
        text = text[len(text) - tail :]
    yield text, "plain"
