"""k-SVD (Aharon et al. 2006), as Arora et al. (2018) use it to find senses in word vectors."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...models.pursuit import choose_atoms, least_squares, mix_of


def sparse_codes(signals: Tensor, atoms: Tensor, count: int, signed: bool) -> tuple[Tensor, Tensor]:
    """Each signal's atoms and their weights, both `(signals, count)`."""
    ids = choose_atoms(signals, atoms, count, signed)
    return ids, least_squares(signals, atoms[ids])


@torch.no_grad()
def ksvd(signals: Tensor, atom_count: int, count: int, iterations: int, signed: bool) -> Tensor:
    """Unit atoms, `(atom_count, width)`, such that each signal is near a mix of `count` of them.

    Each iteration codes all signals, then refits one atom at a time to what its users leave
    unexplained without it. One power step stands in for the SVD (Rubinstein et al. 2008).
    """
    atoms = signals[torch.randperm(len(signals))[:atom_count]]
    atoms = normalize(
        torch.cat([atoms, torch.randn(atom_count - len(atoms), signals.size(1))]), dim=1
    )
    for iteration in range(iterations):
        ids, weights = sparse_codes(signals, atoms, count, signed)
        residual = signals - mix_of(atoms, ids, weights)
        uses = torch.bincount(ids.flatten(), minlength=atom_count)
        for atom, slots in enumerate(ids.flatten().argsort().split(uses.tolist())):
            users, weight = slots // count, weights.flatten()[slots]
            if weight.any():
                error = residual[users] + torch.outer(weight, atoms[atom])
                atoms[atom] = normalize(weight @ error, dim=0)
                residual[users] = error - torch.outer(error @ atoms[atom], atoms[atom])
        if iteration < iterations - 1:
            _revive(atoms, uses, signals, residual)
    return atoms


def _revive(atoms: Tensor, uses: Tensor, signals: Tensor, residual: Tensor) -> None:
    """Move atoms that are hardly used, or that repeat another, to the worst-coded signals."""
    repeats = (atoms @ atoms.T).abs().tril(-1).amax(1) > 0.95
    idle = (repeats | (uses < uses.float().mean() / 5)).nonzero().flatten()[: len(signals)]
    atoms[idle] = normalize(signals[residual.norm(dim=1).topk(len(idle)).indices], dim=1)
