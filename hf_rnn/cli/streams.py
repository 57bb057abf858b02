"""Where a command's texts come from, and where its results go."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType

from ..core.errors import InputError
from ..data.sources import Source, check_parts
from ..files.columns import Columns, text_reader
from ..files.grids import Row
from ..files.headers import HEADER_LINES
from ..files.tables import format_of, format_of_lines
from ..files.text import read_lines

# A chunk is large enough to fill batches of similar length, and small enough to keep memory flat.
_CHUNK_TEXTS, _CHUNK_CHARACTERS = 4096, 2_000_000


def input_rows(
    texts: list[str] | None, file: Path | None, columns: Columns
) -> Iterator[tuple[str, Row]]:
    """Each text, with the row that it came from."""
    if bool(texts) == (file is not None):
        raise InputError("Give either texts in quotes or a file with --input.")
    # A name that is no file's may be a benchmark's or a Hub dataset's.
    is_name = file and not (file.suffix or file.exists() or str(file) == "-")
    if file and (is_name or format_of(file, columns.encoding, columns.names)):
        source = Source(file.as_posix(), columns)
        table = source.table(source.test_split())
        text_of = text_reader(table, columns.within(table).text)
        return ((text_of(row), row) for row in table.rows)
    if columns.text:
        raise InputError("--text-column needs a table as --input, such as a .csv file.")
    check_parts(str(file or "The input"), columns)
    lines = texts or _plain_lines(file or Path(), columns)
    return ((text, {"text": text}) for text in lines)


def _plain_lines(file: Path, columns: Columns) -> Iterator[str]:
    lines, name = read_lines(file, columns.encoding), "Standard input" if str(file) == "-" else file
    if not (first := list(islice(lines, HEADER_LINES))):
        raise InputError(f"{name} is empty, so there are no texts to read.")
    if format_of_lines(first, columns.names):
        raise InputError(
            f"{name} holds a table or labelled lines, which a pipe cannot bring. Save it as a "
            "file, and name that with --input."
        )
    return chain(first, lines)


def in_chunks(
    rows: Iterable[tuple[str, Row]], run: Callable[[list[str]], list[Any]]
) -> Iterator[tuple[Any, Row]]:
    """Run over any number of texts, a chunk at a time, and pair each result with its row."""
    rows = iter(rows)
    while chunk := list(_next_chunk(rows)):
        yield from zip(run([text for text, _ in chunk]), (row for _, row in chunk), strict=True)


def _next_chunk(rows: Iterator[tuple[str, Row]]) -> Iterator[tuple[str, Row]]:
    characters = 0
    for count, item in enumerate(rows, start=1):
        yield item
        characters += len(item[0])
        if count == _CHUNK_TEXTS or characters >= _CHUNK_CHARACTERS:
            return


def report(result: Any, view: Callable[[Any], RenderableType], as_json: bool) -> None:
    """Print a result's fields as one line of JSON, or the result as `view` draws it."""
    if as_json:
        print(json.dumps(result, default=_fields))
    elif isinstance(drawn := view(result), str):
        print(drawn)
    else:
        # A pipe has no width, and Rich's guess of 80 columns would fold tables.
        Console(width=None if sys.stdout.isatty() else 120).print(drawn)


def _fields(result: Any) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
