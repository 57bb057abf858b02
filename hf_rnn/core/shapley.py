"""Shapley values under deletion, for a model whose margin is a sum of one term for each word.

A word's Shapley value is what adding it does to the margin, on average over all orders in which
the text could be put together. Sampling orders takes a pass for each word of each order. Here one
pass serves every word, since it shows each word's own term, and a term depends mostly on the words
near it:

1. Read each word alone, and read the text with about half of its words deleted, in patterns under
   which any two near words are kept together as often as apart.
2. Give each word the mean of its own term, and what its presence does to its neighbours' terms.
3. Where the terms vary too much to trust those means, double the number of patterns.
4. Share the rest of the margin equally. It is mostly the 1 / √(words + 4) by which every word
   dilutes the others.
5. If a text is short and its words interact strongly, compute its values exactly.

docs/explanations.md has the measured agreement with sampled orders.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from .batching import runs

# A reader of parts of some texts. It takes the parts' words, one part after another and as indices
# into all the texts' words, and the parts' lengths. It returns each of those words' contribution
# to the margin that is explained of its text.
PartReader = Callable[[np.ndarray, np.ndarray], np.ndarray]

# Pattern k keeps a word if k and the word's code share an even number of bits: a Walsh function.
# The order of the codes was searched for, so that near words differ within the first few patterns.
_CODES = [14, 9, 19, 18, 0, 5, 6, 12, 1, 10, 23, 24, 13, 11, 20, 25]
_CODES += [15, 30, 21, 16, 2, 3, 28, 22, 7, 8, 17, 26, 27, 4, 29, 31]
_PERIOD = len(_CODES)
_PATTERNS = np.array([[(k & code).bit_count() % 2 == 0 for code in _CODES] for k in range(16)])
# Each pattern is read with its complement, so this is also how often each word has been read.
ROUNDS = (4, 8, 16)
# A text goes on to the next round while its scores' squared error is above this share of their
# variance. The next round fades in, so that rounding cannot make a score jump.
_TOLERANCE, _FADE = 0.02, 0.1
# A word's own term is its mean over the patterns, mixed with these shares of two extremes.
_ALONE, _IN_WHOLE_TEXT = 0.15, 0.05
# A neighbour's credit falls to zero at this many words' distance for each pattern read, since few
# patterns cannot tell far words from near ones.
_REACH = 0.65
_UNEXPLAINED = 0.7
_EXACT_WORDS = 8  # A text this short that needs the last round is read in all of its parts too.
PAIR_DISTANCE = 4


class Estimate(NamedTuple):
    """Each array has a row for each word, with the texts one after another.

    Attributes:
        scores: The Shapley values.
        strengths: The mean size of the word's own term, before the scale for length.
        interactions: How much the word and each of the next few change each other's terms, on
            that same scale, `(words, PAIR_DISTANCE)`.
    """

    scores: np.ndarray
    strengths: np.ndarray
    interactions: np.ndarray


def unscaled_terms(read: PartReader, words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The contributions without the scale for length, so that parts of any length compare."""
    return read(words, lengths) * np.sqrt(lengths + 4).repeat(lengths)


def shapley_values(read: PartReader, lengths: np.ndarray, terms: np.ndarray) -> Estimate:
    """
    Args:
        lengths: The number of words in each text, at least one.
        terms: Each word's contribution in its whole text. A text's scores sum to what these do.
    """
    count, starts = int(lengths.sum()), lengths.cumsum() - lengths
    alone = unscaled_terms(read, np.arange(count), np.ones(count, int))
    totals, whole = np.add.reduceat(terms, starts), terms * np.sqrt(lengths + 4).repeat(lengths)
    squares, values, strengths = np.zeros((3, count))
    signed, interactions = np.zeros((count, _PERIOD)), np.zeros((count, PAIR_DISTANCE))
    scale, density = np.array(list(map(_coalitions, lengths.tolist()))).T
    texts, trust, done = np.arange(len(lengths)), np.ones(len(lengths)), 0
    for patterns in ROUNDS:
        sizes = lengths[texts]
        words, places = runs(starts[texts], sizes), runs(np.zeros_like(sizes), sizes)
        firsts, columns = sizes.cumsum() - sizes, places % _PERIOD
        masks = np.concatenate([_PATTERNS[done:patterns], ~_PATTERNS[done:patterns]])
        kept, terms = masks[:, columns], np.zeros((len(masks), len(words)))
        if not done:  # The first pattern keeps every word, and that has been read.
            kept[0], terms[0] = False, whole
        part_lengths = np.add.reduceat(kept, firsts, 1, int).ravel()
        terms[kept] = unscaled_terms(read, words[kept.nonzero()[1]], part_lengths)
        signed[words] += terms.T @ (2.0 * masks - 1)
        squares[words] += np.square(terms).sum(0)

        effects = signed[words] / patterns
        own = effects[np.arange(len(words)), columns]
        gaps, weight = whole[words] - own, 2 * density[texts].repeat(sizes)
        credit, interactions[words] = _from_neighbours(
            effects, places, _REACH * patterns, gaps, weight
        )
        found = own + _ALONE * (alone[words] - own) + _IN_WHOLE_TEXT * gaps + credit
        values[words] += trust.repeat(sizes) * (found - values[words])
        strengths[words] = np.sqrt(squares[words] / patterns)

        if patterns == ROUNDS[-1]:
            break
        error = np.add.reduceat(squares[words] / patterns - own**2, firsts) / (patterns - 1)
        spread = np.add.reduceat(found**2, firsts) - np.add.reduceat(found, firsts) ** 2 / sizes
        trust *= np.clip((error / (_TOLERANCE * spread + 1e-6) - 1) / _FADE, 0, 1)
        texts, trust, done = texts[trust > 0], trust[trust > 0], patterns
        if not len(texts):
            break
    scores = values * scale.repeat(lengths)
    scores += ((totals - np.add.reduceat(scores, starts)) / lengths).repeat(lengths)
    for length in range(2, _EXACT_WORDS + 1):
        if (is_short := lengths[texts] == length).any():
            words = starts[texts[is_short], None] + np.arange(length)
            scores[words] += trust[is_short, None] * (_exact(read, words) - scores[words])
    return Estimate(scores, strengths, interactions)


def _exact(read: PartReader, words: np.ndarray) -> np.ndarray:
    """The values of `(texts, length)` words, from every part of each text."""
    texts, length = words.shape
    kept = (np.arange(1, 2**length)[:, None] >> np.arange(length)) % 2 == 1
    sizes = np.tile(kept.sum(1), texts)
    margins = np.add.reduceat(
        read(words[:, kept.nonzero()[1]].ravel(), sizes), sizes.cumsum() - sizes
    )
    # The chance that a random order adds a word just after so many others.
    chances = np.array([1 / (length * math.comb(length - 1, others)) for others in range(length)])
    weights = np.where(kept, 1, -1) * chances[kept.sum(1, keepdims=True) - kept]
    return margins.reshape(texts, -1) @ weights


@lru_cache(1024)
def _coalitions(length: int) -> tuple[float, float]:
    """Two means over the parts of a text that a word can join, all sizes being equally likely.

    The first is what a unit of its term adds to its score: the scale for length, and the dilution
    of that term by the other words, which it is spared. The second is the share of those words that
    are there, weighted by the scale.
    """
    others, most = np.arange(length), max(length - 1, 1)
    scales = (others + 5.0) ** -0.5
    return scales.mean() + (
        scales.mean() - scales[-1]
    ) / most, scales @ others / scales.sum() / most


def _from_neighbours(
    effects: np.ndarray, places: np.ndarray, reach: float, gaps: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's credit for its neighbours' terms, and `Estimate.interactions`.

    Args:
        effects: What keeping the words of each column of the patterns does to each word's term,
            `(words, period)`.
        places: Each word's place in its text.
        gaps: How far each term in the whole text is above its mean.
        weight: What an effect at half of the words counts for, over parts of every size.
    """
    credit, explained, sizes = np.zeros((3, len(places)))
    links, interactions = [], np.zeros((len(places), PAIR_DISTANCE))
    for distance in range(1, min(int(reach), places.max()) + 1):
        right = np.flatnonzero(places >= distance)
        left = right - distance
        for giver, term in ((left, right), (right, left)):
            effect = effects[term, places[giver] % _PERIOD]
            if distance <= PAIR_DISTANCE:
                interactions[left, distance - 1] += 2 * effect
            effect *= 1 - distance / reach
            explained[term] += effect
            sizes[term] += np.abs(effect)
            links.append((giver, term, effect))
    # What pairs leave unexplained of a term is the work of three or more words. It goes to the
    # words that move the term most.
    rest = _UNEXPLAINED * (gaps - explained) / (sizes + 1e-3)
    for giver, term, effect in links:
        credit[giver] += weight[giver] * effect + rest[term] * np.abs(effect)
    return credit, interactions
