"""The data of each comparison, and the default recipe's model for it."""

import os
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas

import hf_rnn
from hf_rnn.data.benchmarks import BENCHMARKS
from hf_rnn.data.benchmarks.splits import stratified_split
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.tasks.examples import Example


@dataclass
class Case:
    """Without `own_validation`, `valid` is a tenth of each label of the training data."""

    name: str
    train: list[Example]
    valid: list[Example]
    test: list[Example]
    own_validation: bool

    @property
    def labelled(self) -> list[Example]:
        """All that a method may fit on, once its settings are chosen."""
        return self.train if self.own_validation else self.train + self.valid

    @property
    def is_short(self) -> bool:
        """Whether its texts are a sentence or two."""
        return sum(example.text.count(" ") for example in self.train) < 60 * len(self.train)

    def default_model(self, teacher: str | None = None) -> Path:
        """`runs/NAME`, trained with no other flags unless it is there already."""
        folder = Path("runs", f"{self.name}-distilled" if teacher else self.name)
        if not (folder / "config.json").exists():
            self.trained(out=folder, teacher=teacher, resume=True)
        return folder

    def trained(self, **options: Any) -> hf_rnn.Classifier:
        valid = pandas.DataFrame(self.valid) if self.own_validation else None
        several = isinstance(self.train[0].label, tuple)
        data = pandas.DataFrame(self.labelled)
        return hf_rnn.train(data, valid=valid, multi_label=several, **options)


def load_case(name: str) -> Case:
    """A benchmark, or a folder in `$HF_RNN_DATA/tasks`, whole or cut down.

    `NAME@N` has N training rows: a seeded sample of a benchmark, or the first rows of a task, whose
    file is shuffled. `NAME@N-each` has the first N of each label. `20ng-lopsided` is thinned.
    """
    data, _, size = name.removesuffix("-lopsided").partition("@")
    if data in BENCHMARKS:
        source = Source(data, Columns())
        train, valid, test = source.training(), source.validation(), source.held_out("test")
    else:
        folder, valid = Path(os.environ["HF_RNN_DATA"], "tasks", data), None
        train, test = (
            Source(folder / f"{part}.csv", Columns()).training() for part in ("train", "test")
        )
    if size.endswith("-each"):
        train = first_of_each_label(train, int(size.removesuffix("-each")))
    elif size:
        train = (
            random.Random(0).sample(train, int(size)) if data in BENCHMARKS else train[: int(size)]
        )
    if name.endswith("-lopsided"):
        train = thinned(train, 20)
    if size or valid is None:  # Someone with few labels has no more of them to validate on.
        return Case(name, *stratified_split(train, 0.1, 0), test, own_validation=False)
    return Case(name, train, valid, test, own_validation=True)


def first_of_each_label(examples: list[Example], count: int) -> list[Example]:
    seen, kept = Counter[str](), []
    for example in examples:
        seen[example.labels[0]] += 1
        if seen[example.labels[0]] <= count:
            kept.append(example)
    return kept


def thinned(examples: list[Example], ratio: float) -> list[Example]:
    """Class sizes that fall geometrically, from the largest class's to 1/`ratio` of it."""
    by_label = defaultdict(list)
    for example in examples:
        by_label[example.labels[0]].append(example)
    classes, generator = sorted(by_label.values(), key=len, reverse=True), random.Random(0)
    sizes = (len(classes[0]) / ratio ** (rank / (len(classes) - 1)) for rank in range(len(classes)))
    samples = (
        generator.sample(rows, round(size)) for rows, size in zip(classes, sizes, strict=True)
    )
    return [example for sample in samples for example in sample]


def columns(examples: list[Example]) -> tuple[list[str], list[str]]:
    return [example.text for example in examples], [example.labels[0] for example in examples]
