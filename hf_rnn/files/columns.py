"""Finding the text and label columns of a table, and reading their cells."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..core.errors import InputError, listing
from .grids import Row
from .headers import LABEL_NAMES, LIST_NAMES, TEXT_NAMES, name_key
from .nested import nested_column
from .tables import Table
from .text import DEFAULT_ENCODING, MAX_CELL_CHARACTERS

# One name or several. By default, the usual names are tried.
TextColumn = str | Sequence[str] | None
LabelColumn = TextColumn


@dataclass(frozen=True)
class Columns:
    """How to read a table: its columns, and where in a workbook or a Hub dataset it is.

    Attributes:
        trained_text: The columns that a model was trained on. Where none is asked for, they are
            taken if the table has them.
        trained_label: Likewise.
        weight: The column of the rows' weights, if they have any.
    """

    text: TextColumn = None
    label: LabelColumn = None
    encoding: str = DEFAULT_ENCODING
    sheet: str | None = None
    subset: str | None = None
    trained_text: Sequence[str] = ()
    trained_label: Sequence[str] = ()
    weight: str | None = None

    def for_model(self, config: Mapping[str, Any]) -> "Columns":
        text, label = (tuple(config.get(key) or ()) for key in ("text_columns", "label_columns"))
        return replace(self, trained_text=text, trained_label=label)

    def within(self, table: Table) -> "Columns":
        present = set(map(name_key, table.columns))

        def is_present(name: str) -> bool:
            return not present.isdisjoint([name_key(name), name_key(name).partition(".")[0]])

        text, label = (
            names if all(map(is_present, names)) else ()
            for names in (self.trained_text, self.trained_label)
        )
        return replace(
            self, text=named(self.text) or text or None, label=named(self.label) or label or None
        )

    @property
    def names(self) -> list[str]:
        """Those that were asked for, by which a header is known."""
        return [
            *(named(self.text) or self.trained_text),
            *(named(self.label) or self.trained_label),
        ]


def text_columns(table: Table, asked: TextColumn) -> list[str]:
    return [find_column(table, name, TEXT_NAMES, "--text-column") for name in _several(asked)]


def text_reader(table: Table, asked: TextColumn) -> Callable[[Row], str]:
    """A function from a row to its text. Several columns are joined by a line break."""
    columns = text_columns(table, asked)
    return lambda row: "\n".join(filter(None, (cell_text(table, row[key], key) for key in columns)))


def label_columns(
    table: Table, asked: LabelColumn, usual: Sequence[str] = (*LABEL_NAMES, *LIST_NAMES[-2:])
) -> list[str]:
    found = (find_column(table, name, usual, "--label-column") for name in _several(asked))
    return list(dict.fromkeys(found))


def named(asked: TextColumn) -> list[str]:
    """One name, several or none, as a list. A DataFrame's columns may be named by numbers."""
    return [] if asked is None else [asked] if isinstance(asked, (str, int)) else list(asked)


def _several(asked: TextColumn) -> Sequence[str | None]:
    return named(asked) or [None]


def find_column(table: Table, asked: str | None, usual: Sequence[str], option: str) -> str:
    if asked in table.columns:
        return table.columns[table.columns.index(asked)]
    by_key = {name_key(column): column for column in reversed(table.columns)}
    for name in usual if asked is None else [asked]:
        if name_key(name) in by_key:
            return by_key[name_key(name)]
    if isinstance(asked, str) and asked.partition(".")[0] in table.columns:
        return nested_column(table, asked)
    raise InputError(
        f'{table.name} has no column "{asked or usual[0]}". Its columns are: '
        f"{listing(table.columns)}. Choose one with {option}, or add a header if there is none."
        f"{table.hint}"
    )


def cell_text(table: Table, value: Any, column: str) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, Mapping) and value:
        raise InputError(
            f'Column "{column}" of {table.name} holds records, with the fields {listing(value)}. '
            f"Name one of them, as in {column}.{next(iter(value))}."
        )
    if isinstance(value, Collection) and not isinstance(value, str):
        raise InputError(
            f'Column "{column}" of {table.name} holds a {type(value).__name__} where a text or a '
            "label is needed. Choose another column."
        )
    if len(text := str(value)) > MAX_CELL_CHARACTERS:
        raise InputError(
            f'Column "{column}" of {table.name} has a cell of over {MAX_CELL_CHARACTERS:,} '
            "characters, which is the limit. Shorten it."
        )
    return text
