"""The NumPy counterpart of `models/familiarity.py`, which describes the measure."""

from collections.abc import Mapping

import numpy as np

from .settings import FAMILIARITY_STEPS, USUAL_WORDS
from .threads import product

_TINY, _SHARES = 1e-6, np.linspace(1, 0, FAMILIARITY_STEPS + 1)


def shapes(groups: int, width: int, words: int) -> dict[str, tuple[int, ...]]:
    """Those of the weights whose names start with `familiarity.`"""
    return {
        "centre": (width,),
        "whitening": (width, width),
        "means": (groups, width),
        "word_signs": (words, 2),
        "mixing": (5, 2),
        "offsets": (2,),
        "quantiles": (FAMILIARITY_STEPS + 1,),
    }


def weights_of(stored: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: stored[f"familiarity.{name}"].astype(np.float32) for name in shapes(0, 0, 0)}


class Familiarity:
    def __init__(self, stored: Mapping[str, np.ndarray]) -> None:
        own = weights_of(stored)
        self._centre, self._whitening = own["centre"], own["whitening"]
        self._means, self._sizes = own["means"].T.copy(), np.square(own["means"]).sum(1)
        self._mixing, self._offsets = own["mixing"], own["offsets"]
        self._quantiles, self._word_signs = own["quantiles"], own["word_signs"]

    def of(
        self, summaries: np.ndarray, logits: np.ndarray, ids: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray:
        """`(texts,)`. `ids` has the words of one text after another, and no text is empty."""
        norms = np.sqrt(np.vecdot(summaries, summaries))[:, None] + _TINY
        points = product(summaries / norms - self._centre, self._whitening)
        sizes, dots = np.vecdot(points, points)[:, None], product(points, self._means)
        distance = np.log((sizes - 2 * dots + self._sizes).min(1).clip(_TINY))
        cosine = (dots / np.sqrt(sizes * self._sizes + _TINY)).max(1)
        total = np.add.reduceat(self._word_signs.take(ids, 0), lengths.cumsum() - lengths)
        lead, of_words = logits.max(1) - logits.mean(1), total / (lengths + USUAL_WORDS)[:, None]
        signs = np.column_stack([distance, -cosine, -lead, of_words])
        strangeness = (signs @ self._mixing + self._offsets).max(1)
        return np.interp(strangeness, self._quantiles, _SHARES)
