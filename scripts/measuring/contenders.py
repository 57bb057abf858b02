"""What the benchmark asks of a model, and the list of models."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .cases import Case

# Each is imported only when it is used, so that its start-up time and memory are its own.
CONTENDERS = {
    "hf_rnn": "ours.Default",
    "hf_rnn on NumPy": "ours.Portable",
    "TF-IDF, words": "bags.Words",
    "TF-IDF, words and characters": "bags.WordsAndCharacters",
    "fastText": "bags.FastText",
    "MiniLM in int8": "encoders.MiniLM",
    "DistilBERT": "encoders.DistilBERT",
}
OTHER_STARTERS = {
    "sentiment": "ours.Starter",
    "sentiment-iram": "ours.IRAMStarter",
    "senses": "ours.Senses",
}


class Contender:
    """One model, loaded from the folder that `prepare` returned, for every one of its figures.

    Attributes:
        is_trained: Whether it learns from each case's rows, and so has an accuracy.
        timed_words: The most words to time it on in one round.
    """

    is_trained, timed_words = True, 100_000

    def __init__(self, folder: Path, threads: int) -> None:
        raise NotImplementedError

    @classmethod
    def prepare(cls, case: "Case") -> Path:
        """Train or fetch the model, unless runs/ has it."""
        folder = Path("runs", "contenders", f"{case.name}-{cls.__name__}")
        if not folder.exists():
            (draft := folder.with_name("draft")).mkdir(parents=True, exist_ok=True)
            cls.train(case, draft)
            draft.rename(folder)
        return folder

    @classmethod
    def train(cls, case: "Case", folder: Path) -> None:
        raise NotImplementedError

    def predict(self, texts: Sequence[str]) -> Sequence[Any]:
        """Each text's label."""
        raise NotImplementedError


def contender_class(name: str) -> type[Contender]:
    module, _, attribute = (CONTENDERS | OTHER_STARTERS)[name].partition(".")
    return getattr(importlib.import_module(f".{module}", __package__), attribute)
