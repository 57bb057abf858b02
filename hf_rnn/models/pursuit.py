"""Orthogonal matching pursuit, for many signals at once."""

import torch
from torch import Tensor
from torch.nn.functional import embedding, normalize

# Keeps the solve stable when two chosen atoms are almost the same.
_RIDGE = 1e-4


@torch.no_grad()
def choose_atoms(signals: Tensor, atoms: Tensor, count: int, signed: bool) -> Tensor:
    """Add atoms one at a time, each the closest to what those before it leave unexplained.

    Args:
        signals: `(signals, width)`.
        atoms: `(atoms, width)`.
        signed: Whether an atom may be chosen for pointing the opposite way.

    Returns:
        The chosen atoms' indices, `(signals, count)`.
    """
    directions, residual = normalize(atoms, dim=-1), signals
    chosen = signals.new_zeros(len(signals), 0, dtype=torch.long)
    for step in range(count):
        if step:
            basis = directions[chosen]
            residual = signals - (least_squares(signals, basis).unsqueeze(-1) * basis).sum(1)
        match = (residual @ directions.T).float()
        match = (match.abs() if signed else match).scatter_(1, chosen, -torch.inf)
        chosen = torch.cat([chosen, match.max(1, keepdim=True).indices], dim=1)
    return chosen


def least_squares(signals: Tensor, basis: Tensor) -> Tensor:
    """The weights, `(signals, count)`, that best fit each `(count, width)` basis to its signal."""
    with torch.autocast(signals.device.type, enabled=False):
        basis = basis.float()
        gram = basis @ basis.mT
        ridge = _RIDGE * torch.diag_embed(gram.diagonal(dim1=1, dim2=2).detach() + 1e-12)
        return torch.linalg.solve(gram + ridge, (basis * signals.float().unsqueeze(1)).sum(-1))


def mix_of(atoms: Tensor, ids: Tensor, weights: Tensor) -> Tensor:
    """Σ_i weight_i · atom_i, `(signals, width)`."""
    return (weights.unsqueeze(-1) * embedding(ids, atoms)).sum(-2)
