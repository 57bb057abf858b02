"""The `shapley` method over many texts, for any model that can read parts of them."""

from collections.abc import Callable, Sequence

import numpy as np

from ..models.batching import runs
from ..models.phrases import Run, scores_and_phrases
from ..models.shapley import PartReader
from .network import groups_with_words
from .results import Attribution
from .texts import Forms


def shapley_attribution(
    part_reader: Callable[[Sequence[Forms], np.ndarray], PartReader],
    texts: Sequence[Forms],
    contrasts: np.ndarray,
    contributions: Attribution,
) -> Attribution:
    """Share out again what the `contributions` sum to, and find the phrases."""
    lengths = np.array([len(text) for text in texts], int)
    starts, scores = lengths.cumsum() - lengths, np.empty(lengths.sum())
    phrases: list[list[Run]] = [[] for _ in texts]
    for group in groups_with_words(lengths):
        sizes = lengths[group]
        words = runs(starts[group], sizes)
        totals = np.add.reduceat(contributions.scores[words], sizes.cumsum() - sizes, dtype=float)
        read = part_reader([texts[index] for index in group.tolist()], contrasts[group])
        scores[words], found = scores_and_phrases(read, sizes, totals)
        for index, own in zip(group.tolist(), found, strict=True):
            phrases[index] = own
    return Attribution(scores, contributions.base, phrases)
