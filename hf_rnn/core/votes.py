"""The NumPy counterpart of `models/votes.py`, over texts that stand one after another."""

from collections.abc import Iterator

import numpy as np

from .settings import NGRAM_KEY_BASE


def ngram_keys(ids: np.ndarray, owners: np.ndarray, longest: int) -> Iterator[np.ndarray]:
    """For each size from 1, the key of the n-gram that starts at each word, or 0 if it would run
    past the end of its text. Each array is one shorter than the last.

    Args:
        owners: The index of each word's text, `(words,)`.
    """
    keys = ids.astype(np.int64)
    yield keys
    for shift in range(1, longest):
        keys = (keys[:-1] * NGRAM_KEY_BASE + ids[shift:]) * (owners[shift:] == owners[:-shift])
        yield keys


class Votes:
    def __init__(self, keys: np.ndarray, weight: np.ndarray, longest: int) -> None:
        self._keys, self._weight, self._longest = keys, weight.astype(np.float32), longest

    def per_word(self, ids: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """Each word's part of its text's logits, before the scale for length, `(words, labels)`."""
        total = np.zeros((len(ids), self._weight.shape[1]), np.float32)
        for size, keys in enumerate(ngram_keys(ids, owners, self._longest), start=1):
            rows = self._keys.searchsorted(keys)
            rows *= self._keys.take(rows, mode="clip") == keys
            uses = owners[: len(rows)] * len(self._keys) + rows
            shares = 1 / (size * np.sqrt(_occurrences(uses), dtype=np.float32))
            votes = self._weight.take(rows, 0) * shares[:, None]
            for offset in range(size):
                total[offset : offset + len(rows)] += votes
        return total


def _occurrences(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values)
