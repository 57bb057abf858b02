"""The package's own models, as contenders."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_rnn.classifier import Classifier
from hf_rnn.loading import load_tagger
from hf_rnn.predictors.locating import STARTERS

from .contenders import Contender

if TYPE_CHECKING:
    from .cases import Case


class Default(Contender):
    def __init__(self, folder: Path, threads: int) -> None:
        self._classifier = Classifier.named(folder)

    @classmethod
    def prepare(cls, case: "Case") -> Path:
        return case.default_model()

    def predict(self, texts: Sequence[str]) -> list[str | None]:
        if len(texts) == 1:
            return [self._classifier.predict(texts)[0].label]
        return self._classifier.predict_batch(texts)["label"].tolist()


class Portable(Default):
    """As a NumPy export runs it."""

    def __init__(self, folder: Path, threads: int) -> None:
        os.environ["HF_RNN_KERNEL"] = "NumPy"
        super().__init__(folder, threads)
        del os.environ["HF_RNN_KERNEL"]


class Starter(Default):
    is_trained = False

    @classmethod
    def prepare(cls, case: "Case") -> Path:
        return STARTERS / "sentiment"


class IRAMStarter(Default):
    is_trained, timed_words = False, 15_000

    @classmethod
    def prepare(cls, case: "Case") -> Path:
        return STARTERS / "sentiment-iram"


class Senses(Contender):
    is_trained, timed_words = False, 5_000

    def __init__(self, folder: Path, threads: int) -> None:
        self._tagger = load_tagger(folder)

    @classmethod
    def prepare(cls, case: "Case") -> Path:
        return STARTERS / "senses"

    def predict(self, texts: Sequence[str]) -> list[Any]:
        return self._tagger.tag(texts)
