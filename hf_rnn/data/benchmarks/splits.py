"""The form in which benchmarks are put together."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...files.grids import Row
from ...files.text import naming_faults
from ...tasks.examples import Example
from ..downloads import hub_dataset, local_copy

if TYPE_CHECKING:
    from datasets import DatasetDict

SENTIMENTS = ("negative", "positive")


@dataclass
class Splits:
    labels: Sequence[str]
    examples: dict[str, list[Example]]

    def to_datasets(self) -> "DatasetDict":
        from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value

        ids = {label: index for index, label in enumerate(self.labels)}
        features = Features(text=Value("string"), label=ClassLabel(names=list(self.labels)))
        if self.examples["train"][0].rationale is not None:
            features["rationale_spans"] = List(List(Value("int32")))
        splits = DatasetDict()
        for split, examples in self.examples.items():
            columns = {
                "text": [example.text for example in examples],
                "label": [ids[example.labels[0]] for example in examples],
                "rationale_spans": [example.rationale for example in examples],
            }
            splits[split] = Dataset.from_dict({key: columns[key] for key in features}, features)
        return splits


def train_and_test(
    local: str, repo_id: str, labels: Sequence[str] | None = None
) -> dict[str, list[Example]]:
    """The two splits of a Parquet pair under `HF_RNN_DATA`, or of the Hub dataset that matches it.

    Args:
        local: The pair's path, with `{}` for the split.
        labels: The names of the numbers in `label`. Without them, names are in `label_text`.
    """
    paths = {split: local_copy(local.format(split)) for split in ("train", "test")}
    remote = hub_dataset(repo_id) if None in paths.values() else {}
    return {
        split: [
            Example(row["text"], labels[row["label"]] if labels else row["label_text"])
            for row in (parquet_rows(path) if path else remote[split])
        ]
        for split, path in paths.items()
    }


def parquet_rows(path: Path) -> list[Row]:
    """With labels as the numbers that are stored, whatever names the file has for them."""
    import pyarrow
    import pyarrow.parquet

    with naming_faults(path, pyarrow.ArrowException):
        return pyarrow.parquet.read_table(path).to_pylist()


def with_validation(
    labels: Sequence[str], examples: dict[str, list[Example]], share: float
) -> Splits:
    """Carve a fixed validation split out of the training split."""
    train, validation = stratified_split(examples["train"], share, seed=0)
    return Splits(labels, {"train": train, "validation": validation, "test": examples["test"]})


def stratified_split(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Hold out `share` of each label, and at least one text. Copies of a text stay together.

    The benchmarks' splits are defined by this, so it must not change.
    """
    texts_by_label: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        texts_by_label[example.labels[0]][example.text] = None
    generator, held_out = random.Random(seed), set()
    for _, texts in sorted(texts_by_label.items()):
        count = min(max(round(share * len(texts)), 1), len(texts) - 1)
        held_out.update(generator.sample(list(texts), count))
    kept = [example for example in examples if example.text not in held_out]
    return kept, [example for example in examples if example.text in held_out]
