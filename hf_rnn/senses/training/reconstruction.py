"""What the thesis tracks while a sense model trains (Tutek 2022, section 4.4.1)."""

import numpy as np
from scipy.stats import entropy


def reconstruction(ranks: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Accuracy, and the average frequency rank of the true (AFR), the predicted (APR) and the
    correctly predicted words (ACR). An APR far below the AFR means that rare words are given up."""
    right = ranks == predicted
    return {
        "accuracy": float(right.mean()),
        "afr": float(ranks.mean()),
        "apr": float(predicted.mean()),
        "acr": float(ranks[right].mean()) if right.any() else 0.0,
    }


def inventory_usage(ids: np.ndarray, weights: np.ndarray, senses: int) -> dict[str, float]:
    """
    Args:
        ids: Each word's senses, `(words, k)`.
        weights: Their weights, 0 for an unused slot.

    Returns:
        The share of the inventory in use, the perplexity of how often each sense is used, and
        the mean number of different senses that a word has.
    """
    counts = np.bincount(ids[weights > 0], minlength=senses)
    ordered = np.sort(np.where(weights > 0, ids, -1), axis=1)
    distinct = (np.diff(ordered, axis=1, prepend=-1) > 0).sum(1)
    return {
        "senses_in_use": float(np.mean(counts > 0)),
        "usage_perplexity": float(np.exp(entropy(counts))),
        "senses_per_word": float(distinct.mean()),
    }
