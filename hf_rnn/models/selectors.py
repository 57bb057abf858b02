"""Ways to choose a few senses for a word (Tutek 2022, section 4.1.2), behind one interface."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from .configuration_sense_autoencoder import SenseAutoencoderConfig
from .hard_kuma import log_probability_of_nonzero, sample
from .pursuit import choose_atoms, least_squares, mix_of


class Selection(NamedTuple):
    """
    Attributes:
        mix: The weighted mean of the chosen senses, `(words, width)` (eq. 4.13).
        ids: `(words, k)`.
        weights: `(words, k)`. They sum to 1, and an unused slot has 0.
        penalties: The selector's own weighted losses, by name.
    """

    mix: Tensor
    ids: Tensor
    weights: Tensor
    penalties: dict[str, Tensor]


def _mean(values: Tensor) -> Tensor:
    """Zero, not NaN, for a batch without words."""
    return values.sum() / max(values.numel(), 1)


def _energies(queries: Tensor, inventory: Tensor) -> Tensor:
    return (queries @ inventory.T).float() / inventory.size(1) ** 0.5


class Gumbel(nn.Module):
    """Each head draws one sense by the Gumbel-max trick (eq. 4.1), or takes the best in eval mode.

    The forward pass is one-hot. The gradient goes straight through to the softmax of eq. 4.4.

    From a uniform start, the first sense that leans towards the frequent words is the best for
    every word, so all queries turn to it. `standardize_energies` takes out what the queries share
    and the senses share, and the senses' lengths, so that no sense can win everywhere.
    """

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        self.heads = 1 if config.selector == "gumbel" else config.senses_per_word
        self.query = nn.Linear(config.embedding_size, self.heads * config.embedding_size)
        self.norm = None
        if config.standardize_energies:
            self.norm = nn.BatchNorm1d(self.query.out_features, affine=False)

    def forward(self, states: Tensor, inventory: Tensor) -> Selection:
        queries, keys = self.query(states), inventory
        if self.norm is not None:
            queries = self.norm.train(self.training and len(queries) > 1)(queries)
            keys = functional.normalize(keys - keys.mean(0)) * keys.size(1) ** 0.5
        energies = _energies(queries.unflatten(1, (self.heads, -1)), keys)
        if self.training:
            energies = energies - (-torch.rand_like(energies).clamp(min=1e-20).log()).log()
        ids = energies.max(-1).indices
        weights = torch.full_like(ids, 1 / self.heads, dtype=inventory.dtype)
        mix = mix_of(inventory, ids, weights)
        if self.training:
            soft = energies.softmax(-1).mean(1) @ inventory.detach()
            mix = mix + (soft - soft.detach())
        return Selection(mix, ids, weights, {})


class HardKuma(nn.Module):
    """One HardKuma gate per sense, with the expected number of open gates held at k.

    Eq. 4.9 gives k no gradient, so the constraint gets a Lagrange multiplier, as in Bastings et
    al. (2019), and a quadratic term that stops it swinging. In eval mode the likeliest gates
    open: as many as are expected to, from 1 to k.
    """

    multiplier: Tensor
    _MULTIPLIER_RATE = 0.01

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        self.k = config.senses_per_word
        self.query = nn.Linear(config.embedding_size, 2 * config.embedding_size)
        self.register_buffer("multiplier", torch.zeros(()))

    def reset_parameters(self) -> None:
        initialization.zeros_(self.multiplier)

    def shapes(self, states: Tensor, inventory: Tensor) -> tuple[Tensor, Tensor]:
        """a and b of every gate, `(words, senses)`. With no energy, k are expected to open."""
        first, second = _energies(self.query(states).unflatten(1, (2, -1)), inventory).unbind(1)
        one = torch.ones(())
        resting_b = (
            math.log(min(self.k / len(inventory), 0.99))
            / log_probability_of_nonzero(one / 2, one).item()
        )
        return first.clamp(-3, 3).exp() / 2, (-second).clamp(-6, 3).exp() * resting_b

    def forward(self, states: Tensor, inventory: Tensor) -> Selection:
        a, b = self.shapes(states, inventory)
        log_probabilities = log_probability_of_nonzero(a, b)
        expected = log_probabilities.exp().sum(1)
        if not self.training:
            best, ids = log_probabilities.topk(self.k)
            is_open = torch.arange(self.k, device=ids.device) < expected.round().clamp(
                min=1
            ).unsqueeze(1)
            weights = best.masked_fill(~is_open, -torch.inf).softmax(1).to(inventory.dtype)
            return Selection(mix_of(inventory, ids, weights), ids, weights, {})
        gates = sample(a, b)
        gates = gates / gates.sum(1, keepdim=True).clamp(min=0.1)
        excess = _mean(expected / self.k - 1)
        penalty = self.multiplier.clone() * excess + _mean(
            (expected / self.k).clamp(min=1e-6).log().square()
        )
        self.multiplier += self._MULTIPLIER_RATE * excess.detach().clamp(-1, 1)
        weights, ids = gates.detach().topk(self.k)
        return Selection(gates @ inventory, ids, weights, {"sparsity": penalty})


class VectorQuantiser(nn.Module):
    """The nearest sense (eq. 4.11), with a straight-through gradient and eq. 4.15 both ways.

    With `normalize_codes` (Yu et al. 2022), states take the senses' mean length, and the nearest
    sense is the one with the highest cosine.
    """

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        self.commitment_cost, self.normalizes = config.commitment_cost, config.normalize_codes

    def forward(self, states: Tensor, inventory: Tensor) -> Selection:
        if self.normalizes:
            length = inventory.detach().norm(dim=1).mean()
            states, inventory = (length * functional.normalize(x) for x in (states, inventory))
        with torch.no_grad():
            closeness = 2 * states @ inventory.T - inventory.square().sum(1)
            ids = closeness.max(1, keepdim=True).indices
        nearest = functional.embedding(ids[:, 0], inventory)
        penalties = {
            "codebook": _mean((nearest - states.detach()).square().sum(1)),
            "commitment": self.commitment_cost * _mean((states - nearest.detach()).square().sum(1)),
        }
        mix = nearest.detach() + (states - states.detach())
        return Selection(mix, ids, torch.ones_like(ids, dtype=inventory.dtype), penalties)


class Pursuit(nn.Module):
    """The k senses whose positive mix comes closest to the state, found greedily.

    The weights solve a least-squares problem, so gradients are exact: nothing is sampled and
    nothing passed straight through.
    """

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        self.k = config.senses_per_word

    def forward(self, states: Tensor, inventory: Tensor) -> Selection:
        ids = choose_atoms(states, inventory, self.k, signed=False)
        weights = least_squares(states, functional.embedding(ids, inventory)).relu()
        # A state that matches nothing still gets its closest sense.
        weights = weights + 1e-6 * (torch.arange(self.k, device=ids.device) == 0)
        weights, order = (
            (weights / weights.sum(1, keepdim=True)).to(inventory.dtype).sort(1, descending=True)
        )
        ids = ids.gather(1, order)
        return Selection(mix_of(inventory, ids, weights), ids, weights, {})


SELECTORS = {
    "gumbel": Gumbel,
    "mh-gumbel": Gumbel,
    "kuma": HardKuma,
    "vqvae": VectorQuantiser,
    "pursuit": Pursuit,
}
