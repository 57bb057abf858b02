"""The one reader of users' tables. Cells come back as they were typed, row by row."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..core.errors import InputError, listing
from .folders import TABLE_SUFFIXES, is_table, read_folder
from .grids import Row, read_delimited, read_sheet
from .headers import HEADER_LINES, best_separator, cells_of
from .nested import with_known_fields
from .records import (
    FASTTEXT_LABEL,
    read_arrow,
    read_fasttext,
    read_json,
    read_json_lines,
    read_parquet,
)
from .text import DEFAULT_ENCODING, inner_name, open_text

WORKBOOK = ".xlsx"


class NoRowsError(InputError):
    """A file that is whole, but empty."""


@dataclass
class Table:
    """Named columns, and rows that can be read once. `hint` says where else the data may be."""

    name: str
    columns: list[str]
    rows: Iterator[Row]
    hint: str = ""

    @classmethod
    def of(cls, name: str, first: Row, rest: Iterator[Row], hint: str = "") -> "Table":
        rows = with_known_fields(first, rest)
        return cls(name, list(first := next(rows)), chain([first], rows), hint)


def is_named_as_table(path: Path) -> bool:
    return path.is_dir() or is_table(path)


def format_of(path: Path, encoding: str, names: Collection[str]) -> str | None:
    """A table's format, by the file's name or else by its first lines; None for plain text.

    Args:
        names: Those of the columns that the user asked for.
    """
    if is_named_as_table(path):
        return "folder" if path.is_dir() else Path(inner_name(path)).suffix
    if not path.is_file():  # A pipe can be read only once.
        return None
    with open_text(path, encoding, "replace") as lines:
        return format_of_lines(list(islice(lines, HEADER_LINES)), names)


def format_of_lines(first: Sequence[str], names: Collection[str]) -> str | None:
    lines = [line.strip() for line in first if line.strip()]
    if lines and FASTTEXT_LABEL.search(lines[0]):
        return "fastText"
    if lines and all(line.startswith('{"') and line.endswith("}") for line in lines):
        return ".jsonl"
    separator, header = best_separator(lines, "\t,;|", names)
    below = lines[1 - header.height :][:1]
    fits = all(len(cells_of(line, separator)) >= header.width for line in below)
    is_tabbed = len(lines) > 1 and all("\t" in line for line in lines)
    return (
        ".csv"
        if is_tabbed or (header.asked + header.usual > 0 and header.is_wide and fits)
        else None
    )


def read_table(
    path: Path,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    names: Collection[str] = (),
    split: str | None = None,
) -> Table:
    """Open a table's file, or a folder or one of its splits. `names` is as for `format_of`."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        rows = read_folder(
            path, encoding, split, lambda file: _rows(file, encoding, None, names)[0]
        )
        hint = ""
    else:
        rows, hint = _rows(path, encoding, sheet, names)
    if (first := next(rows, None)) is None:
        raise NoRowsError(f"{path} has no rows of data.{hint}")
    return Table.of(str(path), first, rows, hint)


def _rows(
    path: Path, encoding: str, sheet: str | None, names: Collection[str]
) -> tuple[Iterator[Row], str]:
    """A file's rows, and a sentence on where else in it the data may be."""
    match format_of(path, encoding, names):
        case "fastText":
            return read_fasttext(path, encoding), ""
        case ".csv" | ".tsv":
            return read_delimited(path, encoding, names), ""
        case ".jsonl" | ".ndjson":
            return read_json_lines(path, encoding), ""
        case ".json":
            return read_json(path, encoding), ""
        case ".parquet":
            return read_parquet(path), ""
        case ".arrow":
            return read_arrow(path), ""
        case ".xlsx":
            return read_sheet(path, sheet, names)
    raise InputError(
        f"Cannot tell the format of {path} from its name, and found no header in it that names a "
        f"column of texts. Save it as one of: {listing(TABLE_SUFFIXES)}."
    )
