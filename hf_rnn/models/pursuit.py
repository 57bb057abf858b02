"""Matching pursuit, orthogonal and plain, for many signals at once."""

import torch
from torch import Tensor
from torch.nn.functional import embedding, embedding_bag, normalize

# Keeps the solve stable when two chosen atoms are almost the same.
_RIDGE = 1e-4
_SIGNALS_AT_ONCE = 256  # Their matches then stay in the cache.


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
    directions = normalize(atoms, dim=-1)
    # With the atoms' own matches at hand, a step is a few look-ups and no product (Rubinstein et
    # al. 2008). Finding those costs as much as one step for as many signals as there are atoms.
    overlaps = (directions @ directions.T).float() if 3 * len(signals) > len(atoms) else None
    parts = [
        _pursue(part, directions, overlaps, count, signed)
        for part in signals.split(_SIGNALS_AT_ONCE)
    ]
    return torch.cat(parts)


def _pursue(
    signals: Tensor, directions: Tensor, overlaps: Tensor | None, count: int, signed: bool
) -> Tensor:
    first = (signals @ directions.T).float()
    chosen, match = signals.new_zeros(len(signals), 0, dtype=torch.long), first.clone()
    for step in range(count):
        if step:
            basis = directions[chosen]
            weights = least_squares(signals, basis)
            if overlaps is None:
                match = ((signals - (weights.unsqueeze(-1) * basis).sum(1)) @ directions.T).float()
            else:
                match = embedding_bag(chosen, overlaps, mode="sum", per_sample_weights=-weights)
                match += first
        match = (match.abs() if signed else match).scatter_(1, chosen, -torch.inf)
        chosen = torch.cat([chosen, _highest(match)], dim=1)
    return chosen


@torch.no_grad()
def plain_pursuit(signals: Tensor, atoms: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Atoms and their positive weights, both `(signals, count)`. No weight is fitted again once
    its atom is chosen (Mallat and Zhang 1993), so long codes stay cheap."""
    with torch.autocast(signals.device.type, enabled=False):
        lengths, directions = atoms.float().norm(dim=1), normalize(atoms.float())
        overlaps = directions @ directions.T if count * len(signals) > len(atoms) else None
        steps = []
        for part in signals.float().split(_SIGNALS_AT_ONCE):
            match, ids, weights = part @ directions.T, [], []
            for _ in range(count):
                best = _highest(match)
                weight, rows = match.gather(1, best).relu(), best[:, 0]
                shared = directions[rows] @ directions.T if overlaps is None else overlaps[rows]
                match.addcmul_(shared, weight, value=-1)
                ids.append(best)
                weights.append(weight / lengths[best])
            steps.append((torch.cat(ids, 1), torch.cat(weights, 1)))
    return torch.cat([each for each, _ in steps]), torch.cat([each for _, each in steps])


def _highest(values: Tensor) -> Tensor:
    """Each row's, `(rows, 1)`. On a CPU, NumPy's search is several times as fast as torch's."""
    if values.is_cpu:
        return torch.from_numpy(values.numpy().argmax(1, keepdims=True))
    return values.argmax(1, keepdim=True)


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
