"""What a word's context does to its senses once they are chosen."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .pursuit import mix_of, plain_pursuit
from .selectors import Selection


def along(selection: Selection, senses: Tensor, vectors: Tensor) -> Tensor:
    """How far each word's vector reaches along each of its senses, `(words, k)`."""
    return (normalize(senses, dim=-1)[selection.ids] @ vectors.unsqueeze(-1)).squeeze(-1)


def reweighed(selection: Selection, senses: Tensor, gains: Tensor, sort: bool = True) -> Selection:
    """weight_i ∝ weight_i · exp(gain_i). `sort` puts the heaviest first."""
    _, ids, weights, penalties = selection
    weights = normalize(weights * gains.exp(), p=1, dim=-1)
    if sort:
        weights, order = weights.sort(dim=1, descending=True)
        ids = ids.gather(1, order)
    return Selection(mix_of(senses, ids, weights), ids, weights, penalties)


def detailed(own: Selection, senses: Tensor, states: Tensor, count: int) -> Selection:
    """A word's own senses, followed by `count` that make up what they miss of its state."""
    reach = (own.mix * states).sum(1, keepdim=True) / own.mix.square().sum(1, keepdim=True)
    reach = reach.clamp(min=1e-6)
    more_ids, more_weights = plain_pursuit(states - reach * own.mix, senses, count)
    ids = torch.cat([own.ids, more_ids], dim=1)
    weights = normalize(torch.cat([reach * own.weights, more_weights], dim=1), p=1).to(senses.dtype)
    return Selection(mix_of(senses, ids, weights), ids, weights, own.penalties)
