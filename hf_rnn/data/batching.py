"""Grouping texts of like length, so that little work is spent on padding."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

# One text's model inputs, each with a row per word.
WordInputs = dict[str, np.ndarray]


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
    """Indices of each batch, from the shortest texts to the longest."""
    order = np.argsort(lengths, kind="stable")
    ends = np.cumsum(list(batch_sizes(sorted(lengths), max_texts, max_words)), dtype=int)
    return np.split(order, ends)[:-1]


def pad(texts: Sequence[WordInputs]) -> dict[str, torch.Tensor]:
    """Right-padded tensors and their `attention_mask`. The padding of every input is 0."""
    lengths = np.array([len(text["input_ids"]) for text in texts])
    mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    batch = {"attention_mask": torch.from_numpy(mask)}
    for key, first in texts[0].items():
        padded = np.zeros(mask.shape + first.shape[1:], dtype=np.int64)
        padded[mask] = np.concatenate([text[key] for text in texts])
        batch[key] = torch.from_numpy(padded)
    return batch
