"""Explanations that are read off the model's own forward pass."""

from torch import Tensor

from .case import Attribution, Case


def contribution(case: Case) -> Attribution:
    return Attribution(case.of_target(case.output.contributions), case.of_target(case.output.base))


def attention(case: Case) -> Attribution:
    return Attribution(word_attention(case))


def word_attention(case: Case) -> Tensor:
    """One weight per word, `(batch, words)`."""
    weights = case.output.attentions[0]
    return roll_back(weights) if weights.dim() == 3 else weights


def roll_back(attention: Tensor) -> Tensor:
    """How much of IRAM's last summary comes from each word, directly or through other summaries.

        r_t = a_t[words] + Σ_{u<t} a_t[summary u] · r_u

    Args:
        attention: `(batch, steps, words + steps - 1)`.

    Returns:
        r for the last step, `(batch, words)`. It sums to 1.
    """
    words = attention.size(2) - attention.size(1) + 1
    rolled: list[Tensor] = []
    for row in attention.unbind(1):
        through = (row[:, words + step, None] * earlier for step, earlier in enumerate(rolled))
        rolled.append(sum(through, row[:, :words]))
    return rolled[-1]
