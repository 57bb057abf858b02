"""The one reader of users' tables. Cells come back as they were typed, row by row."""

import codecs
import csv
import gzip
import io
import json
import logging
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from ..errors import InputError, first_line, listing

logger = logging.getLogger(__name__)

Row = dict[str, Any]
DEFAULT_ENCODING = "utf-8"


@dataclass
class Table:
    """Named columns, and rows that can be read once."""

    name: str
    columns: list[str]
    rows: Iterator[Row]


def is_table(path: Path) -> bool:
    return path.is_dir() or _format(path) in _READERS


def read_table(path: Path, encoding: str = DEFAULT_ENCODING) -> Table:
    """Open a table file, or a folder that has one sub-folder of text files per label."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not is_table(path):
        raise InputError(
            f"Cannot tell the format of {path} from its name. Use one of: {listing(_READERS)}."
        )
    reader = _read_folder if path.is_dir() else _READERS[_format(path)]
    rows = reader(path, encoding)
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path} has no rows of data.")
    return Table(str(path), list(first), chain([first], rows))


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    """A text file, gzipped or not, whose faults come out as `InputError`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        _naming_faults(path),
        opener(path, "rb") as raw,
        decoding(raw, str(path), encoding) as text,
    ):
        yield text


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a text file, or of standard input for `-`."""
    with (
        decoding(sys.stdin.buffer, "Standard input", encoding)
        if str(path) == "-"
        else open_text(path, encoding) as lines
    ):
        yield from (line.removesuffix("\n") for line in lines)


@contextmanager
def decoding(raw: Any, name: str, encoding: str) -> Iterator[TextIO]:
    try:
        codec = codecs.lookup(encoding).name
        text = io.TextIOWrapper(raw, "utf-8-sig" if codec == "utf-8" else codec)
    except LookupError as error:
        raise InputError(f'--encoding "{encoding}" is not known. Try utf-8 or cp1252.') from error
    try:
        yield text
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text. Name its encoding with --encoding (such as cp1252 "
            "or utf-16), or save it as UTF-8."
        ) from error


@contextmanager
def _naming_faults(path: Path, *also: type[Exception]) -> Iterator[None]:
    faults: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error, *also)
    try:
        yield
    except faults as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from error


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _under_header(path: Path, lines: Iterator[tuple[int, list[Any]]]) -> Iterator[Row]:
    """Turn numbered lists of cells, the first of them the header, into rows."""
    lines = ((number, cells) for number, cells in lines if not all(map(_is_blank, cells)))
    header_line, header = next(lines, (0, []))
    names = ["" if _is_blank(cell) else str(cell).strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    names = [name or f"column {index}" for index, name in enumerate(names, start=1)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f'{path} has more than one column named "{repeated[0]}". Rename one.')
    for number, cells in lines:
        if not all(map(_is_blank, cells[len(names) :])):
            raise InputError(
                f"{path}, line {number}, has more cells than the {len(names)} that line "
                f"{header_line} names ({listing(names, 4)}). The first line must be the header, "
                "with no title above it, and a text that holds the separator must be in double "
                "quotes."
            )
        yield dict(zip(names, chain(cells, [None] * len(names)), strict=False))


def _read_delimited(path: Path, encoding: str) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    with open_text(path, encoding) as file:
        header = next((line for line in file if line.strip(" \t\n,;")), "")
    hint = header.strip(" \n").lower().startswith("sep=")  # Excel's way to name the separator
    usual = "\t,;|" if _format(path) == ".tsv" else ",;\t|"
    separator = max(usual, key=lambda mark: len(next(csv.reader([header], delimiter=mark), [])))
    quoted = separator != "\t" or _quotes_are_markup(path, encoding, separator)
    lines = _cells(path, encoding, separator, quoted)
    if hint:
        next(lines)
    yield from _under_header(path, lines)


def _cells(
    path: Path, encoding: str, separator: str, quoted: bool
) -> Iterator[tuple[int, list[str]]]:
    with open_text(path, encoding) as file:
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader = csv.reader(
            file, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
        )
        start = 1
        try:
            for cells in reader:
                yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise _BrokenQuotes(
                f"{path}, line {start}, has a stray double quote. Put the whole text in double "
                'quotes, and write each quote inside it twice ("").'
            ) from error


class _BrokenQuotes(InputError):
    pass


def _quotes_are_markup(path: Path, encoding: str, separator: str) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts write quotes as plain characters.

    Read as markup, a plain quote either breaks the syntax or swallows whole rows.
    """
    try:
        cells = chain.from_iterable(row for _, row in _cells(path, encoding, separator, True))
        return not any(separator in cell and "\n" in cell for cell in cells)
    except _BrokenQuotes:
        return False


def _parse_json(text: str, path: Path, first_line_number: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line_number + error.lineno - 1
        raise InputError(f"{path}, line {line}, is not valid JSON: {error.msg}.") from error


def _as_rows(path: Path, records: Callable[[], Iterator[Any]]) -> Iterator[Row]:
    """JSON objects as rows. A first pass finds the columns, since any object may omit some."""
    columns: Row = {}
    for record in records():
        if not isinstance(record, dict):
            raise InputError(
                f'{path} must hold one object per row, like {{"text": "…", "label": "…"}}.'
            )
        columns.update(dict.fromkeys(record))
    return (columns | record for record in records())


def _read_json_lines(path: Path, encoding: str) -> Iterator[Row]:
    def records() -> Iterator[Any]:
        with open_text(path, encoding) as file:
            for number, line in enumerate(file, start=1):
                if line.strip():
                    yield _parse_json(line.rstrip("\n"), path, number)

    return _as_rows(path, records)


def _read_json(path: Path, encoding: str) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        text = file.read()
    if not text.lstrip().startswith("["):  # `Dataset.to_json` writes JSON Lines under this name.
        return _read_json_lines(path, encoding)
    records = _parse_json(text, path, 1)
    return _as_rows(path, lambda: iter(records))


def _read_parquet(path: Path, encoding: str) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    with _naming_faults(path, pyarrow.ArrowException), path.open("rb") as raw:
        file = pyarrow.parquet.ParquetFile(raw)
        # `datasets` stores class labels as numbers, and their names in the file's metadata.
        stored = json.loads((file.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = stored.get("info", {}).get("features", {})
        names = class_names(features)
        for batch in file.iter_batches(1024):
            yield from (name_classes(row, names) for row in batch.to_pylist())


def class_names(features: dict[str, Any]) -> dict[str, list[str]]:
    """The names in each column of `ClassLabel`s or of lists of them, from `Features.to_dict`."""
    found = {}
    for column, kind in features.items():
        kind = kind[0] if isinstance(kind, list) else kind
        kind = kind["feature"] if kind.get("_type") in ("List", "LargeList", "Sequence") else kind
        if isinstance(kind, dict) and kind.get("_type") == "ClassLabel":
            found[column] = kind["names"]
    return found


def name_classes(row: Row, names: dict[str, list[str]]) -> Row:
    """Replace class numbers by their names. `datasets` marks an unlabelled row with -1."""

    def named(value: Any, choices: list[str]) -> Any:
        if isinstance(value, list):
            return [named(item, choices) for item in value]
        return None if value in (None, -1) else choices[value]

    return row | {key: named(row[key], names[key]) for key in names.keys() & row.keys()}


def _read_xlsx(path: Path, encoding: str) -> Iterator[Row]:
    import openpyxl

    with _naming_faults(path, zipfile.BadZipFile, KeyError), path.open("rb") as raw:
        sheet, *others = openpyxl.load_workbook(raw, read_only=True, data_only=True).worksheets
        if others:
            logger.warning('%s: reading only its first sheet, "%s".', path, sheet.title)
        sheet.reset_dimensions()  # Some programs record a wrong size.
        yield from _under_header(path, enumerate(map(list, sheet.values), start=1))


def _read_folder(path: Path, encoding: str) -> Iterator[Row]:
    def is_shown(entry: Path) -> bool:
        return not entry.name.startswith((".", "__")) and entry.name not in (
            "Thumbs.db",
            "desktop.ini",
        )

    folders = sorted(entry for entry in path.iterdir() if entry.is_dir() and is_shown(entry))
    if not folders:
        raise InputError(
            f"{path} is a folder without sub-folders. Give it one per label, or name a file."
        )
    for folder in folders:
        for file in sorted(
            entry for entry in folder.iterdir() if entry.is_file() and is_shown(entry)
        ):
            with open_text(file, encoding) as text:
                yield {"text": text.read(), "label": folder.name}


_READERS: dict[str, Callable[[Path, str], Iterator[Row]]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".json": _read_json,
    ".parquet": _read_parquet,
    ".xlsx": _read_xlsx,
}
