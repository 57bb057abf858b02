"""The NumPy runtime as a predictor."""

from ..runtime.network import Network
from .protocol import Ability

_NEED_TORCH = (
    Ability.GRADIENTS,
    Ability.RELEVANCE_PROPAGATION,
    Ability.STATES,
    Ability.ATTENTION_OVERRIDE,
)


class RuntimePredictor(Network):
    name = "regularized-rnn"
    lacks = dict.fromkeys(_NEED_TORCH, "NumPy runs only its forward pass")
