"""The one rule for finding a table's header, which may have a title or comments above it."""

import csv
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

HEADER_LINES = 30  # The header is among the first so many.


class Header(NamedTuple):
    """Of two candidates, the greater is the better.

    Attributes:
        matches: How many of its cells are names that a wanted column may have.
        is_wide: Whether it is no comment, and has more than one cell, which a title has not.
        height: Minus its place among the rows, so that the first of equals wins.
    """

    matches: int
    is_wide: bool
    height: int
    width: int


def name_key(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def best_header(rows: Sequence[Sequence[Any]], names: Collection[str]) -> Header:
    wanted, found = set(map(name_key, names)), [Header(-1, False, 0, 0)]
    for place, row in enumerate(rows):
        if cells := [name_key(cell) for cell in row if not is_blank(cell)]:
            is_wide = len(cells) > 1 and not cells[0].startswith("# ")
            matches = len(wanted.intersection(cells))
            found.append(Header(matches, is_wide, -place, len(cells)))
    return max(found)


def best_separator(
    lines: Sequence[str], separators: str, names: Collection[str]
) -> tuple[str, Header]:
    """The separator under which some line makes the best header, and that header."""

    def header(separator: str) -> Header:
        return best_header([cells_of(line, separator) for line in lines], names)

    headers = {separator: header(separator) for separator in separators}
    return max(headers.items(), key=lambda pair: pair[1])


def cells_of(line: str, separator: str) -> list[str]:
    plain = line.replace("\r", " ")[: csv.field_size_limit()]
    return next(csv.reader([plain], delimiter=separator, skipinitialspace=True), [])
