"""Folders of data: text files under a sub-folder for each label, or the parts of a Parquet table.
Either kind may be divided into splits."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from ..core.errors import InputError
from .grids import Row
from .records import read_parquet
from .text import read_text

_SPLIT = re.compile(r"(train|test|validation|valid|val|dev)(?![a-z])", re.IGNORECASE)


def folder_splits(folder: Path) -> list[str]:
    return [split for split in _files_by_split(folder) if split]


def read_folder(folder: Path, encoding: str, split: str | None) -> Iterator[Row]:
    files = _files_by_split(folder).get(split)
    if not files:
        raise InputError(
            f"{folder} has neither Parquet files nor sub-folders of texts. Give it a sub-folder "
            "for each label, or name a file."
        )
    for file in files:
        parts = file.relative_to(folder).parts
        if file.suffix == ".parquet":
            # Spark and pandas write the values of a partitioned column as `label=value`.
            pairs = (part.partition("=") for part in parts[:-1] if "=" in part)
            partition = {unquote(name): unquote(value) for name, _, value in pairs}
            yield from (row | partition for row in read_parquet(file))
        else:
            yield {"text": read_text(file, encoding), "label": parts[bool(split)]}


def _files_by_split(folder: Path) -> dict[str | None, list[Path]]:
    files = {
        file: parts
        for file in sorted(folder.rglob("*"))
        if not any(map(_is_hidden, parts := file.relative_to(folder).parts)) and file.is_file()
    }
    if tables := [file for file in files if file.suffix == ".parquet"]:
        marks = {file: next(filter(None, map(_SPLIT.match, files[file])), None) for file in tables}
    else:
        # A file that lies beside the labels' folders, such as a README, is no text.
        marks = {file: _SPLIT.fullmatch(files[file][0]) for file in files if len(files[file]) > 2}
        if not any(marks.values()):
            marks = {file: None for file in files if len(files[file]) > 1}
    found: dict[str | None, list[Path]] = {}
    for file, mark in marks.items():
        found.setdefault(mark[1].lower() if mark else None, []).append(file)
    return found


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__")) or name in ("Thumbs.db", "desktop.ini")
