"""What the regularized RNN's encoder hands to its classifier."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor
from transformers.modeling_outputs import BaseModelOutputWithPooling


@dataclass
class Encoded(BaseModelOutputWithPooling):
    """The last three are given only to the classifier, which asks for them.

    Args:
        features: What is pooled of each word, `(batch, words, width)`.
        weights: Each word's weight in the summary, `(batch, words)`.
        anchors: Where tying holds the states: at the word vectors, and if a skip connection has
            added those after dropout, at what it added.
    """

    features: Tensor = None  # type: ignore[assignment]
    weights: Tensor = None  # type: ignore[assignment]
    anchors: Tensor = None  # type: ignore[assignment]

    def rows(self, chosen: slice) -> "Encoded":
        parts: dict[str, Any] = {
            name: tuple(each[chosen] for each in part) if isinstance(part, tuple) else part[chosen]
            for name, part in self.items()
        }
        return Encoded(**parts)
