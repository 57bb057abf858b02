"""Finding the text and label columns of a table, and reading their cells."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError, listing
from .tables import Row, Table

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

TextColumn = str | Sequence[str] | None


def text_reader(table: Table, asked: TextColumn) -> Callable[[Row], str]:
    """A function from a row to its text. Several columns are joined by a line break."""
    wanted: Sequence[str | None] = [asked] if isinstance(asked, str) else asked or [None]
    columns = [_find(table, name, TEXT_NAMES, "--text-column") for name in wanted]
    return lambda row: "\n".join(filter(None, (_cell(table, row, column) for column in columns)))


def label_reader(table: Table, asked: str | None) -> Callable[[Row], str]:
    """A function from a row to its label, or to "" if it has none."""
    column = _find(table, asked, LABEL_NAMES, "--label-column")
    return lambda row: clean_label(_cell(table, row, column))


def clean_label(label: str) -> str:
    """One spelling for what people mean as one label: no outer spaces, and 1.0 as 1."""
    label = unicodedata.normalize("NFC", label.strip())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", label)


def _find(table: Table, asked: str | None, usual: Sequence[str], option: str) -> str:
    if asked in table.columns:
        return str(asked)
    by_key = {_key(column): column for column in reversed(table.columns)}
    for name in usual if asked is None else [asked]:
        if _key(name) in by_key:
            return by_key[_key(name)]
    raise InputError(
        f'{table.name} has no column "{asked or usual[0]}". Its columns are: '
        f"{listing(table.columns)}. Choose one with {option}, or add a header if there is none."
    )


def _key(name: object) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def _cell(table: Table, row: Row, column: str) -> str:
    value: Any = row[column]
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, (list, dict, bytes)):
        raise InputError(
            f'Column "{column}" of {table.name} holds a {type(value).__name__} where one text '
            "or one label is needed. Training and evaluation are single-label."
        )
    return str(value)
