"""The one reader of users' tables. Cells come back as they were typed, row by row."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from .grids import read_delimited, read_sheet
from .text import DEFAULT_ENCODING, naming_faults, open_text, read_text

Row = dict[str, Any]
WORKBOOK = ".xlsx"


@dataclass
class Table:
    """Named columns, and rows that can be read once. `hint` says where else the data may be."""

    name: str
    columns: list[str]
    rows: Iterator[Row]
    hint: str = ""


def is_table(path: Path) -> bool:
    return path.is_dir() or _format(path) in (*_READERS, WORKBOOK)


def read_table(path: Path, encoding: str = DEFAULT_ENCODING, sheet: str | None = None) -> Table:
    """Open a table file, or a folder that has one sub-folder of text files per label."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not is_table(path):
        formats = listing([*_READERS, WORKBOOK])
        raise InputError(f"Cannot tell the format of {path} from its name. Use one of: {formats}.")
    if _format(path) == WORKBOOK:
        rows, hint = read_sheet(path, sheet)
    else:
        rows, hint = (
            (_read_folder if path.is_dir() else _READERS[_format(path)])(path, encoding),
            "",
        )
    first = next(rows, None)
    if first is None:
        raise InputError(f"{path} has no rows of data.{hint}")
    return Table(str(path), list(first), chain([first], rows), hint)


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
                if line.lstrip().startswith("["):
                    raise InputError(
                        f"{path}, line {number}, starts a JSON array, where JSON Lines has one "
                        "object a line. If the whole file is one array, end its name with .json."
                    )
                if line.strip():
                    yield _parse_json(line.rstrip("\n"), path, number)

    return _as_rows(path, records)


def _read_json(path: Path, encoding: str) -> Iterator[Row]:
    text = read_text(path, encoding)
    if not text.lstrip().startswith("["):  # `Dataset.to_json` writes JSON Lines under this name.
        return _read_json_lines(path, encoding)
    records = _parse_json(text, path, 1)
    return _as_rows(path, lambda: iter(records))


def _read_parquet(path: Path, encoding: str) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    with naming_faults(path, pyarrow.ArrowException), path.open("rb") as raw:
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
            yield {"text": read_text(file, encoding), "label": folder.name}


_READERS: dict[str, Callable[[Path, str], Iterator[Row]]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".jsonl": _read_json_lines,
    ".ndjson": _read_json_lines,
    ".json": _read_json,
    ".parquet": _read_parquet,
}
