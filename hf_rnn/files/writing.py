"""Writing files so that a failure leaves the old one, and a spreadsheet reads text as text."""

import csv
import io
import json
import os
import re
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError, first_line, listing
from .grids import FORMULA, Row
from .parquet import write_rows
from .text import CODECS

DRAFT = ".draft"
_TEXT_FORMATS = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
_XLSX_CELL, _XLSX_ROWS = 32_767, 1_048_576
_XLSX_DIGITS = 15  # Excel rounds a number to this many.
_PLAIN = (float, bool, type(None))  # Most cells are these, which any format takes as they are.
_NUMBER = re.compile(r"\s*[+-][.,]?\d[\d.,]*([eE][+-]?\d+)? ?%?\s*")


def check_destination(
    path: Path, suffixes: Iterable[str] | None = None, sources: Iterable[object] | None = None
) -> None:
    """Refuse, before any work is done, a file that cannot be written or that is being read."""
    if suffixes is not None and written_format(path) not in suffixes:
        raise InputError(
            f"Cannot tell what format {path} should have. End its name with one of: "
            f"{listing(suffixes)}."
        )
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write in {path.parent}. Name a file in another folder.")
    if path.exists() and any(_is_same_file(path, str(source)) for source in sources or ()):
        raise InputError(f"{path} is also the input. Name another file to write.")


def written_format(path: Path) -> str:
    """The suffix that names it. Only text formats may have that of a compression after it."""
    *_, inner, last = ["", "", *path.suffixes]
    return (
        inner.lower() if last.lower() in CODECS and inner.lower() in _TEXT_FORMATS else last.lower()
    )


def _is_same_file(path: Path, source: str) -> bool:
    try:
        return os.path.samestat(
            path.stat(), os.stat(sys.stdin.fileno() if source == "-" else source)
        )
    except (OSError, ValueError):  # The source is a name, or a stream that is no file.
        return False


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` only if the block succeeds.

    It gets the old file's permissions, and a link is followed, not replaced.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}{DRAFT}")
    try:
        if target.exists():
            draft.touch(0o600)
        yield draft
        with draft.open("r+b") as written:  # Or a power cut could leave neither file.
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or first_line(error)}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_table(path: Path, rows: Iterable[Row]) -> None:
    """Write rows that all have the same keys, in the format that the file's name gives."""
    with replacing(path) as draft, ExitStack() as stack:
        file: Any = stack.enter_context(draft.open("wb"))
        if codec := CODECS.get(path.suffix.lower()):
            import pyarrow

            file = stack.enter_context(pyarrow.output_stream(file, codec))
        _writer(path)(file, iter(rows))


def is_flat(path: Path) -> bool:
    """Whether its format's cells are not to hold objects."""
    return _writer(path) is not _write_json_lines


def _writer(path: Path) -> Callable[[BinaryIO, Iterator[Row]], None]:
    """A corpus's shards are often JSON Lines under the name .json, which their outputs keep."""
    return WRITERS.get(written_format(path), _write_json_lines)


def _grid(rows: Iterator[Row], as_text: Callable[[Any], Any]) -> Iterator[list[Any]]:
    """The header, then each row's cells, with lists and objects as JSON."""
    first = next(rows, None)
    if first is not None:
        yield list(map(as_text, first))
        for row in chain([first], rows):
            if row.keys() != first.keys():
                raise InputError(
                    f"The inputs have different columns ({listing(row.keys() ^ first.keys())}), so "
                    "do not fit one table. Write a .jsonl file, or one file for each."
                )
            yield [
                cell
                if type(cell) in _PLAIN
                else as_text(_json(cell) if isinstance(cell, (list, dict)) else cell)
                for cell in map(row.__getitem__, first)
            ]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and FORMULA.match(cell)
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(cell) else cell


def _write_delimited(separator: str, file: BinaryIO, rows: Iterator[Row]) -> None:
    # Without a byte-order mark, Excel on Windows shows "café" as "cafÃ©".
    with io.TextIOWrapper(file, "utf-8-sig", "replace", newline="") as text:
        csv.writer(text, delimiter=separator).writerows(_grid(rows, _as_text))


def append_to_csv(path: Path, cells: Iterable[Any]) -> None:
    """Add a row to a file that `write_table` wrote. It is one write, so is whole or absent."""
    csv.writer(line := io.StringIO(newline="")).writerow(map(_as_text, cells))
    with path.open("ab") as file:
        file.write(line.getvalue().encode(errors="replace"))


def _write_json_lines(file: BinaryIO, rows: Iterator[Row]) -> None:
    with io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="") as text:
        text.writelines(_json(row) + "\n" for row in rows)


def _write_xlsx(file: BinaryIO, rows: Iterator[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def as_text(value: Any) -> Any:
        if (
            isinstance(value, (int, Decimal))
            and len(Decimal(value).as_tuple().digits) > _XLSX_DIGITS
        ):
            value = str(value)
        if not isinstance(value, str):
            return value if getattr(value, "tzinfo", None) is None else str(value)
        cell = WriteOnlyCell(
            sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value.encode(errors="replace").decode())
        )
        cell.data_type = "s"
        return cell

    try:
        for number, cells in enumerate(_grid(rows, lambda cell: cell), start=1):
            if number > _XLSX_ROWS or any(
                isinstance(cell, str) and len(cell) > _XLSX_CELL for cell in cells
            ):
                raise InputError(
                    f"Row {number} does not fit in an Excel sheet. Write a .csv or .jsonl "
                    "file instead."
                )
            sheet.append([as_text(cell) for cell in cells])
    finally:
        book.save(file)  # This also removes openpyxl's temporary file.


WRITERS: dict[str, Callable[[BinaryIO, Iterator[Row]], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": write_rows,
    ".xlsx": _write_xlsx,
}
