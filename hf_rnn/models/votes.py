"""A linear model over words and short n-grams, whose output splits exactly over the words."""

import torch
from torch import Tensor, nn
from transformers import initialization

from hf_rnn.core.settings import NGRAM_KEY_BASE

from .attention import length_scale
from .recurrent import reading_steps


def ngram_keys(ids: Tensor, longest: int) -> Tensor:
    """The key of each n-gram that starts at each word, or 0 if it would run past the text's end.

    Args:
        ids: `(batch, words)`, padded on the right with 0.

    Returns:
        `(batch, words, longest)`.
    """
    keys, last = [ids], ids
    for _ in range(longest - 1):
        last = torch.cat([last[:, 1:], torch.zeros_like(last[:, :1])], dim=1)
        keys.append((keys[-1] * NGRAM_KEY_BASE + last) * (last != 0))
    return torch.stack(keys, dim=-1)


def occurrences(values: Tensor) -> Tensor:
    """How often each value occurs in its row, `(batch, values)`."""
    ordered, order = values.sort(dim=1)
    is_new = ordered != torch.cat([ordered[:, :1], ordered[:, :-1]], dim=1)
    groups = is_new.long().cumsum(1)
    sizes = torch.zeros_like(groups).scatter_add(1, groups, torch.ones_like(groups))
    return torch.zeros_like(groups).scatter(1, order, sizes.gather(1, groups))


class Votes(nn.Module):
    """Each listed n-gram g has a vote v_g for each label. In a text of n words it adds

        v_g · √(count_g) / √(n + 4)

    to the logits, in equal shares for each of its occurrences and for each of their words.

    Attributes:
        keys: The n-grams' keys in ascending order, `(rows,)`. The first is 0, for no n-gram.
        weight: Their votes, `(rows, labels)`. The first row stays zero.
    """

    keys: Tensor

    def __init__(self, rows: int, labels: int, longest: int) -> None:
        super().__init__()
        self.longest = longest
        self.register_buffer("keys", torch.zeros(rows, dtype=torch.long))
        self.weight = nn.Parameter(torch.zeros(rows, labels))

    def reset_parameters(self) -> None:
        initialization.zeros_(self.keys)
        initialization.zeros_(self.weight)

    def rows_of(self, keys: Tensor) -> Tensor:
        """The row of each key; 0 if it is not listed."""
        rows = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        return rows * (self.keys[rows] == keys)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        """`(batch, words)` to each word's part of the logits, `(batch, words, labels)`."""
        # A masked word is a deleted one, so its neighbours form an n-gram.
        places = reading_steps(mask, reverse=False)
        joined = torch.zeros_like(places).scatter(1, places, ids.long() * mask)
        rows = self.rows_of(ngram_keys(joined, self.longest))
        shares = occurrences(rows.flatten(1)).view_as(rows).to(self.weight.dtype) ** -0.5
        # A word's own vote, and its share of the n-grams that start at it and just before it.
        total = pending = self.weight.new_zeros(1, 1, 1)
        for size in range(self.longest, 0, -1):
            votes = nn.functional.embedding(rows[..., size - 1], self.weight, padding_idx=0)
            pending = pending + votes * (shares[..., size - 1, None] / size)
            total = pending + _one_word_later(total)
        per_word = total.gather(1, places.unsqueeze(-1).expand_as(total))
        return per_word * length_scale(mask).to(per_word.dtype).unsqueeze(-1)


def _one_word_later(values: Tensor) -> Tensor:
    return torch.cat([torch.zeros_like(values[:, :1]), values[:, :-1]], dim=1)


def corrected_ids(input_ids: Tensor, stand_in_ids: Tensor | None) -> Tensor:
    """The tokenizer's `vote_ids`: an unknown word with just one stand-in is a misspelling of it."""
    if stand_in_ids is None or not stand_in_ids.numel():
        return input_ids
    is_correction = (stand_in_ids[..., 0] != 0) & (stand_in_ids[..., 1] == 0)
    return torch.where(is_correction, stand_in_ids[..., 0], input_ids)
