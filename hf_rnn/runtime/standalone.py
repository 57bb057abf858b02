"""The classifier that a NumPy export's `load` returns."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..models.checksums import check_seal
from ..results.explanation import Explanation, Prediction
from .checkpoint import Checkpoint
from .labels import Question
from .network import Network
from .results import to_explanations, to_predictions, with_every_label
from .shapley import shapley_attribution
from .texts import SplitText, split_texts


class Classifier:
    """Every method takes one text or many, and returns one result per text, in order."""

    def __init__(self, folder: Path) -> None:
        check_seal(folder)
        checkpoint = Checkpoint.read(folder)
        self._network = Network(checkpoint, checkpoint.reader)

    def predict(
        self, texts: str | Iterable[str], *, min_score: float | None = None
    ) -> list[Prediction]:
        """The labels of each text, but none below `min_score`, and every label's probability."""
        split = split_texts(self._network.reader, texts)
        logits = self._network.logits([text.forms for text in split])
        return to_predictions(self._network.labels, split, logits, min_score)

    def explain(
        self,
        texts: str | Iterable[str],
        *,
        method: str = "shapley",
        target: str | None = None,
        against: str | None = None,
    ) -> list[Explanation]:
        """Predict, and split a label's margin exactly over the words.

        Args:
            method: `shapley`, or `contribution`, which is as fast as a prediction but less true.
            target: The label to explain. By default, the predicted one.
            against: A rival label, or `runner-up`. By default, all the other labels.
        """
        if method not in ("shapley", "contribution"):
            raise InputError(f'An export has no method "{method}". Choose shapley or contribution.')
        labels, split = self._network.labels, split_texts(self._network.reader, texts)
        explain = partial(self._explained, method)
        return with_every_label(explain, labels, split, Question(labels, target, against))

    def _explained(
        self, method: str, texts: Sequence[SplitText], question: Question
    ) -> list[Explanation]:
        network, forms = self._network, [text.forms for text in texts]
        found = network.inspect(forms, question)
        attribution = found.contributions
        assert attribution is not None
        if method == "shapley":
            contrasts = question.comparison(found.logits).contrasts
            attribution = shapley_attribution(network.part_reader, forms, contrasts, attribution)
        return to_explanations(network.labels, texts, question, found, method, attribution)
