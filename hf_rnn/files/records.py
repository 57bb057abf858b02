"""Files that hold a record for each row: JSON, JSON Lines, Parquet, Arrow and fastText's lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .grids import Row
from .parquet import read_batches
from .text import naming_faults, open_text, read_text

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_MAX_JSON_CHARACTERS = 250_000_000  # Of one line, which in such a file is often all of it.


def read_json_lines(path: Path, encoding: str) -> Iterator[Row]:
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


def read_json(path: Path, encoding: str) -> Iterator[Row]:
    text = read_text(path, encoding, _MAX_JSON_CHARACTERS)
    # `Dataset.to_json` writes JSON Lines under this name.
    if re.match(r"\s*\{[^\n]*\}\s*\n\s*\{", text):
        return read_json_lines(path, encoding)
    records = _records_in(_parse_json(text, path, 1), path)
    return _as_rows(path, lambda: iter(records))


def _records_in(whole: Any, path: Path) -> list[Any]:
    """The rows of a list, of an object round one list, or of any of pandas' layouts."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    lists = [key for key, value in whole.items() if value and _is_list_of(dict, value)]
    is_chat = lists == ["messages"] and "role" in whole["messages"][0]
    if len(lists) > 1:
        raise InputError(f"{path} holds several lists of rows ({', '.join(lists)}). Keep one.")
    if lists and not isinstance(whole.get("text"), str) and not is_chat:
        return whole[lists[0]]
    parts = list(whole.values())
    if _is_list_of(list, whole.get("data")) and _is_list_of(str, whole.get("columns")):
        return [dict(zip(whole["columns"], row, strict=False)) for row in whole["data"]]
    if _is_list_of(list, parts) and len(set(map(len, parts))) == 1:
        return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    if not parts or not _is_list_of(dict, parts):
        return [whole]
    # Either the outer keys or the inner ones name the rows: those that are numbers, or the more.
    outer, inner = ((all(map(str.isdigit, keys)), len(keys)) for keys in (whole, parts[0]))
    return parts if outer > inner else _transposed(whole)


def _transposed(columns: dict[str, dict[str, Any]]) -> list[Row]:
    rows = dict.fromkeys(key for cells in columns.values() for key in cells)
    return [{name: cells.get(row) for name, cells in columns.items()} for row in rows]


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _parse_json(text: str, path: Path, first_line_number: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line_number + error.lineno - 1
        raise InputError(f"{path}, line {line}, is not valid JSON: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        cause = "is nested too deeply" if isinstance(error, RecursionError) else "has a huge number"
        raise InputError(f"The JSON from line {first_line_number} of {path} {cause}.") from error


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


def read_fasttext(path: Path, encoding: str) -> Iterator[Row]:
    with open_text(path, encoding) as lines:
        for line in lines:
            labels = FASTTEXT_LABEL.findall(line)
            text = FASTTEXT_LABEL.sub("", line).strip()
            yield {"text": text, "label": labels[0] if len(labels) == 1 else labels}


def read_parquet(path: Path) -> Iterator[Row]:
    for batch in read_batches(path):
        parts = (batch.slice(start, 1024) for start in range(0, len(batch), 1024))
        yield from rows_of_batches(batch.schema, parts)


def read_arrow(path: Path) -> Iterator[Row]:
    """Either of Arrow's two formats. `Dataset.save_to_disk` writes the stream."""
    import pyarrow.ipc

    with naming_faults(path, pyarrow.ArrowException), path.open("rb") as raw:
        if raw.peek(6).startswith(b"ARROW1"):
            file = pyarrow.ipc.open_file(raw)
            batches = map(file.get_batch, range(file.num_record_batches))
        else:
            file = batches = pyarrow.ipc.open_stream(raw)
        yield from rows_of_batches(file.schema, batches)


def rows_of_batches(schema: Any, batches: Iterable[Any]) -> Iterator[Row]:
    # `datasets` stores class labels as numbers, and their names in the schema's metadata.
    stored = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    names = class_names(stored.get("info", {}).get("features", {}))
    for batch in batches:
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
