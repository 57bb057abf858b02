"""One training run of a grid."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measuring.cases import columns, load_case

import hf_rnn
from hf_rnn.classifier import Classifier
from hf_rnn.metrics.bootstrap import mean_estimate

VECTORS = "en_core_web_lg"
SEEDS = (0, 1, 2)
WIKI = Path(os.environ.get("HF_RNN_DATA", "."), "wiki")

# Each entry's name, and the function that trains what it needs and measures it.
Grid = dict[str, Callable[[], dict[str, Any]]]


@dataclass(frozen=True)
class Run:
    """
    Attributes:
        data: A benchmark, or `WIKI` for a sense model.
        start: The classifier or the sense model to start from, in place of word vectors.
    """

    name: str
    data: str | Path
    recipe: str
    settings: Mapping[str, Any]
    seed: int = 0
    start: "Run | str | None" = None
    vectors: str | None = VECTORS

    def folder(self) -> Path:
        """Where the model is, once it has been trained or an unfinished run completed."""
        out = Path("runs", "thesis", self.name)
        if not (out / "config.json").exists():
            below = self.start.folder() if isinstance(self.start, Run) else self.start
            train: Any = hf_rnn.train_senses if self.data == WIKI else hf_rnn.train
            train(
                self.data,
                out=out,
                recipe=self.recipe,
                set={"precision": "auto", "min_texts": 1, **self.settings},
                seed=self.seed,
                resume=True,
                **({"from_": below} if below else {"vectors": self.vectors}),
            )
        return out


def accuracy(run: Run) -> dict[str, Any]:
    texts, truth = columns(load_case(str(run.data)).test)
    answers = Classifier.named(run.folder()).predict(texts)
    right = [answer.label == label for answer, label in zip(answers, truth, strict=True)]
    return {"accuracy": mean_estimate(right)}
