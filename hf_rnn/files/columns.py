"""Finding the text and label columns of a table, and reading their cells."""

import math
import unicodedata
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, listing
from ..models.normalization import clean_label
from .tables import Row, Table
from .text import DEFAULT_ENCODING

# In order of preference.
TEXT_NAMES = (
    "text",
    "sentence",
    "review",
    "content",
    "comment",
    "message",
    "body",
    "document",
    "tweet",
)
LABEL_NAMES = ("label", "labels", "class", "sentiment", "category", "target", "topic", "intent")

# One name or several. By default, the usual names are tried.
TextColumn = str | Sequence[str] | None
LabelColumn = TextColumn


@dataclass(frozen=True)
class Columns:
    """How to read a table: its columns, and where in a workbook or a Hub dataset it is."""

    text: TextColumn = None
    label: LabelColumn = None
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    subset: str | None = None


def text_reader(table: Table, asked: TextColumn) -> Callable[[Row], str]:
    """A function from a row to its text. Several columns are joined by a line break."""
    columns = [_find(table, name, TEXT_NAMES, "--text-column") for name in _several(asked)]
    return lambda row: "\n".join(filter(None, (_text(table, row[key], key) for key in columns)))


def label_columns(
    table: Table, asked: LabelColumn, usual: Sequence[str] = LABEL_NAMES
) -> list[str]:
    found = (_find(table, name, usual, "--label-column") for name in _several(asked))
    return list(dict.fromkeys(found))


def label_cell(table: Table, row: Row, column: str) -> str | tuple[str, ...]:
    """A cell's label, or "" if it has none; a tuple if it holds a list or an array."""
    value = row[column].tolist() if hasattr(row[column], "tolist") else row[column]
    if isinstance(value, (list, tuple, set, frozenset)):
        return tuple(clean_label(_text(table, item, column)) for item in value)
    return clean_label(_text(table, value, column))


def _several(asked: TextColumn) -> list[Any]:
    if asked is None or isinstance(asked, (str, int)):
        return [asked]
    return list(asked) or [None]


def _find(table: Table, asked: str | None, usual: Sequence[str], option: str) -> str:
    if asked in table.columns:
        return table.columns[table.columns.index(asked)]
    by_key = {_key(column): column for column in reversed(table.columns)}
    for name in usual if asked is None else [asked]:
        if _key(name) in by_key:
            return by_key[_key(name)]
    raise InputError(
        f'{table.name} has no column "{asked or usual[0]}". Its columns are: '
        f"{listing(table.columns)}. Choose one with {option}, or add a header if there is none."
        f"{table.hint}"
    )


def _key(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def _text(table: Table, value: Any, column: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, Collection) and not isinstance(value, str):
        raise InputError(
            f'Column "{column}" of {table.name} holds a {type(value).__name__} where a text or a '
            "label is needed. Choose another column."
        )
    return str(value)
