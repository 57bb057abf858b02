"""Words in context: SCWS (Huang et al. 2012) and WiC (Pilehvar and Camacho-Collados 2019)."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...files.grids import Row
from ...files.tables import read_table
from ..downloads import DATA_VARIABLE, download, local_copy

if TYPE_CHECKING:
    from datasets import DatasetDict


@dataclass
class PairSplits:
    """Each row has `text1`, and the `start1` and `end1` of a word in it; likewise for 2."""

    rows: dict[str, list[Row]]

    def to_datasets(self) -> "DatasetDict":
        from datasets import Dataset, DatasetDict

        return DatasetDict({split: Dataset.from_list(rows) for split, rows in self.rows.items()})


def scws() -> PairSplits:
    """All 2,003 pairs, with the mean `rating` of their similarity from 0 to 10."""
    rows = []
    for _, word1, _, word2, _, *rest in _fields(local_copy("scws/ratings.txt") or download("scws")):
        row: Row = {"word1": word1, "word2": word2, "rating": float(rest[2])}
        for side, marked in enumerate(rest[:2], start=1):
            before, _, tail = marked.partition("<b>")
            word, _, after = tail.partition("</b>")
            row |= _located(side, before.split(), word.strip(), after.split())
        rows.append(row)
    return PairSplits({"test": rows})


def wic() -> PairSplits:
    """`label` is 1 where the `word` has the same sense in both texts."""
    local = local_copy("wic")
    splits: dict[str, list[Row]] = {"train": [], "validation": []}
    for split, name in zip(splits, ("train", "dev"), strict=True):
        folder = local or download("wic") / name
        data, gold = (_fields(folder / f"{name}.{kind}.txt") for kind in ("data", "gold"))
        for (word, _, places, *texts), (answer,) in zip(data, gold, strict=True):
            row: Row = {"word": word, "label": int(answer == "T")}
            for side, (place, text) in enumerate(
                zip(map(int, places.split("-")), texts, strict=True), start=1
            ):
                tokens = text.split(" ")
                row |= _located(side, tokens[:place], tokens[place], tokens[place + 1 :])
            splits[split].append(row)
    return PairSplits(splits)


def coarse_wsd() -> list[Row]:
    """Uses of homonyms (Loureiro et al. 2021), each with its `sense` and `split`, if at hand."""
    root = os.environ.get(DATA_VARIABLE)
    if not root or not (path := Path(root, "coarse_wsd", "uses.csv")).exists():
        return []
    return [
        row | {"start": int(row["start"]), "end": int(row["start"]) + len(row["word"])}
        for row in read_table(path).rows
    ]


def _located(side: int, before: list[str], word: str, after: list[str]) -> Row:
    start = sum(len(token) + 1 for token in before)
    return {
        f"text{side}": " ".join([*before, word, *after]),
        f"start{side}": start,
        f"end{side}": start + len(word),
    }


def _fields(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8").split("\n") if line]
