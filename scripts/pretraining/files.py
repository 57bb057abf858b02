"""Reading the files in `$HF_RNN_DATA`."""

import gzip
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas

DATA = Path(os.environ.get("HF_RNN_DATA", "."))


def texts_in(name: str) -> list[str]:
    """A table's `text` column, or a text file's lines and fields."""
    path = DATA / name
    if path.suffix == ".parquet":
        return list(pandas.read_parquet(path)["text"])
    if path.suffix == ".csv":
        return list(pandas.read_csv(path, keep_default_na=False)["text"])
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return re.split(r"[\t\n]", file.read().strip())


def split_sentences(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from re.split(r"<br />|\n\n|(?<=[.!?])\s+", text)
