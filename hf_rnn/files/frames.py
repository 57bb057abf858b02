"""Tables that are already in memory."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from ..core.errors import InputError, listing
from ..core.texts import cells_of
from .columns import Columns, text_columns, text_reader
from .records import class_names, name_classes, rows_of_batches
from .tables import Table

_ROWS = 256  # So many at a time become Python objects.


def has_splits(content: Any) -> bool:
    """Whether it is a mapping from names to tables, and not from names to columns."""
    return isinstance(content, Mapping) and all(map(_is_frame, content.values())) and bool(content)


def table_of(content: Any, name: str) -> Table | None:
    """Of a `Dataset`, a frame, a dict of columns or a list of rows; None of anything else."""
    table = _plain_table(content, name)
    first = next(table.rows, None) if table else None
    return Table.of(name, first, table.rows) if table and first else table


def _plain_table(content: Any, name: str) -> Table | None:
    if _is_dataset(content):
        names = class_names(content.features.to_dict()) if content.features else {}
        rows = (name_classes(row, names) for row in content.with_format(None))
        if content.column_names is not None:
            return Table(name, content.column_names, rows)
        first = next(rows, {})  # A stream may not know its columns.
        return Table(name, list(first), chain([first], rows))
    if is_pandas(content):
        parts = (content.iloc[start : start + _ROWS] for start in range(0, len(content), _ROWS))
        records = (own.astype(object).where(own.notna(), None).to_dict("records") for own in parts)
        return Table(name, list(content.columns), chain.from_iterable(records))
    if (arrow := as_arrow(content)) is not None:
        batches = (arrow.slice(start, _ROWS) for start in range(0, len(arrow), _ROWS))
        return Table(name, arrow.column_names, rows_of_batches(arrow.schema, batches))
    if has_splits(content):
        raise InputError(f"{name} has the splits {listing(content)}. Pass one of them.")
    if isinstance(content, Mapping):
        return Table(name, list(content), _rows_of(content, name))
    if isinstance(content, list) and content and all(isinstance(r, Mapping) for r in content):
        columns = dict.fromkeys(chain.from_iterable(content))
        return Table(name, list(columns), (columns | dict(row) for row in content))
    return None


def texts_in(texts: Any, columns: Columns, name: str | None = None) -> Any:
    """A table's texts, found as they are in a file. Anything else is left as it is."""
    table = table_of(texts, name or f"The {type(texts).__name__}")
    if table is None and columns.text:
        raise InputError("--text-column needs a table, such as a DataFrame.")
    if table is None:
        return texts
    keys = text_columns(table, asked := columns.within(table).text)
    column = texts[keys[0]] if len(keys) == column_names(texts).count(keys[0]) == 1 else None
    cells = cells_of(column) if isinstance(column, list) or is_column(column) else []
    if cells and (kinds := set(map(type, cells))) <= {str, type(None)}:  # No step for each row.
        return cells if kinds == {str} else [cell or "" for cell in cells]
    return list(map(text_reader(table, asked), table.rows))


def column_names(content: Any) -> list[Any]:
    """Those of a table that is stored by column."""
    if isinstance(content, list) or _is_dataset(content):
        return []
    return list(content.column_names if is_arrow(content) else getattr(content, "columns", content))


def is_pandas(content: Any) -> bool:
    return hasattr(type(content), "notna") and hasattr(type(content), "columns")


def is_arrow(content: Any) -> bool:
    """Whether it is a `Table` or a `RecordBatch`."""
    return hasattr(type(content), "append_column")


def as_arrow(content: Any) -> Any:
    """An Arrow table as it is, and a frame of Polars as one. None for anything else."""
    is_polars = hasattr(type(content), "to_arrow") and hasattr(type(content), "columns")
    return content.to_arrow() if is_polars else content if is_arrow(content) else None


def is_column(content: Any) -> bool:
    """Whether it is one of NumPy, pandas, Polars or Arrow."""
    return any(hasattr(type(content), name) for name in ("dtype", "null_count")) and not _is_frame(
        content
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
