"""The data of each comparison, and the default recipe's model for it."""

import random
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pandas

import hf_rnn
from hf_rnn.data.examples import Example, stratified_split
from hf_rnn.data.sources import Columns, Source


@dataclass
class Case:
    """Without `own_validation`, `valid` was cut from the training data as `train` cuts it."""

    name: str
    train: list[Example]
    valid: list[Example]
    test: list[Example]
    own_validation: bool

    @property
    def labelled(self) -> list[Example]:
        """All that a method may fit on, once its settings are chosen."""
        return self.train if self.own_validation else self.train + self.valid

    def default_model(self) -> Path:
        """`runs/NAME`, trained with no flags unless it is there already."""
        folder = Path("runs", self.name)
        if not (folder / "config.json").exists():
            train, valid = (pandas.DataFrame(part) for part in (self.train, self.valid))
            hf_rnn.train(train, valid=valid, out=folder, resume=True)
        return folder


def load_case(name: str) -> Case:
    """A benchmark; `BENCHMARK@N`, a seeded sample of N training rows; or `20ng-lopsided`."""
    benchmark, _, size = name.removesuffix("-lopsided").partition("@")
    source = Source(benchmark, Columns())
    train, valid = source.training(), source.validation()
    if size:  # Someone with few labels has no more of them to validate on.
        train, valid = random.Random(0).sample(train, int(size)), None
    if name.endswith("-lopsided"):
        train = thinned(train, 20)
    parts = stratified_split(train, 0.1, 0) if valid is None else (train, valid)
    return Case(name, *parts, source.held_out("test"), own_validation=valid is not None)


def thinned(examples: list[Example], ratio: float) -> list[Example]:
    """Class sizes that fall geometrically, from the largest class's to 1/`ratio` of it."""
    by_label = defaultdict(list)
    for example in examples:
        by_label[example.label].append(example)
    classes, generator = sorted(by_label.values(), key=len, reverse=True), random.Random(0)
    sizes = (len(classes[0]) / ratio ** (rank / (len(classes) - 1)) for rank in range(len(classes)))
    samples = (
        generator.sample(rows, round(size)) for rows, size in zip(classes, sizes, strict=True)
    )
    return [example for sample in samples for example in sample]


def columns(examples: list[Example]) -> tuple[list[str], list[str]]:
    return [example.text for example in examples], [example.label for example in examples]
