"""Adding columns of results to a batch of rows, of whichever library."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..core.texts import cells_of
from ..files.frames import as_arrow, column_names, is_arrow, is_pandas
from ..files.grids import Row
from ..reports.columns import free_names, with_columns

Added = Mapping[str, np.ndarray | Sequence[Any]]


def with_added(batch: Any, added: Added) -> Any:
    """A batch of the same kind. Where names would clash, the added ones start with `predicted_`."""
    names = free_names(tuple(column_names(batch)), tuple(added))
    if is_pandas(batch):
        frame = batch.assign(**dict(zip(names, added.values(), strict=True)))
        return frame.astype({names[0]: "string"}) if "label" in added else frame
    if (arrow := as_arrow(batch)) is None:
        return {**batch, **dict(zip(names, added.values(), strict=True))}
    import pyarrow

    columns = {
        name: pyarrow.array(values, _arrow_type(kind), from_pandas=True)
        for name, (kind, values) in zip(names, added.items(), strict=True)
    }
    if not is_arrow(batch):
        return batch.hstack(type(batch)(pyarrow.table(columns)))
    for name, column in columns.items():
        arrow = arrow.append_column(name, column)
    return arrow


def _arrow_type(name: str) -> Any:
    """A batch in which a column is empty must give it the type that the others do."""
    import pyarrow

    if name in ("score", "value", "familiarity") or name.startswith("score_"):
        return pyarrow.float64()
    kinds = {"truncated": pyarrow.bool_(), "labels": pyarrow.list_(pyarrow.string())}
    return kinds.get(name, pyarrow.string())


def rows_with_added(rows: Sequence[Row], added: Added) -> Iterator[Row]:
    """A number that is NaN becomes None."""
    columns = [
        cells_of(np.where(np.isnan(values), np.array(None), values))
        if isinstance(values, np.ndarray) and values.dtype.kind == "f"
        else cells_of(values)
        for values in added.values()
    ]
    for row, cells in zip(rows, zip(*columns, strict=True), strict=True):
        yield with_columns(row, dict(zip(added, cells, strict=True)))
