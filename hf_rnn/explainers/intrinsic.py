"""Explanations that are read off the model's own forward pass."""

from torch import Tensor

from ..models.recursive_attention import roll_back
from .case import Attribution, Case


def contribution(case: Case) -> Attribution:
    return Attribution(case.of_target(case.output.contributions), case.of_target(case.output.base))


def attention(case: Case) -> Attribution:
    return Attribution(word_attention(case))


def word_attention(case: Case) -> Tensor:
    """One weight per word, `(batch, words)`."""
    weights = case.output.attentions[0]
    return roll_back(weights) if weights.dim() == 3 else weights
