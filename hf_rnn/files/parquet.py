"""Reading and writing Parquet a batch at a time, with its types kept."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ..core.errors import InputError, first_line
from .grids import Row
from .text import naming_faults

_BATCH_BYTES, _BATCH_ROWS, _CONVERTED_ROWS = 4_000_000, 32_768, 4096
_READ_BYTES = 1 << 20


def read_batches(path: Path) -> Iterator[Any]:
    """At least one, which for a file without rows is empty."""
    import pyarrow.parquet

    with naming_faults(path, pyarrow.ArrowException), path.open("rb") as raw:
        file = pyarrow.parquet.ParquetFile(
            raw, buffer_size=_READ_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        size = max((each.total_byte_size / max(each.num_rows, 1) for each in groups), default=0)
        rows = int(min(1 + _BATCH_BYTES / (size + 1), _BATCH_ROWS))
        if not file.metadata.num_rows:
            yield pyarrow.RecordBatch.from_pylist([], file.schema_arrow)
        yield from file.iter_batches(rows, use_threads=False)


def write_batches(file: BinaryIO, batches: Iterable[Any]) -> None:
    import pyarrow.parquet

    first = next(batches := iter(batches))
    with pyarrow.parquet.ParquetWriter(file, first.schema, write_page_checksum=True) as writer:
        for batch in chain([first], batches):
            if not batch.schema.equals(first.schema):
                raise InputError(
                    "The inputs differ in their columns or types, so do not fit one Parquet file. "
                    "Name a folder with --out, which gets a file for each."
                )
            writer.write(batch)


def write_rows(file: BinaryIO, rows: Iterator[Row]) -> None:
    """A column's type is known only once all rows are seen, so they wait in a temporary file."""
    import pyarrow

    schemas, sizes = [pyarrow.schema([])], []
    try:
        with tempfile.TemporaryFile() as waiting:
            while some := list(islice(rows, _CONVERTED_ROWS)):
                names = dict.fromkeys(chain.from_iterable(some))
                batch = pyarrow.record_batch({str(n): [row.get(n) for row in some] for n in names})
                schemas.append(batch.schema)
                sizes.append(waiting.write(batch.serialize()))
            waiting.seek(0)
            whole = pyarrow.unify_schemas(schemas, promote_options="permissive").empty_table()
            tables = (
                pyarrow.table(
                    pyarrow.ipc.read_record_batch(pyarrow.py_buffer(waiting.read(size)), own)
                )
                for size, own in zip(sizes, schemas[1:], strict=True)
            )
            widened = (
                pyarrow.concat_tables([whole, t], promote_options="permissive") for t in tables
            )
            write_batches(file, widened if sizes else [whole])
    except (pyarrow.ArrowException, OverflowError, UnicodeError) as error:
        raise InputError(
            f"A column holds values that fit no one Parquet type ({first_line(error)}). Write a "
            ".jsonl file instead."
        ) from error
