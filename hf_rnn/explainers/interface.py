"""What an explainer is given. It returns an `Attribution`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..predictors.protocol import Predictor
from ..runtime.results import Attribution, Inspection
from ..runtime.texts import Forms

# Padded words in one pass through the model. This bounds every explainer's memory.
WORDS_PER_PASS = 8192


@dataclass(frozen=True)
class ExplainerInput:
    """Texts that a predictor has classified.

    Attributes:
        contrasts: The weight of each label's margin in what is explained, `(texts, labels)`.
    """

    predictor: Predictor
    texts: Sequence[Forms]
    inspection: Inspection
    contrasts: np.ndarray

    def margins(self, index: int, versions: Sequence[Forms]) -> np.ndarray:
        """What is explained of one text, for other versions of that text, `(versions,)`."""
        return (
            self.predictor.labels.margins(self.predictor.logits(versions)) @ self.contrasts[index]
        )


Explainer = Callable[[ExplainerInput], Attribution]
