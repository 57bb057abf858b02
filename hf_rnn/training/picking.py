"""Which texts of a pile teach a model most."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from ..core.labels import Labels

_AXES, _WHITENING = 128, 0.4
_SPREAD_STARTS = 1_000  # With more clusters, k-means++ would take most of the time.
_HUNTED_EACH = 2  # In a hunt, each pick stands for so many of the likeliest texts.


def picks(
    embeddings: np.ndarray,
    outputs: np.ndarray,
    labels: Labels,
    count: int,
    hunted: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` texts that differ from each other, and what each is worth, the best first.

    The texts are clustered, each weighted by the model's doubt, and each cluster gives its most
    central one (Zhdanov 2019). In a hunt for one label, only its likeliest texts are clustered.
    """
    count = min(count, len(outputs))
    if hunted is None:
        return _central(embeddings, doubts_of(labels, outputs), count)
    likeliest = np.argsort(-outputs[:, hunted], kind="stable")[: _HUNTED_EACH * count]
    chances = outputs[likeliest, hunted] + 1e-12
    chosen = likeliest[np.sort(_central(embeddings[likeliest], chances, count)[0])]
    return chosen, outputs[chosen, hunted] + 1e-12


def doubts_of(labels: Labels, outputs: np.ndarray) -> np.ndarray:
    """Above zero, since a model with few labels is often sure and wrong. A number shows none."""
    if not labels.are_probabilities:
        return np.ones(len(outputs))
    if labels.compete:
        second, first = np.sort(outputs)[:, -2:].T
        return 1 - (first - second) + 1 / len(labels.names)
    return (4 * outputs * (1 - outputs)).max(1) + 1 / len(labels.names)


def _central(
    embeddings: np.ndarray, doubts: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """One text from each of `count` clusters, and its cluster's doubt, the largest first."""
    points = normalize(embeddings)
    points -= points.mean(0)
    variances, axes = (each[..., -_AXES:] for each in np.linalg.eigh(points.T @ points))
    points = normalize(
        points @ axes * variances.clip(1e-3 * variances[-1] + 1e-9) ** (-_WHITENING / 2)
    )
    start = "k-means++" if count <= _SPREAD_STARTS else "random"
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        found = KMeans(count, init=start, n_init=1, max_iter=20, random_state=0)
        clusters = found.fit_predict(points, sample_weight=doubts)
    nearness = (points * normalize(found.cluster_centers_)[clusters]).sum(1)
    order = np.argsort(-nearness, kind="stable")
    present, firsts = np.unique(clusters[order], return_index=True)
    worth = np.bincount(clusters, doubts)[present]
    ranked = np.argsort(-worth, kind="stable")
    return order[firsts][ranked], worth[ranked]
