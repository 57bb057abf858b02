"""What `DATA` may be: a path, a benchmark, a Hub dataset, or a table in memory."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from ..files.columns import TextColumn
from ..files.tables import DEFAULT_ENCODING, Table, is_table, name_classes, read_table
from ..tasks.examples import Example
from ..tasks.single_label.reading import read_examples
from .benchmarks import BENCHMARKS, load_benchmark
from .downloads import hub_dataset

# A path or a name, a `Dataset`, a `DatasetDict` or a `DataFrame`.
Data = Any

_VALIDATION_NAMES = ("validation", "valid", "dev", "val")


@dataclass(frozen=True)
class Columns:
    """How to read a table."""

    text: TextColumn = None
    label: str | None = None
    encoding: str = DEFAULT_ENCODING


class Source:
    """Data, which has named splits or is all of one piece."""

    def __init__(self, data: Data, columns: Columns) -> None:
        self.columns = columns
        is_named = isinstance(data, (str, os.PathLike))
        self.name = str(data) if is_named else f"The {type(data).__name__}"
        self.content = _resolve(str(data)) if is_named else data
        self.splits = list(self.content) if isinstance(self.content, Mapping) else []

    def training(self) -> list[Example]:
        return self._read("train" if self.splits else None)

    def validation(self) -> list[Example] | None:
        """The source's own validation split, if it has one."""
        split = self.validation_split()
        return self._read(split) if split else None

    def validation_split(self) -> str | None:
        return self._first_of(*_VALIDATION_NAMES)

    def held_out(self, split: str | None) -> list[Example]:
        """The split asked for; by default the test split, or else the validation split."""
        if split is not None and not self.splits:
            raise InputError(f"{self.name} has no splits. Leave out --split.")
        if split in _VALIDATION_NAMES:
            split = self._first_of(split, *_VALIDATION_NAMES) or split
        if split is None and self.splits:
            split = self._first_of("test", *_VALIDATION_NAMES) or "test"
        return self._read(split)

    def _first_of(self, *names: str) -> str | None:
        return next((name for name in names if name in self.splits), None)

    def _read(self, split: str | None) -> list[Example]:
        return read_examples(self.table(split), self.columns.text, self.columns.label)

    def table(self, split: str | None) -> Table:
        if split is not None and split not in self.splits:
            raise InputError(
                f'{self.name} has no split "{split}". Its splits are: {listing(self.splits)}.'
            )
        content = self.content if split is None else self.content[split]
        if isinstance(content, Path):
            return read_table(content, self.columns.encoding)
        if hasattr(content, "features"):
            names = {
                key: kind.names for key, kind in content.features.items() if hasattr(kind, "names")
            }
            rows = (name_classes(row, names) for row in content.with_format(None))
            return Table(self.name, content.column_names, rows)
        if hasattr(content, "notna"):
            records = content.astype(object).where(content.notna(), None).to_dict("records")
            return Table(self.name, list(content.columns), iter(records))
        raise InputError(
            f"{self.name} is not a path, a name, a Dataset, a DatasetDict or a DataFrame."
        )


def _resolve(name: str) -> Any:
    path = Path(name).expanduser()
    if os.path.exists(path):
        return path
    if name in BENCHMARKS:
        return load_benchmark(name)
    if (
        re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)
        and not is_table(path)
        and not path.parent.exists()
    ):
        return hub_dataset(name)
    hint = "" if path.suffix else f" The benchmarks are: {listing(BENCHMARKS, 20)}."
    raise InputError(f"{name} does not exist. Check the path.{hint}")
