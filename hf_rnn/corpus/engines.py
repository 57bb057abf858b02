"""`hf_rnn.BatchPredictor`: a model as the callable that a data engine maps over its batches."""

import functools
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..classifier import Classifier
from ..core.checksums import fingerprint
from ..core.errors import InputError
from ..core.threads import most_threads
from ..files.columns import TextColumn
from ..files.frames import column_names
from ..predictors.locating import locate
from .batches import with_added


class BatchPredictor:
    """For `datasets.map` with `batched=True`, Ray Data's `map_batches` and Spark's `mapInArrow`.

    It takes a dict of columns, a frame of pandas or Polars, or an Arrow table or batch, and returns
    the same kind with the columns of `Classifier.predict_batch` added. It pickles as the model's
    name and fingerprint. Each worker then loads the model once, and runs it on one thread.

    Args:
        model: A starter, a Hub id, or a folder that every worker can read.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        *,
        text_column: TextColumn = None,
        min_score: float | None = None,
        min_familiarity: float | None = None,
    ) -> None:
        if not isinstance(model, (str, os.PathLike)):
            raise InputError("Workers load the model themselves, so pass its folder or its name.")
        path = Path(model).expanduser()
        self._model = str(path.absolute()) if path.is_dir() else str(model)
        # `datasets` caches by the pickle, which must therefore change when the model does.
        self._fingerprint, self._is_in_worker = fingerprint(locate(self._model)), False
        self._text_column = text_column
        self._options = {"min_score": min_score, "min_familiarity": min_familiarity}
        _loaded(self._model, self._fingerprint).predict_batch(
            [], min_score=min_score, min_familiarity=min_familiarity
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_is_in_worker": True}

    def __call__(self, batch: Any) -> Any:
        """Given an iterator of batches, as Spark gives, it returns one."""
        if isinstance(batch, Iterator):
            return map(self, batch)
        if (
            isinstance(batch, str)
            or not (names := column_names(batch))
            or isinstance(batch[names[0]], str)
        ):
            raise InputError("Pass a batch of columns. With `datasets.map`, add batched=True.")
        options: dict[str, Any] = self._options | {"text_column": self._text_column}
        token = most_threads.set(1 if self._is_in_worker else most_threads.get())
        try:
            added = _loaded(self._model, self._fingerprint).predict_batch(batch, **options)
        finally:
            most_threads.reset(token)
        # `datasets` hands over a dict on an Arrow table, and only Arrow can type an empty column.
        return with_added(getattr(batch, "pa_table", batch), added)

    def output_schema(self, schema: Any) -> Any:
        """From the input's schema, Spark's or Arrow's, to the one that `mapInArrow` needs."""
        if hasattr(schema, "empty_table"):
            added = _loaded(self._model, self._fingerprint).predict_batch([])
            return with_added(schema.empty_table(), added).schema
        types = importlib.import_module("pyspark.sql.pandas.types")
        whole = types.from_arrow_schema(self.output_schema(types.to_arrow_schema(schema)))
        return type(schema)([*schema.fields, *whole.fields[len(schema.fields) :]])


@functools.lru_cache(4)
def _loaded(model: str, expected: str) -> Classifier:
    if fingerprint(locate(model)) != expected:
        raise InputError(f"{model} has changed since the BatchPredictor was made. Make a new one.")
    return Classifier.named(model)
