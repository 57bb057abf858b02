"""Folders of data: the parts of one table, or text files under a sub-folder for each label.
Either kind may be divided into splits."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from ..core.errors import InputError
from .grids import Row
from .text import inner_name, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", ".arrow", ".xlsx")
_SPLIT = re.compile(r"(train|test|validation|valid|val|dev)(?![a-z])", re.IGNORECASE)
# What systems, Spark and `Dataset.save_to_disk` leave beside the data.
NO_DATA = re.compile(
    r"\..*|__.*|_(SUCCESS|metadata|common_metadata|delta_log|committed.*|started.*)|Thumbs\.db"
    r"|desktop\.ini|README.*|LICEN[SC]E.*|(dataset_dict|dataset_infos?|state)\.json|cache-.*\.arrow"
)


def is_table(file: Path) -> bool:
    """Whether its name says so."""
    return inner_name(file).endswith(TABLE_SUFFIXES)


def folder_splits(folder: Path) -> list[str]:
    return [split for split in files_by_split(folder) if split]


def read_folder(
    folder: Path, encoding: str, split: str | None, read: Callable[[Path], Iterator[Row]]
) -> Iterator[Row]:
    """`read` gives the rows of one part of a table."""
    if not (files := files_by_split(folder).get(split)):
        raise InputError(
            f"{folder} has neither tables nor sub-folders of texts. Give it a sub-folder for each "
            "label, or name a file."
        )
    if not is_table(files[0]):
        for file in files:
            label = file.relative_to(folder).parts[bool(split)]
            yield {"text": read_text(file, encoding), "label": label}
        return
    # A part may lack columns that another has, as JSON leaves out what is empty.
    partitions = {file: partition_of(file.relative_to(folder)) for file in files}
    columns = {name: None for file in files for name in next(read(file), {}) | partitions[file]}
    for file in files:
        yield from (columns | row | partitions[file] for row in read(file))


def partition_of(file: Path) -> Row:
    """Spark and pandas write a partitioned column's values in the path, as `label=value`."""
    if not (names := [part.partition("=")[0] for part in file.parts[:-1] if "=" in part]):
        return {}
    import pyarrow
    from pyarrow import dataset

    schema = pyarrow.schema([(unquote(name), pyarrow.string()) for name in names])
    return dataset.get_partition_keys(dataset.HivePartitioning(schema).parse(file.as_posix()))


def data_files(folder: Path) -> dict[Path, tuple[str, ...]]:
    """Each with the parts of its path from the folder."""
    return {
        file: parts
        for file in sorted(folder.rglob("*"))
        if not any(map(NO_DATA.fullmatch, parts := file.relative_to(folder).parts))
        and file.is_file()
    }


def files_by_split(folder: Path) -> dict[str | None, list[Path]]:
    files = data_files(folder)
    tables = [file for file in files if is_table(file)]
    # A file that lies beside the labels' folders, such as a list of sources, is no text.
    texts = [file for file in files if len(files[file]) > 1 and not is_table(file)]
    if texts and (inner := [file for file in tables if len(files[file]) > 1]):
        raise InputError(
            f"{folder} holds both tables, such as {inner[0]}, and other files, such as {texts[0]}. "
            "Keep only one kind in it, or name the tables themselves."
        )
    if texts:
        marks = {file: _SPLIT.fullmatch(files[file][0]) for file in texts if len(files[file]) > 2}
        marks = marks if any(marks.values()) else dict.fromkeys(texts)
    else:
        marks = {file: next(filter(None, map(_split_in, files[file])), None) for file in tables}
    if tables and not texts and any(marks.values()) and not all(marks.values()):
        stray = next(file for file in tables if not marks[file])
        raise InputError(
            f"{folder} is divided into splits, such as train and test, but {stray} is in none. "
            "Move it, or name the files that you mean."
        )
    found: dict[str | None, list[Path]] = {}
    for file, mark in marks.items():
        found.setdefault(mark[1].lower() if mark else None, []).append(file)
    return found


def _split_in(name: str) -> re.Match[str] | None:
    return _SPLIT.match(name.removeprefix("split="))
