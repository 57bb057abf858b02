"""Grouping texts of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np


def batch_sizes(
    sorted_lengths: Sequence[int] | np.ndarray, max_texts: int, max_words: int
) -> Iterator[int]:
    """Cut ascending lengths into runs within both limits. A text that is too long goes alone."""
    start, counts = 0, np.arange(1, min(max_texts, len(sorted_lengths)) + 1)
    while len(ahead := sorted_lengths[start : start + max_texts]):
        yield (size := max(int(np.count_nonzero(counts[: len(ahead)] * ahead <= max_words)), 1))
        start += size


def batches_by_length(
    lengths: Sequence[int] | np.ndarray, max_texts: int, max_words: int
) -> list[np.ndarray]:
    """The indices of each batch, from the shortest texts to the longest."""
    order = np.argsort(lengths, kind="stable")
    ends = accumulate(batch_sizes(np.asarray(lengths)[order], max_texts, max_words), initial=0)
    return [order[start:end] for start, end in pairwise(ends)]


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, one after another."""
    return (starts - (lengths.cumsum() - lengths)).repeat(lengths) + np.arange(lengths.sum())
