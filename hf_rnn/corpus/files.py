"""From files of texts to one file with their results, a chunk at a time."""

import glob
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, cast

from ..classifier import Classifier
from ..core.errors import InputError
from ..core.results import Explanation
from ..data.sources import check_parts, rows_of
from ..files.columns import Columns
from ..files.folders import NO_DATA
from ..files.frames import texts_in
from ..files.grids import Row
from ..files.parquet import read_batches, write_batches
from ..files.tables import format_of
from ..files.writing import is_flat, replacing, write_table, written_format
from ..reports.columns import explanation_columns
from .batches import Added, rows_with_added, with_added
from .tally import Tally

# A chunk is large enough to keep the threads busy, and small enough to keep memory flat.
_CHUNK_TEXTS, _CHUNK_CHARACTERS = 4096, 2_000_000

Inputs = Sequence[Path | list[str]]  # Each is a file or a data set's name, or the texts themselves.


@dataclass
class Job:
    """What to work out for each text. It pickles without its model.

    Attributes:
        options: Those of the `Classifier`'s method.
        on_explained: It is handed each chunk's explanations.
    """

    model: str
    device: str | None
    asked: Columns
    explains: bool
    options: dict[str, Any]
    on_explained: Callable[[list[Explanation]], None] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "classifier"}

    @cached_property
    def classifier(self) -> Classifier:
        return Classifier.named(self.model, self.device)

    @property
    def columns(self) -> Columns:
        return self.classifier.columns(self.asked)

    def added(self, texts: list[str], flat: bool) -> Added:
        """`flat` is for a format whose cells are not to hold objects."""
        labels = self.classifier.predictor.labels
        if self.explains:
            # Without a text, one is made up so that the columns have their names.
            results = self.classifier.explain(texts or [""], **self.options)
            if self.on_explained and texts:
                self.on_explained(results)
            rows = [explanation_columns(result, labels.columns, flat) for result in results]
            return {name: [row[name] for row in rows[: len(texts)]] for name in rows[0]}
        found: dict[str, Any] = self.classifier.predict_batch(texts, **self.options)
        if not flat and "scores" in labels.columns:
            scores = zip(
                *(found.pop(f"score_{name}").tolist() for name in labels.names), strict=True
            )
            found["scores"] = [dict(zip(labels.names, row, strict=True)) for row in scores]
            for name in ("truncated", "familiarity"):  # These stay last.
                found[name] = found.pop(name)
        return found


def write_results(job: Job, inputs: Inputs, out: Path, on_read: Callable[[int], object]) -> Tally:
    """Between Parquet files the rows stay in Arrow, and so keep their types."""
    tally = Tally()

    def added(texts: list[str]) -> Added:
        tally.count(texts, found := job.added(texts, is_flat(out)))
        on_read(len(texts))
        return found

    files = [each for each in inputs if isinstance(each, Path) and each.is_file()]
    if len(files) == len(inputs) and {*map(written_format, [*files, out])} == {".parquet"}:
        batches = (
            with_added(batch, added(texts_in(batch, job.columns, str(file))))
            for file in files
            for batch in read_batches(file)
        )
        with replacing(out) as draft, draft.open("wb") as written:
            write_batches(written, batches)
    else:
        parts = (
            rows_with_added(rows, added(texts)) for texts, rows in chunks_of(inputs, job.columns)
        )
        write_table(out, chain.from_iterable(parts))
    return tally


def inputs_of(texts: list[str] | None, files: Sequence[Path] | None) -> Inputs:
    """With each pattern, such as `logs/*.jsonl`, replaced by the files that match it."""
    if bool(texts) == bool(files):
        raise InputError("Give either texts in quotes or a file with --input.")
    return [texts] if texts else [each for file in files or () for each in matches(file)]


def matches(file: Path) -> list[Path]:
    if file.exists() or not glob.has_magic(str(file)):
        return [file]
    found = map(Path, sorted(glob.glob(str(file.expanduser()), recursive=True)))
    if files := [each for each in found if each.is_file() and not NO_DATA.fullmatch(each.name)]:
        return files
    raise InputError(f"No file matches {file}. Check the pattern.")


def chunks_of(inputs: Inputs, columns: Columns) -> Iterator[tuple[list[str], list[Row]]]:
    """Some texts at a time, with the rows that they came from."""
    for given in inputs:
        file = given if isinstance(given, Path) else None
        check_parts(str(file or "The input"), columns)
        is_plain = file is None or file.is_file() or str(file) == "-"
        if (
            columns.text
            and is_plain
            and not (file and format_of(file, columns.encoding, columns.names))
        ):
            raise InputError("--text-column needs a table as --input, such as a .csv file.")
    names = (each.as_posix() if isinstance(each, Path) else each for each in inputs)
    pairs = chain.from_iterable(rows_of(name, columns, is_test=True) for name in names)
    while chunk := list(_next_chunk(pairs)):
        yield cast(Any, tuple(map(list, zip(*chunk, strict=True))))


def _next_chunk(rows: Iterable[tuple[str, Row]]) -> Iterator[tuple[str, Row]]:
    characters = 0
    for count, item in enumerate(rows, start=1):
        yield item
        characters += len(item[0])
        if count == _CHUNK_TEXTS or characters >= _CHUNK_CHARACTERS:
            return
