"""Vertical information blockage (Tutek 2022, section 3.3)."""

import warnings
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from numpy.typing import ArrayLike
from sklearn.cluster import MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import mutual_info_score

from .citations import THESIS

MAX_CLUSTERS = 1000
_VECTORS_PER_CLUSTER = 50
_FIT_VECTORS = 100_000


def vertical_blockage(
    embeddings: ArrayLike, hidden_states: ArrayLike, clusters: int | None = None
) -> dict[str, Any]:
    """
    Args:
        embeddings: The input vector of each occurrence of a word, `(occurrences, width)`.
        hidden_states: The state at each occurrence, `(occurrences, width)`.
        clusters: k. By default 1,000, or one for every 50 occurrences if that is fewer.

    Returns:
        `value`: the mutual information between the two clusterings, in nats. `shuffled`: the same
        with the pairing broken, which is the estimate's upward bias. `clusters`: k.

    Example:
        >>> vectors = [[0.0], [0.0], [9.0], [9.0]]
        >>> round(VerticalBlockage().compute(embeddings=vectors, hidden_states=vectors)["value"], 3)
        0.693
    """
    distinct, word_ids = np.unique(np.asarray(embeddings), axis=0, return_inverse=True)
    return mutual_information(distinct, word_ids.ravel(), np.asarray(hidden_states), clusters)


def mutual_information(
    table: np.ndarray, word_ids: np.ndarray, states: np.ndarray, clusters: int | None = None
) -> dict[str, Any]:
    """`vertical_blockage`, with each distinct embedding given once, as a row of `table`."""
    k = clusters or min(MAX_CLUSTERS, max(len(states) // _VECTORS_PER_CLUSTER, 2))
    k = min(k, len(states))
    generator = np.random.default_rng(0)
    if len(table) > k:
        words = _k_means(table, k, np.bincount(word_ids, minlength=len(table))).labels_[word_ids]
    else:  # The best clustering gives each word a cluster of its own.
        words = word_ids
    model = _k_means(states[generator.permutation(len(states))[:_FIT_VECTORS]], k, None)
    parts = np.split(states, range(_FIT_VECTORS, len(states), _FIT_VECTORS))
    hidden = np.concatenate([model.predict(part.astype(np.float32)) for part in parts])
    return {
        "value": float(mutual_info_score(words, hidden)),
        "shuffled": float(mutual_info_score(words, generator.permutation(hidden))),
        "clusters": k,
    }


def vocabulary_samples(counts: np.ndarray, size: int = 1000) -> dict[str, np.ndarray]:
    """The thesis's two samples of word ids: the most frequent, and a draw from unigram^¾."""
    size = min(size, int(np.count_nonzero(counts)))
    weights = counts**0.75
    return {
        "frequent": np.argsort(-counts, kind="stable")[:size],
        "sampled": np.random.default_rng(0).choice(
            len(counts), size, replace=False, p=weights / weights.sum()
        ),
    }


def _k_means(vectors: np.ndarray, k: int, weights: np.ndarray | None) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct vectors than clusters.
        model = MiniBatchKMeans(k, n_init=1, max_iter=10, batch_size=2048, random_state=0)
        return model.fit(vectors.astype(np.float32), sample_weight=weights)


class VerticalBlockage(evaluate.Metric):
    """How much hidden states still know about their own words: the mutual information between
    k-means clusterings of the embeddings and of the states. More means less blockage."""

    def _info(self) -> evaluate.MetricInfo:
        vector = List(Value("float32"))
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=THESIS,
            inputs_description=vertical_blockage.__doc__,
            features=Features(embeddings=vector, hidden_states=vector),
        )

    _compute = staticmethod(vertical_blockage)
