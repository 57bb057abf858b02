"""What the benchmark asks of a model, and the list of models."""

import importlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .cases import Case

# Each is imported only when it is used, so that its start-up time and memory are its own.
CONTENDERS = {
    "hf_rnn": "ours.Default",
    "hf_rnn, ONNX": "ours.Exported",
    "sentiment": "ours.Starter",
    "DistilBERT": "distilbert.DistilBERT",
    "DistilBERT, int8 ONNX": "distilbert.Quantized",
    "packed LSTM": "packed_lstm.RandomBatches",
    "packed LSTM, grouped": "packed_lstm.GroupedBatches",
    "fastText": "bags.FastText",
    "TF-IDF": "bags.TfIdf",
}
# These are timed in a run of their own, beside DistilBERT.
OTHER_STARTERS = {"sentiment-iram": "ours.IRAMStarter", "senses": "ours.Senses"}

# Each text's words, and a score for each.
Scored = list[tuple[list[str], list[float]]]


class Contender:
    """A model, loaded from the folder that `prepare` returned. What it cannot do is None.

    Attributes:
        explain: Texts to explanations, in whatever form the model gives them.
        train: Trains on a sample drawn with a seed, and returns how many words it read.
        predict_words: About how many words to time `predict` on; 0 for none.
        explain_words: The same for `explain`.
    """

    explain: Callable[[Sequence[str]], Any] | None = None
    train: Callable[["Case", int], int] | None = None
    classifies = True
    predict_words = explain_words = 100_000

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder = folder

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        """Train or fetch the model. Returns its folder, and the seconds that training took."""
        raise NotImplementedError

    def predict(self, texts: Sequence[str]) -> Sequence[Any]:
        """Each text's label."""
        raise NotImplementedError

    def scored(self, texts: Sequence[str]) -> Scored:
        """What `explain` gives, as plain lists."""
        raise NotImplementedError

    def probabilities(self, texts: list[list[str]]) -> Any:
        """`(texts, labels)` for lists of words, as the deletion test needs."""
        raise NotImplementedError


def contender_class(name: str) -> type[Contender]:
    module, _, attribute = (CONTENDERS | OTHER_STARTERS)[name].partition(".")
    return getattr(importlib.import_module(f".{module}", __package__), attribute)


def onnx_session(folder: Path, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(folder / "model.onnx", options)
