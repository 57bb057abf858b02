"""What `DATA` may be: a path, a benchmark, a Hub dataset, or a table in memory."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, listing
from ..files.columns import Columns
from ..files.tables import Table, class_names, is_table, name_classes, read_table
from ..tasks import SINGLE_LABEL, Task
from ..tasks.examples import Example
from .benchmarks import BENCHMARKS, load_benchmark
from .downloads import hub_dataset

# A path or a name, a `Dataset`, a `DatasetDict` or a `DataFrame`.
Data = Any

_VALIDATION_NAMES = ("validation", "valid", "dev", "val")


class Source:
    """Data, which has named splits or is all of one piece.

    Args:
        labels: Those of the model that it is read for, if there is one already.
    """

    def __init__(
        self, data: Data, columns: Columns, task: Task = SINGLE_LABEL, labels: Sequence[str] = ()
    ) -> None:
        self.columns, self.task, self.labels = columns, task, labels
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

    def scorable(self, split: str | None) -> tuple[list[Example], np.ndarray]:
        """The held-out examples that the model can be scored on, and their truth."""
        examples = self.task.with_known_labels(self.held_out(split), self.labels, self.name)
        return examples, self.task.truth_of(examples, self.labels)

    def _first_of(self, *names: str) -> str | None:
        return next((name for name in names if name in self.splits), None)

    def _read(self, split: str | None) -> list[Example]:
        return self.task.read_examples(self.table(split), self.columns, self.labels)

    def table(self, split: str | None) -> Table:
        if split is not None and split not in self.splits:
            raise InputError(
                f'{self.name} has no split "{split}". Its splits are: {listing(self.splits)}.'
            )
        content = self.content if split is None else self.content[split]
        if isinstance(content, Path):
            return read_table(content, self.columns.encoding)
        if hasattr(content, "features"):
            names = class_names(content.features.to_dict())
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
