"""Runs of words that act together, such as "not bad" or "far from perfect".

Two near words make a phrase, with the words between them, if one undoes half or more of what the
other does, or if together they do far more than apart. The Shapley estimate suggests pairs, and
each is then tested by deleting its two words, singly and together, from the words around them.
"""

from typing import NamedTuple

import numpy as np

from .batching import runs
from .shapley import Estimate, PartReader, shapley_values, unscaled_terms

# Each phrase's effect takes a pass over its text, so their number must not grow with its length.
MOST_PHRASES = 8
_CONTEXT = 2  # A pair is tested with this many words on either side, and with none.
# An interaction counts from this share of the strongest term in its text, and from this size before
# the scale for length. A pair is tested if the estimate finds `_SUGGESTS` of that.
_SHARE, _SMALLEST, _SUGGESTS = 0.25, 3.0, 0.6
# It must undo this share of one word's effect, which must not be slight beside it; or else add this
# multiple of both words' effects.
_UNDOES, _SLIGHT, _ADDS = 0.5, 0.25, 1.5
_WIDER = 0.85  # Where pairs overlap, each word in between discounts a pair by this much.


class Run(NamedTuple):
    """A phrase from word `first` of its text up to word `stop`, and what deleting it costs."""

    first: int
    stop: int
    effect: float


def scores_and_phrases(
    read: PartReader, lengths: np.ndarray, terms: np.ndarray, unit: float
) -> tuple[np.ndarray, list[list[Run]]]:
    """The `shapley` method: `shapley_values` of the same arguments, and each text's phrases.

    Args:
        unit: The size of margin that is like one logit, which the thresholds were chosen for.
    """

    def in_logits(words: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return read(words, sizes) / unit

    estimate = shapley_values(in_logits, lengths, terms := terms.astype(float) / unit)
    totals = np.add.reduceat(terms, lengths.cumsum() - lengths)
    found = _phrases(in_logits, lengths, totals, estimate)
    phrases = [[run._replace(effect=run.effect * unit) for run in own] for own in found]
    return estimate.scores * unit, phrases


def _phrases(
    read: PartReader, lengths: np.ndarray, totals: np.ndarray, estimate: Estimate
) -> list[list[Run]]:
    """Each text's phrases, in order. No two overlap."""
    starts, owners = lengths.cumsum() - lengths, np.arange(len(lengths)).repeat(lengths)
    floors = np.maximum(_SHARE * np.maximum.reduceat(estimate.strengths, starts), _SMALLEST)[owners]
    left, gaps = np.nonzero(np.abs(estimate.interactions) >= _SUGGESTS * floors[:, None])
    right, texts = left + gaps + 1, owners[left]
    low = np.maximum(left - _CONTEXT, starts[texts])
    high = np.minimum(right + 1 + _CONTEXT, (starts + lengths)[texts])
    in_context = _interactions(read, low, high, left, right)
    is_large = in_context >= floors[left]
    left, right, texts, low, in_context = (
        each[is_large] for each in (left, right, texts, low, in_context)
    )
    alone = _interactions(read, left, right + 1, left, right)
    # "from perfect" acts together only after "far", which then joins the phrase.
    is_led = (alone < floors[left]) & (left > low)
    heads = left - is_led
    alone[is_led] = _interactions(read, *(each[is_led] for each in (heads, right + 1, left, right)))
    sizes = np.minimum(in_context, alone)
    passed = np.flatnonzero(sizes >= floors[left])
    # Rounded, so that a repeated phrase ties with itself, whatever the batch does to its last bits.
    ranks = (sizes * _WIDER ** (right - heads - 1)).round(1)

    chosen: list[list[tuple[int, int]]] = [[] for _ in lengths]
    for pair in passed[np.argsort(-ranks[passed], kind="stable")].tolist():
        first, stop, own = int(heads[pair]), int(right[pair]) + 1, chosen[texts[pair]]
        if len(own) < MOST_PHRASES and all(stop <= a or b <= first for a, b in own):
            own.append((first, stop))
    firsts, stops = np.array([run for own in chosen for run in sorted(own)], int).reshape(-1, 2).T
    texts = owners[firsts]
    words, counts = runs(starts[texts], lengths[texts]), lengths[texts] - (stops - firsts)
    kept = (words < firsts.repeat(lengths[texts])) | (words >= stops.repeat(lengths[texts]))
    effects = totals[texts] - _sums(read(words[kept], counts), counts)
    phrases: list[list[Run]] = [[] for _ in lengths]
    for text, first, stop, effect in zip(texts, firsts, stops, effects.tolist(), strict=True):
        phrases[text].append(Run(int(first - starts[text]), int(stop - starts[text]), effect))
    return phrases


def _interactions(
    read: PartReader, low: np.ndarray, high: np.ndarray, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """The size of each pair's interaction among the words from `low` up to `high`; or 0 if the
    words do not act together."""
    widths = high - low
    words = runs(low, widths)
    not_left, not_right = words != left.repeat(widths), words != right.repeat(widths)
    versions = [words, words[not_right], words[not_left], words[not_left & not_right]]
    counts = np.concatenate([widths, widths - 1, widths - 1, widths - 2])
    sums = _sums(unscaled_terms(read, np.concatenate(versions), counts), counts).reshape(4, -1)
    both, singly = sums[0] - sums[3], sums[1:3] - sums[3]
    interaction = both - singly.sum(0)
    size = np.abs(interaction)
    undone = (-singly * np.sign(interaction)).max(0)
    # Two words that speak the same way never quite add up, and that makes no phrase.
    agree = (singly * both > 0).all(0)
    undoes = (size >= np.where(agree, 1, _UNDOES) * undone) & (undone >= _SLIGHT * size)
    return size * (undoes | (size >= _ADDS * np.abs(singly).sum(0)))


def _sums(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sum of each run of values. A run may be empty."""
    return np.bincount(np.arange(len(counts)).repeat(counts), values, len(counts))
