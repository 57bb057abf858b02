"""Fitting the votes: a linear model over words and short n-grams.

It is fitted apart from the network. Trained together, whichever learnt the training texts first
would leave the other nothing to learn from.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from ..core.settings import NGRAM_KEY_BASE
from ..core.votes import ngram_keys
from ..core.word_reader import WordReader
from ..core.word_splitting import is_number
from ..models.modeling_base import WordPreTrainedModel
from ..models.votes import Votes
from ..tasks.objective import Objective
from .data.corpus import Corpus
from .data.rows import Answers
from .recipes import ClassifierTraining

_NGRAM_SCALE = 0.5  # Of a longer n-gram's feature against a word's, so that words are preferred.


@dataclass(frozen=True)
class FittedVotes:
    """`keys` is `(rows,)` and ascending, `weight` is `(rows, labels)` and `bias` `(labels,)`."""

    keys: np.ndarray
    weight: np.ndarray
    bias: np.ndarray
    longest: int

    def logits(self, texts: Sequence[np.ndarray]) -> np.ndarray:
        keys, features = _features(texts, self.longest)
        _, theirs, ours = np.intersect1d(keys, self.keys, assume_unique=True, return_indices=True)
        return features[:, theirs] @ self.weight[ours] + self.bias


def fit_votes(
    corpus: Corpus,
    rows: np.ndarray,
    answers: Answers,
    objective: Objective,
    labels: int,
    longest: int,
    settings: ClassifierTraining,
    reader: WordReader,
) -> FittedVotes:
    truth, weights, _ = answers
    texts = [corpus.text(row)["vote_ids"] for row in rows]
    keys, features = _features(texts, longest)
    frequencies, is_word = np.diff(features.indptr), keys < NGRAM_KEY_BASE
    # The most frequent are kept. A longer n-gram must be in two texts, and counts half.
    priority = np.where(is_word, frequencies, frequencies // 2)
    kept = _highest(priority, _max_rows(settings.vote_megabytes, labels))
    keys, features = keys[kept], features[:, kept]
    if not len(keys):
        return FittedVotes(keys, np.zeros((0, labels)), np.zeros(labels), longest)

    scales = _informativeness(features, objective.indicators(truth, labels)) * np.where(
        is_word[kept], 1, _NGRAM_SCALE
    )
    features = (features @ sparse.diags_array(scales)).tocsr()
    # The fit sees rows of norm 1. The model does not divide by a text's own norm, which every
    # word would change, but by the typical one.
    size = max(np.linalg.norm(features.data) / len(truth) ** 0.5, 1e-9)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        warnings.filterwarnings("ignore", "The number of unique classes")
        weight, bias = objective.fit_linear(
            normalize(features), truth, weights, labels, settings.class_weights
        )
    # A vote shows that the data had its n-gram, and pairs of numbers could spell out a long one.
    # They are dropped only now: fitted without them, the common words would take up their noise.
    parts = [keys // NGRAM_KEY_BASE**place % NGRAM_KEY_BASE for place in range(longest)]
    numbers = [row for row in np.unique(parts).tolist() if is_number(reader.entries[row])]
    own_keys, holders = _features(texts, longest, corpus.is_unquoted(rows))
    is_safe = np.isin(keys, own_keys[corpus.distinct_texts(holders, rows) >= settings.min_texts])
    is_safe &= sum(np.isin(part, numbers) for part in parts) < 2
    return FittedVotes(keys[is_safe], (weight * scales[:, None] / size)[is_safe], bias, longest)


@torch.no_grad()
def add_votes(
    model: WordPreTrainedModel, votes: FittedVotes, scale: float, megabytes: float
) -> None:
    """Add scaled votes to a classifier's, if it has any, and keep the strongest that fit."""
    keys, weight = [votes.keys], [scale * votes.weight]
    if model.votes is not None:
        keys.append(model.votes.keys.cpu().numpy())
        weight.append(model.votes.weight.detach().cpu().numpy())
    merged_keys, rows = np.unique(np.concatenate(keys), return_inverse=True)
    merged = np.zeros((len(merged_keys), len(votes.bias)))
    np.add.at(merged, rows, np.concatenate(weight))
    kept = _highest(
        np.ptp(merged, axis=1) if merged.shape[1] > 1 else np.abs(merged[:, 0]),
        _max_rows(megabytes, len(votes.bias)),
    )

    table = Votes(len(kept) + 1, len(votes.bias), votes.longest)
    table.keys[1:], table.weight[1:] = map(torch.from_numpy, (merged_keys[kept], merged[kept]))
    model.votes, model.config.vote_rows = table.to(model.device), len(table.keys)
    model.classifier.bias.data += torch.from_numpy(scale * votes.bias).to(model.classifier.bias)


def _features(
    texts: Sequence[np.ndarray], longest: int, counted: np.ndarray | None = None
) -> tuple[np.ndarray, sparse.csc_array]:
    """The keys of the texts' n-grams, and √count / √(words + 4) for each text and key.

    Args:
        counted: A flag for each word. An n-gram counts only if all of its words have theirs.
    """
    lengths = np.array(list(map(len, texts)))
    owners = np.arange(len(texts), dtype=np.int32).repeat(lengths)
    every_key, blocks = [], []
    for size, keys in enumerate(ngram_keys(np.concatenate(texts), owners, longest), start=1):
        listed = keys != 0
        for offset in range(size) if counted is not None else ():
            listed &= counted[offset : offset + len(keys)]  # type: ignore[index]
        distinct, columns = np.unique(keys[listed], return_inverse=True)
        places = owners[: len(keys)][listed], columns.astype(np.int32)
        every_key.append(distinct)
        blocks.append(
            sparse.csc_array((np.ones(len(columns)), places), (len(texts), len(distinct)))
        )
    features = sparse.hstack(blocks, format="csc")
    features.data = np.sqrt(features.data / (lengths[features.indices] + 4))
    return np.concatenate(every_key), features


def _informativeness(features: sparse.csc_array, has_label: sparse.csr_array) -> np.ndarray:
    """The geometric mean of each n-gram's inverse document frequency and its naive Bayes log
    ratio for the label that it favours most (after Wang and Manning 2012)."""
    texts, labels = has_label.shape
    counts, frequencies = (features.sign().T @ has_label).toarray(), np.diff(features.indptr)
    counts += 2 / labels
    log_shares = np.log(counts / counts.sum(0))
    ratios = (log_shares.max(1) - log_shares.mean(1)).clip(0)
    return np.sqrt(ratios * (1 + np.log((1 + texts) / (1 + frequencies))))


def _max_rows(megabytes: float, labels: int) -> int:
    """A saved row is an 8-byte key and a 2-byte vote for each label."""
    return int(megabytes * 1e6 / (8 + 2 * labels))


def _highest(priority: np.ndarray, count: int) -> np.ndarray:
    """The indices of up to `count` positive priorities, in ascending order."""
    best = np.argsort(-priority, kind="stable")[:count]
    return np.sort(best[priority[best] > 0])
