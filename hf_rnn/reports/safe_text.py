"""Users' text, made safe and short enough to show."""

import re
from collections.abc import Iterable, Iterator

_SHOWN_CHARACTERS, _EXCERPT_SIDE = 1000, 80
# Control characters other than tab and line feed, lone surrogates, and overrides of text direction.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
)
_BREAKS = re.compile(r"(?:<br\s{0,3}/?> ?)+", re.IGNORECASE)


def printable(text: object) -> str:
    """The text, with a visible mark in place of anything that could steer a terminal or a page."""
    return _UNSAFE.sub("\ufffd", str(text).replace("\r\n", "\n"))


def abridged(text: str) -> str:
    """The start of something that may be megabytes long, and how much of it is left out."""
    hidden = len(text) - _SHOWN_CHARACTERS
    return text if hidden <= 0 else f"{text[:_SHOWN_CHARACTERS]}… [{hidden:,} more characters] "


def without_breaks(text: str) -> str:
    """The `<br />` tags that clutter web text, as one line break."""
    return _BREAKS.sub("\n", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def excerpt(text: str, marked: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """A text in pieces, each with whether it is marked. Long stretches between marks are cut."""
    position, side = 0, _EXCERPT_SIDE
    for start, end in sorted(marked):
        gap = text[position:start]
        if len(gap) > 3 * side:
            gap = f"{gap[:side] if position else ''} … {gap[-side:]}"
        yield without_breaks(gap), False
        yield text[start:end], True
        position = end
    rest, room = text[position:], (2 if position else 5) * side
    yield without_breaks(rest[:room]) + " …" * (len(rest) > room), False
