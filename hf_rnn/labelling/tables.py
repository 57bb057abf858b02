"""The table that both commands write: the input's own rows, with their findings beside them."""

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from ..core.errors import InputError
from ..files.grids import Row
from ..files.writing import WRITERS, check_destination, write_table


def destination(out: str | os.PathLike[str] | None) -> Path | None:
    """A person works in this file afterwards, so one that exists is never replaced."""
    if out is None:
        return None
    if (path := Path(out).expanduser()).is_file() and path.stat().st_size:
        names = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        free = next(name for name in names if not name.exists())
        raise InputError(
            f"{path} exists already, and may hold labels that you have mended. Name a new file "
            f"with --out, such as {free}. `hf-rnn train` takes several."
        )
    check_destination(path, WRITERS)
    return path


def write(path: Path, rows: Iterable[Row]) -> None:
    """The rows may come from tables with different columns."""
    rows = list(rows)
    blank = dict.fromkeys(column for row in rows for column in row)
    destination(path)  # It may have appeared since the work began.
    write_table(path, (blank | row for row in rows))


def numbered(number: int, row: Row) -> Row:
    """With its place in the input first, under a name that the row does not use."""
    name = next(name for name in ("input_" * n + "row" for n in count()) if name not in row)
    return {name: number} | row
