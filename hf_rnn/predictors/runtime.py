"""The NumPy runtime as a predictor."""

from collections.abc import Iterable

from ..runtime.network import Network
from ..runtime.texts import SplitText, split_texts
from .protocol import WORD_BUDGET, Ability

_NEED_TORCH = (
    Ability.GRADIENTS,
    Ability.RELEVANCE_PROPAGATION,
    Ability.STATES,
    Ability.ATTENTION_OVERRIDE,
)


class RuntimePredictor(Network):
    name = "regularized-rnn"
    lacks = dict.fromkeys(_NEED_TORCH, "NumPy runs only its forward pass")
    preferred_methods, word_budget = ("shapley",), WORD_BUDGET

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        return split_texts(self.reader, texts)
