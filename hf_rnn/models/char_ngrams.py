"""Word vectors from spelling (Hashimoto et al. 2017), with hashing in place of a vocabulary."""

import torch
from torch import Tensor, nn

ORDERS = (2, 3, 4)

# Changing these constants would break every saved checkpoint. The base is a prime above every
# code point, and the modulus keeps each product inside 64 bits.
_BASE = 1_114_117
_MODULUS = 2_147_483_647


def ngram_ids(char_ids: Tensor, buckets: int) -> Tensor:
    """Hash every 2-, 3- and 4-gram of each word to a row from 1 to `buckets`.

    Args:
        char_ids: The tokenizer's spellings, `(..., characters)`, padded with 0.

    Returns:
        `(..., n-grams)`, with 0 where an n-gram would run past the word's end.
    """
    hashes, rows = char_ids, []
    for order in ORDERS:
        last = char_ids[..., order - 1 :]
        hashes = (hashes[..., :-1] * _BASE + last) % _MODULUS
        rows.append((hashes % buckets + 1) * (last != 0))
    return torch.cat(rows, dim=-1)


class CharNGrams(nn.Module):
    """The mean of a word's character n-gram vectors."""

    def __init__(self, buckets: int, width: int) -> None:
        super().__init__()
        self.buckets = buckets
        self.table = nn.EmbeddingBag(buckets + 1, width, mode="mean", padding_idx=0)

    def forward(self, char_ids: Tensor) -> Tensor:
        """`(batch, words, characters)` to `(batch, words, width)`; zero at padding."""
        rows = ngram_ids(char_ids.long(), self.buckets)
        means = self.table(rows.flatten(0, 1))
        return means.view(*rows.shape[:2], self.table.embedding_dim)
