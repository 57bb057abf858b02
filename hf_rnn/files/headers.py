"""The usual names of columns, and the one rule for finding a header below a title or comments."""

import csv
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

HEADER_LINES = 30  # The header is among the first so many.

# In order of preference.
TEXT_NAMES = (
    *("text", "sentence", "review", "content", "comment", "message", "body", "document", "tweet"),
)
LABEL_NAMES = ("label", "labels", "class", "sentiment", "category", "target", "topic", "intent")
# These usually hold several labels a text. The last two are spaCy's and Prodigy's.
LIST_NAMES = ("tags", "categories", "topics", "intents", "cats", "accept")
_USUAL_NAMES = frozenset([*TEXT_NAMES, *LABEL_NAMES, *LIST_NAMES])


class Header(NamedTuple):
    """Of two candidates, the greater is the better.

    Attributes:
        asked: How many of its cells are names that the user gave.
        usual: How many are usual names.
        is_wide: Whether it is no comment, and has more than one cell, which a title has not.
        height: Minus its place among the rows, so that the first of equals wins.
    """

    asked: int
    usual: int
    is_wide: bool
    height: int
    width: int


def name_key(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def best_header(rows: Sequence[Sequence[Any]], names: Collection[str]) -> Header:
    """`names` are those that the user gave.

    A row of data can hold a word such as "comment" too. So a row that has rows as wide as itself
    directly above it is the header only if it names both a column of texts and one of labels, or
    all that the user named. The first row that does so ends the search.
    """
    asked, found = set(map(name_key, names)), [Header(-1, 0, False, 0, 0)]
    widest, follows_gap = 0, False
    for place, row in enumerate(rows):
        if not (cells := [name_key(cell) for cell in row if not is_blank(cell)]):
            follows_gap = True
            continue
        width = max(index for index, cell in enumerate(row, start=1) if not is_blank(cell))
        is_comment, own = cells[0].startswith("# "), set(cells)
        names_both = own & {*TEXT_NAMES} and own & {*LABEL_NAMES, *LIST_NAMES}
        has_number = any(re.fullmatch(r"-?[\d.,]+", cell) for cell in cells)
        stands_apart = (width > widest or follows_gap) and not has_number
        if len(found) == 1 or stands_apart or names_both or (asked and asked <= own):
            is_wide = len(cells) > 1 and not is_comment
            found.append(Header(len(asked & own), len(_USUAL_NAMES & own), is_wide, -place, width))
        if asked <= own and (names_both or len(asked) > 1):
            break
        widest, follows_gap = widest if is_comment else max(widest, width), False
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
