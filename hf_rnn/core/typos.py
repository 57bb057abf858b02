"""Finding the entries that are one typo away from some words, for all of the words at once.

A string's hash is the sum of its code points, each times a random number for its place. So the
hashes of all of a word's respellings follow from a few running sums, and no string is built.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

LONGEST_WORD = 30
_WIDTH = LONGEST_WORD + 2  # A longer entry is cut to this, and so is still no respelling.
_FACTORS = np.frombuffer(hashlib.shake_128(b"hf_rnn").digest(8 * (_WIDTH + 1)), "<u8")
_ALPHABET_SIZE, _ALPHABET_ENTRIES = 50, 2_000
_FILTER_BITS = 20


class Typos:
    """A typo drops, adds or replaces a letter, or swaps two neighbours."""

    def __init__(self, ids: Mapping[str, int]) -> None:
        self._letters = np.array(list(map(ord, alphabet(ids))), np.uint64)
        hashes = np.einsum("ep,p->e", _code_points(list(ids), _WIDTH), _FACTORS[:_WIDTH])
        order = hashes.argsort()
        self._hashes, self._ids = hashes[order], np.fromiter(ids.values(), int, len(ids))[order]
        # Nearly every respelling is no entry, and this rules out most with one read of memory.
        self._filter = np.zeros(2**_FILTER_BITS, bool)
        self._filter[_slots(hashes)] = True

    def corrections(self, words: Sequence[str]) -> list[int]:
        """For each word of up to `LONGEST_WORD` characters, the lowest such id; or −1."""
        lengths = np.array([len(word) for word in words])
        width = lengths.max() + 1
        codes = _code_points(words, width).astype(np.uint64)
        here, later, earlier = (
            _FACTORS[:width],
            _FACTORS[1 : width + 1],
            np.roll(_FACTORS, 1)[:width],
        )
        # From here on, there is a row for each place in a word, and for the one after its end.
        owners, places = np.nonzero(np.arange(width) <= lengths[:, None])

        def from_place(factors: np.ndarray) -> np.ndarray:
            return (codes * factors)[:, ::-1].cumsum(1)[:, ::-1][owners, places]

        own, after = codes[owners, places], np.roll(codes, -1, 1)[owners, places]
        whole = (codes * here).sum(1)[owners]
        before, has_next = whole - from_place(here), places + 1 < lengths[owners]
        letters = here[places, None] * self._letters
        hashes = np.column_stack(
            [
                before + from_place(earlier) - own * earlier[places],
                whole + (after - own) * (here - later)[places] * has_next,
                (before + from_place(later))[:, None] + letters,
                (whole - own * here[places])[:, None] + letters,
            ]
        )
        passed = np.flatnonzero(self._filter.take(_slots(hashes.ravel())))
        wanted = hashes.take(passed)
        rows = self._hashes.searchsorted(wanted).clip(max=len(self._ids) - 1)
        is_entry, lowest = self._hashes[rows] == wanted, np.full(len(words), none := 2**62)
        np.minimum.at(
            lowest, owners[passed[is_entry] // hashes.shape[1]], self._ids[rows[is_entry]]
        )
        return np.where(lowest < none, lowest, -1).tolist()


def alphabet(entries: Iterable[str]) -> list[str]:
    """The letters that a typo may have dropped or replaced."""
    common = Counter("".join(islice(entries, _ALPHABET_ENTRIES))).most_common(_ALPHABET_SIZE)
    return [each for each, _ in common if each.isalpha() and not each.isupper()]


def _code_points(words: Sequence[str], width: int) -> np.ndarray:
    """`(words, width)`, cut or padded with zeros."""
    return np.array(words, f"U{width}").view(np.uint32).reshape(len(words), width)


def _slots(hashes: np.ndarray) -> np.ndarray:
    return (hashes >> np.uint64(64 - _FILTER_BITS)).view(np.int64)
