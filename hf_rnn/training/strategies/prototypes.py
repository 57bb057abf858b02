"""A direction for each label, from its name, its few texts and any unlabelled ones."""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

# A name counts as so many rows, if the rows bear the names out.
_NAME_ROWS = 2.5
_NAME_SHARPNESS, _NAME_LOG_ODDS = 8.0, 1.0
# The rows' covariance is trusted as much as the identity from so many rows.
_COVARIANCE_ROWS = 700
# The unlabelled texts count as at most so many rows a label.
_UNLABELLED_ROWS, _ROUNDS, _SHARPNESS = 15, 3, 30.0


def prototypes(points: Tensor, members: Tensor, names: Tensor, unlabelled: Tensor) -> Tensor:
    """Shrunken linear discriminants, of a norm of about 1, `(labels, width)`.

    Unlabelled texts join the labels that they are nearest to, in a few rounds of
    expectation-maximisation (after Nigam et al. 2000).

    Args:
        points: The labelled texts' summaries, centred, `(texts, width)`; and so are `unlabelled`.
        members: How much each text counts for each label, `(texts, labels)`.
        names: The names' summaries, `(labels, width)`; zero for a name that says nothing.
    """
    points, unlabelled, names = normalize(points), normalize(unlabelled), _apart(names)
    has_rows = members.sum(0, keepdim=True).T > 0
    names = _NAME_ROWS * names * torch.where(has_rows, _trust(points, members, names), 1)
    found = _discriminants(points, members, names)
    for _ in range(_ROUNDS if len(unlabelled) else 0):
        shares = (_SHARPNESS * unlabelled @ found.T).softmax(1)
        shares *= min(_UNLABELLED_ROWS * len(names) / len(unlabelled), 1)
        found = _discriminants(torch.cat([points, unlabelled]), torch.cat([members, shares]), names)
    return found


def _apart(names: Tensor) -> Tensor:
    """What sets each name apart from the others, since all names differ from texts alike."""
    names, speaks = normalize(names), names.any(1, keepdim=True)
    if speaks.sum() < 2:
        return names
    return normalize((names - names.sum(0) / speaks.sum()) * speaks, eps=1e-3)


def _trust(points: Tensor, members: Tensor, names: Tensor) -> Tensor:
    """The probability that the names tell the rows' labels better than chance does."""
    logs = (_NAME_SHARPNESS * points @ names.T).log_softmax(1) + math.log(len(names))
    return torch.sigmoid(_NAME_LOG_ODDS + (logs * members).sum())


def _discriminants(points: Tensor, members: Tensor, names: Tensor) -> Tensor:
    sums, counts, weights = members.T @ points, members.sum(0), members.sum(1, keepdim=True)
    means = sums / counts.clamp(min=1e-9).unsqueeze(1)
    residuals = (points - members @ means / weights.clamp(min=1e-9)) * weights.sqrt()
    freedom, width = (counts - 1).clamp(min=0).sum(), points.size(1)
    scatter = residuals.T @ residuals * (freedom * width / residuals.square().sum().clamp(min=1e-9))
    directions = normalize(sums + names)
    found = torch.linalg.solve(scatter + _COVARIANCE_ROWS * torch.eye(width), directions.T).T
    found = found / (found * directions).sum(1, keepdim=True).clamp(min=1e-20).sqrt()
    return found / found.norm(dim=1).mean().clamp(min=1e-20)
