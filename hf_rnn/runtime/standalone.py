"""The classifier that a NumPy export's `load` returns."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..results.explanation import Explanation, Prediction
from .checkpoint import Checkpoint
from .labels import Question
from .network import Network
from .results import to_explanations, to_predictions, with_every_label
from .texts import SplitText, split_texts


class Classifier:
    """Every method takes one text or many, and returns one result per text, in order."""

    def __init__(self, folder: Path) -> None:
        checkpoint = Checkpoint.read(folder)
        self._network = Network(checkpoint, checkpoint.reader())

    def predict(
        self, texts: str | Iterable[str], *, min_score: float | None = None
    ) -> list[Prediction]:
        """The labels of each text, but none below `min_score`, and every label's probability."""
        split = split_texts(self._network.reader, texts)
        logits = self._network.logits([text.forms for text in split])
        return to_predictions(self._network.labels, split, logits, min_score)

    def explain(
        self, texts: str | Iterable[str], *, target: str | None = None, against: str | None = None
    ) -> list[Explanation]:
        """Predict, and split a label's margin exactly over the words.

        Args:
            target: The label to explain. By default, the predicted one.
            against: A rival label, or `runner-up`. By default, all the other labels.
        """
        labels, split = self._network.labels, split_texts(self._network.reader, texts)
        return with_every_label(self._explained, labels, split, Question(labels, target, against))

    def _explained(self, texts: Sequence[SplitText], question: Question) -> list[Explanation]:
        labels, found = (
            self._network.labels,
            self._network.inspect([t.forms for t in texts], question),
        )
        assert found.contributions is not None
        return to_explanations(labels, texts, question, found, "contribution", found.contributions)
