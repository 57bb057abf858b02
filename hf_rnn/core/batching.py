"""Grouping texts of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence

import numpy as np


def batch_sizes(sorted_lengths: Sequence[int], max_texts: int, max_words: int) -> Iterator[int]:
    """Cut ascending lengths into runs within both limits. A text that is too long goes alone."""
    size = 0
    for length in sorted_lengths:
        if size and (size == max_texts or (size + 1) * length > max_words):
            yield size
            size = 0
        size += 1
    if size:
        yield size


def batches_by_length(lengths: Sequence[int], max_texts: int, max_words: int) -> list[np.ndarray]:
    """The indices of each batch, from the shortest texts to the longest."""
    order = np.argsort(lengths, kind="stable")
    ends = np.cumsum(list(batch_sizes(sorted(lengths), max_texts, max_words)), dtype=int)
    return np.split(order, ends)[:-1]


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`range(start, start + length)` for each pair, one after another."""
    return (starts - (lengths.cumsum() - lengths)).repeat(lengths) + np.arange(lengths.sum())
