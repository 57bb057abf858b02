"""The table that both commands write."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..files.grids import Row
from ..files.writing import WRITERS, check_destination, is_flat, write_table
from ..reports.columns import words_cell
from ..results.labelling import ReviewedRow, Suggestion


def destination(out: str | os.PathLike[str] | None, source: object) -> Path | None:
    """Checked before any work is done."""
    if out is None:
        return None
    is_named = isinstance(source, (str, os.PathLike))
    check_destination(path := Path(out).expanduser(), WRITERS, source if is_named else None)
    return path


def write(path: Path, rows: Sequence[ReviewedRow | Suggestion]) -> None:
    def cells(row: ReviewedRow | Suggestion) -> Row:
        own = vars(row) | {"score": round(row.score, 4)}
        if isinstance(row, ReviewedRow):
            own["words"] = words_cell(row.words, is_flat(path))
        return own

    write_table(path, map(cells, rows))
