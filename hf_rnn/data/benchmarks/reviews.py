"""Film reviews: IMDb (Maas et al. 2011), and reviews with rationales (Zaidan et al. 2007)."""

from pathlib import Path

from ...files.tables import read_table
from ...tasks.examples import Example
from ..downloads import download, local_copy
from .splits import (
    SENTIMENTS,
    Splits,
    parquet_rows,
    stratified_split,
    train_and_test,
    with_validation,
)


def imdb() -> Splits:
    return Splits(SENTIMENTS, train_and_test("imdb/{}.parquet", "stanfordnlp/imdb", SENTIMENTS))


def imdb_short() -> Splits:
    """Table 3.1's subset: under 400 words, a fifth of training for validation, a fifth of test."""
    short = {
        split: [example for example in examples if len(example.text.split()) < 400]
        for split, examples in imdb().examples.items()
    }
    short["test"] = stratified_split(short["test"], 0.2, seed=0)[1]
    return with_validation(SENTIMENTS, short, 0.2)


def movie_rationales() -> Splits:
    """ERASER's training and validation reviews."""
    if folder := local_copy("movie_rationales"):
        train, validation = (
            _from_parquet(folder / f"{split}.parquet") for split in ("train", "dev")
        )
    else:
        folder = download("movie_rationales") / "movies"
        train, validation = (_from_eraser(folder, split) for split in ("train", "val"))
    return Splits(SENTIMENTS, {"train": train, "validation": validation})


def _from_parquet(path: Path) -> list[Example]:
    rows = parquet_rows(path)
    return [Example(row["text"], SENTIMENTS[row["label"]], row["rationale_spans"]) for row in rows]


def _from_eraser(folder: Path, split: str) -> list[Example]:
    return [
        Example(
            " ".join((folder / "docs" / row["annotation_id"]).read_text("utf-8").split()),
            SENTIMENTS[row["classification"] == "POS"],
            sorted(
                [mark["start_token"], mark["end_token"]]
                for group in row["evidences"]
                for mark in group
            ),
        )
        for row in read_table(folder / f"{split}.jsonl").rows
    ]
