"""IRAM's attention phase (Tutek 2022, section 5.1.2)."""

import torch
from torch import Tensor, nn

from .attention import masked_softmax, weighted_sum
from .highway import Highway


class RecursiveAttention(nn.Module):
    """T steps that share their weights, each attending over the words and all earlier summaries:

    a = softmax(q W M)      s = highway(Σ_i a_i M_i)      M ← [M; s]      q ← GRU(s, q)
    """

    def __init__(self, width: int, steps: int, scaled: bool = False) -> None:
        super().__init__()
        self.steps = steps
        self.scale = width**-0.5 if scaled else 1.0
        self.bilinear = nn.Linear(width, width, bias=False)
        self.highway = Highway(width)
        if steps > 1:  # An unused parameter would stop distributed training.
            self.controller = nn.GRUCell(width, width)

    def forward(self, memory: Tensor, mask: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """
        Args:
            memory: The words' states, `(batch, words, width)`.
            mask: True at real words, `(batch, words)`.
            query: The first query, `(batch, width)`.

        Returns:
            The last summary, `(batch, width)`, and the attention of every step,
            `(batch, steps, words + steps - 1)`: the words first, then the summaries.
        """
        rows = []
        for steps_left in reversed(range(self.steps)):
            energies = (self.bilinear(query).unsqueeze(1) @ memory.transpose(1, 2)).squeeze(1)
            attention = masked_softmax(energies * self.scale, mask)
            summary = self.highway(weighted_sum(attention, memory))
            rows.append(nn.functional.pad(attention, (0, steps_left)))
            if steps_left:
                memory = torch.cat([memory, summary.unsqueeze(1)], dim=1)
                mask = nn.functional.pad(mask, (0, 1), value=True)
                query = self.controller(summary, query)
        return summary, torch.stack(rows, dim=1)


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
