"""What `DATA` may be: a path, a benchmark, a Hub dataset, or a table in memory."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing
from ..core.texts import checked_texts
from ..files.columns import Columns, text_reader
from ..files.folders import folder_splits
from ..files.frames import has_splits, is_column, table_of
from ..files.grids import Row
from ..files.headers import HEADER_LINES
from ..files.tables import (
    WORKBOOK,
    NoRowsError,
    Table,
    format_of,
    format_of_lines,
    is_named_as_table,
    read_table,
)
from ..files.text import read_lines
from ..tasks import SINGLE_LABEL
from ..tasks.examples import Example
from ..tasks.task import Task
from .benchmarks import BENCHMARKS, load_benchmark
from .downloads import hub_dataset

logger = logging.getLogger(__name__)

# A path or a name, a `Dataset`, a `DatasetDict` or a `DataFrame`.
Data = Any

_VALIDATION_NAMES = ("validation", "valid", "dev", "val")


class Source:
    """Data, which has named splits or is all of one piece.

    Args:
        labels: Those of the model that it is read for, if there is one already.
        is_extra: Whether it only shares `columns` with the main data, whose sheet it need not have.
    """

    def __init__(
        self,
        data: Data,
        columns: Columns,
        task: Task = SINGLE_LABEL,
        labels: Sequence[str] = (),
        is_extra: bool = False,
    ) -> None:
        self.columns, self.task, self.labels = columns, task, labels
        is_named = isinstance(data, (str, os.PathLike))
        self.name = str(data) if is_named else f"The {type(data).__name__}"
        self.content = _resolve(str(data), columns.subset) if is_named else data
        self.splits = list(self.content) if has_splits(self.content) else []
        if isinstance(self.content, Path) and self.content.is_dir():
            self.splits = folder_splits(self.content)
        if not is_extra:
            check_parts(self.name, columns)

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
        chosen, other = split or self.test_split(), self.validation_split()
        if chosen != "test" or not self._hides_labels(chosen):
            return self._read(chosen)
        problem = f'The split "test" of {self.name} has no labels: they are all -1.'
        if split or not other:
            raise InputError(f"{problem} Choose another with --split: {listing(self.splits)}.")
        logger.warning('%s Using "%s".', problem, other)
        return self._read(other)

    def test_split(self) -> str | None:
        return (self._first_of("test", *_VALIDATION_NAMES) or "test") if self.splits else None

    def _hides_labels(self, split: str) -> bool:
        table = self.table(split)
        return self.task.hides_labels(table, self.columns.within(table), self.labels)

    def scorable(self, split: str | None) -> list[Example]:
        """The held-out examples, with their labels as the model spells them."""
        return self.task.matched(self.held_out(split), self.labels, self.name)

    def _first_of(self, *names: str) -> str | None:
        return next((name for name in names if name in self.splits), None)

    def _read(self, split: str | None) -> list[Example]:
        table = self.table(split)
        return self.task.read_examples(table, self.columns.within(table), self.labels)

    def table(self, split: str | None) -> Table:
        if split is not None and split not in self.splits:
            raise InputError(
                f'{self.name} has no split "{split}". Its splits are: {listing(self.splits)}.'
            )
        if isinstance(self.content, Path):
            columns = self.columns
            return read_table(self.content, columns.encoding, columns.sheet, columns.names, split)
        content = self.content if split is None else self.content[split]
        if (table := table_of(content, self.name)) is None:
            raise InputError(
                f"{self.name} is not a path, a name, a Dataset, a DatasetDict or a DataFrame."
            )
        return table


def check_parts(name: str, columns: Columns) -> None:
    """Refuse a sheet or a subset that the data cannot have."""
    if columns.sheet is not None and not name.lower().endswith(WORKBOOK):
        raise InputError(f"{name} is not an Excel workbook. Leave out --sheet.")
    if columns.subset is not None and not _is_hub_id(name):
        raise InputError(f"{name} is not a Hub dataset. Leave out --subset.")


def _is_hub_id(name: str) -> bool:
    path = Path(name)
    is_shaped = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name)
    return bool(is_shaped) and not is_named_as_table(path) and not path.parent.exists()


def _resolve(name: str, subset: str | None) -> Any:
    path = Path(name).expanduser()
    if os.path.exists(path):
        return path
    if name in BENCHMARKS:
        return load_benchmark(name)
    if _is_hub_id(name):
        return hub_dataset(name, subset)
    hint = "" if path.suffix else f" The benchmarks are: {listing(BENCHMARKS, 20)}."
    raise InputError(f"{name} does not exist. Check the path.{hint}")


def parts_of(data: Data, are_texts: bool = False) -> list[Data]:
    """The parts of a list of paths or of tables. Anything else is one part.

    Args:
        are_texts: Whether a list of strings holds texts. Its paths must then be `Path`s.
    """
    paths = (os.PathLike,) if are_texts else (os.PathLike, str)
    items = data if isinstance(data, (list, tuple)) else []
    if items and all(isinstance(each, (*paths, list)) or hasattr(each, "shape") for each in items):
        return list(items)
    return [] if data is None else [data]


def rows_of(data: Data, columns: Columns, is_test: bool = False) -> Iterator[tuple[str, Row]]:
    """Each text with its row, of a list, of a file with one a line, or of whatever `DATA` may be.

    Args:
        is_test: Whether data with splits gives its test split, and not its training split.
    """
    is_list = isinstance(data, (list, tuple)) and not any(isinstance(r, dict) for r in data[:1])
    path = Path(data).expanduser() if isinstance(data, (str, os.PathLike)) else None
    is_stream = path is not None and (str(data) == "-" or (path.exists() and not path.is_dir()))
    if is_list or is_column(data):
        texts: Iterable[str] = checked_texts(data)
    elif path and is_stream and not format_of(path, columns.encoding, columns.names):
        texts = _plain_lines(path, columns)
    else:
        source = Source(data, columns, is_extra=True)
        table = source.table(source.test_split() if is_test else "train" if source.splits else None)
        text_of = text_reader(table, columns.within(table).text)
        return ((text_of(row), row) for row in table.rows)
    return ((text, {"text": text}) for text in texts)


def _plain_lines(file: Path, columns: Columns) -> Iterator[str]:
    lines, name = read_lines(file, columns.encoding), "Standard input" if str(file) == "-" else file
    if not (first := list(islice(lines, HEADER_LINES))):
        raise NoRowsError(f"{name} is empty, so there are no texts to read.")
    if format_of_lines(first, columns.names):
        raise InputError(
            f"{name} holds a table or labelled lines, which a pipe cannot bring. Save it as a "
            "file, and name that."
        )
    return chain(first, lines)


def texts_of(data: Data, columns: Columns) -> list[str]:
    return [text for text, _ in rows_of(data, columns)]
