"""Bags of words and bigrams: fastText, and TF-IDF with logistic regression."""

import multiprocessing
import pickle
import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .contenders import Contender

if TYPE_CHECKING:
    from .cases import Case

_WORD = re.compile(r"\w+|[^\w\s]")


def _spaced(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


class FastText(Contender):
    predict_words = 200_000

    def __init__(self, folder: Path, threads: int) -> None:
        import fasttext

        super().__init__(folder, threads)
        self._model = fasttext.load_model(str(folder / "model.bin"))

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        # On one thread, fastText initialises only a tenth of its vectors. The rest keep what the
        # memory held, which is sure to be zeros only in a new process.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(FastText._train, (case,))

    @staticmethod
    def _train(case: "Case") -> tuple[Path, float]:
        """The settings of Joulin et al. (2017), with the rate and epochs chosen on validation."""
        import random

        import fasttext

        folder = Path("runs", f"{case.name}-fasttext")
        folder.mkdir(parents=True, exist_ok=True)
        files = {"train": case.train, "valid": case.valid}
        for name, examples in files.items():
            shuffled = random.Random(0).sample(examples, len(examples))
            lines = (f"__label__{example.label} {_spaced(example.text)}\n" for example in shuffled)
            (folder / name).write_text("".join(lines), "utf-8")
        best, seconds = 0.0, 0.0
        for rate, epochs in ((0.1, 10), (0.5, 5), (0.5, 10)):
            started = time.perf_counter()
            model = fasttext.train_supervised(
                str(folder / "train"),
                lr=rate,
                epoch=epochs,
                dim=10,
                wordNgrams=2,
                thread=1,
                verbose=0,
            )
            took = time.perf_counter() - started
            if (accuracy := model.test(str(folder / "valid"))[1]) > best:
                best, seconds = accuracy, took
                model.save_model(str(folder / "model.bin"))
        for name in files:
            (folder / name).unlink()
        return folder, seconds

    def predict(self, texts: Sequence[str]) -> list[str]:
        labels, _ = self._model.predict(list(map(_spaced, texts)))
        return [label.removeprefix("__label__") for (label,) in labels]


class TfIdf(Contender):
    predict_words = 200_000

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._model = pickle.loads((folder / "model.pickle").read_bytes())

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        from . import tfidf
        from .cases import columns

        settings = tfidf.best_settings(columns(case.train), columns(case.valid))
        started = time.perf_counter()
        model = tfidf.pipeline(*settings).fit(*columns(case.labelled))
        seconds = time.perf_counter() - started
        folder = Path("runs", f"{case.name}-tfidf")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.pickle").write_bytes(pickle.dumps(model))
        return folder, seconds

    def predict(self, texts: Sequence[str]) -> list[str]:
        return self._model.predict(texts).tolist()
