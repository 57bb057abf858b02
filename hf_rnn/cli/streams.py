"""Where a command's texts come from, and where its results go."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType

from ..core.errors import InputError
from ..data.sources import check_parts, rows_of
from ..files.columns import Columns
from ..files.grids import Row
from ..files.tables import format_of

# A chunk is large enough to fill batches of similar length, and small enough to keep memory flat.
_CHUNK_TEXTS, _CHUNK_CHARACTERS = 4096, 2_000_000


def input_rows(
    texts: list[str] | None, files: list[Path] | None, columns: Columns
) -> Iterator[tuple[str, Row]]:
    """Each text, with the row that it came from."""
    if bool(texts) == bool(files):
        raise InputError("Give either texts in quotes or a file with --input.")
    for file in files or [None]:
        check_parts(str(file or "The input"), columns)
        is_plain = file is None or file.is_file() or str(file) == "-"
        if (
            columns.text
            and is_plain
            and not (file and format_of(file, columns.encoding, columns.names))
        ):
            raise InputError("--text-column needs a table as --input, such as a .csv file.")
    parts = [file.as_posix() for file in files] if files else [texts]
    return chain.from_iterable(rows_of(part, columns, is_test=True) for part in parts)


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
