"""Attention over words (Tutek 2022, eqs. 3.1 and 5.3)."""

import torch
from torch import Tensor, nn


def masked_softmax(energies: Tensor, mask: Tensor) -> Tensor:
    """A distribution over the positions where `mask` is true; all zeros if there are none."""
    lowest = torch.finfo(energies.dtype).min
    return energies.masked_fill(~mask, lowest).softmax(-1) * mask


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
