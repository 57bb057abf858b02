"""Shapley values from sampled orders: a slow reference that needs only a model's outputs."""

import zlib

import numpy as np

from ..core.predictor import Predictor
from ..core.texts import Forms

ORDERS = 50


def sampled_shapley(
    predictor: Predictor, text: Forms, target: int, orders: int = ORDERS
) -> np.ndarray:
    """What adding each word does to a label's margin, on average over random orders of adding.

    Half of the orders are the others reversed. They are seeded by the text, so they repeat.
    """
    generator = np.random.default_rng(zlib.crc32(predictor.reader.fingerprint(text)))
    turns = np.array([generator.permutation(len(text)) for _ in range(orders // 2)])
    turns = np.concatenate([turns, len(text) - 1 - turns])
    kept = turns[:, None] < np.arange(len(text) + 1)[:, None]
    distinct, which = np.unique(kept.reshape(-1, len(text)), axis=0, return_inverse=True)
    parts = [[text[place] for place in row.nonzero()[0].tolist()] for row in distinct]
    margins = predictor.labels.margins(predictor.logits(parts))[:, target]
    gains = np.diff(margins[which].reshape(len(turns), -1))
    return np.take_along_axis(gains, turns, 1).mean(0)


def cost(words: int) -> int:
    """The words that the model reads for a text of this many."""
    return ORDERS * words * (words + 1) // 2
