"""Grouping texts of like length, so that little of a batch is padding."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

CHUNK_CHARACTERS, CHUNK_TEXTS, _SMALLEST_CHUNK = 500_000, 16_384, 16_000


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


def chunks(texts: Sequence[str], threads: int) -> list[Sequence[str]]:
    """Cut texts into parts that are small enough for the cache, and enough for the threads.

    All but the last text of a part have at most `CHUNK_CHARACTERS` together.
    """
    if (total := sum(map(len, texts))) <= _SMALLEST_CHUNK and len(texts) <= CHUNK_TEXTS:
        return [texts]
    size = min(max(total // (2 * threads), _SMALLEST_CHUNK), CHUNK_CHARACTERS)
    lengths = np.fromiter(map(len, texts), int, len(texts)) + CHUNK_CHARACTERS // CHUNK_TEXTS + 1
    edges = np.flatnonzero(np.diff((lengths.cumsum() - lengths) // size)) + 1
    return [texts[start:end] for start, end in pairwise([0, *edges.tolist(), len(texts)])]
