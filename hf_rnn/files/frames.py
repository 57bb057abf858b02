"""Tables that are already in memory."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from ..core.errors import InputError, listing
from .columns import Columns, text_reader
from .records import class_names, name_classes
from .tables import Table


def has_splits(content: Any) -> bool:
    """Whether it is a mapping from names to tables, and not from names to columns."""
    return isinstance(content, Mapping) and all(map(_is_frame, content.values())) and bool(content)


def table_of(content: Any, name: str) -> Table | None:
    """Of a `Dataset`, a `DataFrame`, a dict of columns or a list of rows; None of anything else."""
    if _is_dataset(content):
        names = class_names(content.features.to_dict()) if content.features else {}
        rows = (name_classes(row, names) for row in content.with_format(None))
        if content.column_names is not None:
            return Table(name, content.column_names, rows)
        first = next(rows, {})  # A stream may not know its columns.
        return Table(name, list(first), chain([first], rows))
    if hasattr(content, "notna") and hasattr(content, "columns"):
        records = content.astype(object).where(content.notna(), None).to_dict("records")
        return Table(name, list(content.columns), iter(records))
    if has_splits(content):
        raise InputError(f"{name} has the splits {listing(content)}. Pass one of them.")
    if isinstance(content, Mapping):
        return Table(name, list(content), _rows_of(content, name))
    if isinstance(content, list) and content and all(isinstance(r, Mapping) for r in content):
        columns = dict.fromkeys(chain.from_iterable(content))
        return Table(name, list(columns), (columns | dict(row) for row in content))
    return None


def texts_in(texts: Any, columns: Columns) -> Any:
    """A table's texts, found as they are in a file. Anything else is left as it is."""
    table = table_of(texts, f"The {type(texts).__name__}")
    if table is None and columns.text:
        raise InputError("--text-column needs a table, such as a DataFrame.")
    return (
        texts
        if table is None
        else list(map(text_reader(table, columns.within(table).text), table.rows))
    )


def _is_dataset(content: Any) -> bool:
    """Ask the type, since one column of a dataset has `features` too, and so may a DataFrame."""
    return hasattr(type(content), "features")


def _is_frame(content: Any) -> bool:
    return _is_dataset(content) or hasattr(content, "columns")


def _rows_of(columns: Mapping[Any, Any], name: str) -> Any:
    values = list(columns.values())
    if any(isinstance(each, str) or not isinstance(each, Iterable) for each in values):
        return iter([dict(columns)])  # It is one row.
    if len({len(each) for each in values}) > 1:
        raise InputError(f"{name} has columns of different lengths.")
    return (dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True))
