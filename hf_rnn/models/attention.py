"""Attention over words (Tutek 2022, eqs. 3.1 and 5.3)."""

import torch
from torch import Tensor, nn


def masked_softmax(energies: Tensor, mask: Tensor) -> Tensor:
    """A distribution over the positions where `mask` is true; all zeros if there are none."""
    lowest = torch.finfo(energies.dtype).min
    return energies.masked_fill(~mask, lowest).softmax(-1) * mask


def length_scale(mask: Tensor) -> Tensor:
    """1 / √(words + 4), `(batch, 1)`. Under it, a sum over words has one size at any length."""
    return (mask.sum(-1, keepdim=True) + 4.0) ** -0.5


def softmax_pooling(energies: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Words compete for a total weight of 1 (eq. 3.1)."""
    return masked_softmax(energies, mask), torch.ones_like(energies.sum(-1, keepdim=True))


def gated_pooling(energies: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """A word's weight is σ(energy) / √(words + 4), whatever the other words get."""
    total = (energies.sigmoid() * mask).sum(-1, keepdim=True)
    attention = masked_softmax(nn.functional.logsigmoid(energies), mask)
    return attention, total * length_scale(mask).to(total.dtype)


# Each gives its weights as a distribution, `(batch, words)`, times a scale, `(batch, 1)`.
POOLINGS = {"softmax": softmax_pooling, "gates": gated_pooling}


def weighted_sum(weights: Tensor, states: Tensor) -> Tensor:
    """`(batch, positions)` and `(batch, positions, width)` to `(batch, width)`."""
    return (weights.unsqueeze(1) @ states).squeeze(1)


def additive_energy(width: int) -> nn.Sequential:
    """v · tanh(W h + b), with W down to half the width."""
    half = max(width // 2, 1)
    return nn.Sequential(nn.Linear(width, half), nn.Tanh(), nn.Linear(half, 1, bias=False))


class ScaledDot(nn.Linear):
    """v · h / √d, for one learned vector v."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1, bias=False)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input) / self.in_features**0.5


def dot_energy(width: int) -> nn.Sequential:
    return nn.Sequential(ScaledDot(width))


ENERGIES = {"additive": additive_energy, "dot": dot_energy}
