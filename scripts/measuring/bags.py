"""Bags of words and n-grams as contenders. Their settings are chosen on validation data."""

import pickle
import random
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .contenders import Contender

if TYPE_CHECKING:
    from .cases import Case

_WORD = re.compile(r"\w+|[^\w\s]")


def _spaced(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


class FastText(Contender):
    def __init__(self, folder: Path, threads: int) -> None:
        import fasttext

        self._model = fasttext.load_model(str(folder / "model.bin"))

    @classmethod
    def train(cls, case: "Case", folder: Path) -> None:
        import fasttext

        files = {"train": case.train, "valid": case.valid, "labelled": case.labelled}
        for name, examples in files.items():
            shuffled = random.Random(0).sample(examples, len(examples))
            lines = (f"__label__{example.label} {_spaced(example.text)}\n" for example in shuffled)
            (folder / name).write_text("".join(lines), "utf-8")

        def fitted(name: str, settings: dict[str, float]) -> Any:
            # With fewer threads, fastText leaves part of its vectors uninitialised.
            shared = {"dim": 50, "bucket": 200_000, "thread": 12, "verbose": 0}
            return fasttext.train_supervised(str(folder / name), **shared | settings)

        grid = [{"lr": 0.5, "epoch": e, "wordNgrams": n} for e in (10, 30, 100) for n in (1, 2)]
        best = max(grid, key=lambda each: fitted("train", each).test(str(folder / "valid"))[1])
        fitted("labelled", best).save_model(str(folder / "model.bin"))
        for name in files:
            (folder / name).unlink()

    def predict(self, texts: Sequence[str]) -> list[str]:
        labels, _ = self._model.predict(list(map(_spaced, texts)))
        return [label.removeprefix("__label__") for (label,) in labels]


class Words(Contender):
    """TF-IDF over words and bigrams, with logistic regression."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._model = pickle.loads((folder / "model.pickle").read_bytes())

    @classmethod
    def train(cls, case: "Case", folder: Path) -> None:
        (folder / "model.pickle").write_bytes(pickle.dumps(cls.fitted(case)))

    @staticmethod
    def fitted(case: "Case") -> Any:
        from . import tfidf
        from .cases import columns

        settings = tfidf.best_settings(columns(case.train), columns(case.valid))
        return tfidf.pipeline(*settings).fit(*columns(case.labelled))

    def predict(self, texts: Sequence[str]) -> list[str]:
        return self._model.predict(texts).tolist()


class WordsAndCharacters(Words):
    """The TF-IDF of the accuracy table."""

    @staticmethod
    def fitted(case: "Case") -> Any:
        from .peers import tfidf_pipeline

        return tfidf_pipeline(case)
