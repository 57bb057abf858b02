"""Answering for each labelled text with an output layer and votes that never saw it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..predictors.torch_models import TorchPredictor
from .head import Head, HeadFitter
from .prepared import Prepared
from .votes import FittedVotes, votes_for


class Fold(NamedTuple):
    """
    Attributes:
        rows: The texts that were left out.
        parts: Their logits by the `head`, and then by any `votes`.
    """

    rows: np.ndarray
    head: Head
    votes: FittedVotes | None
    parts: list[np.ndarray]


def usual_weights(labels: int) -> list[float]:
    """What the output layer's and the votes' logits are multiplied by, before data has its say."""
    return [0.8 * labels**0.15, 0.7]


def dealt(prepared: Prepared, count: int) -> np.ndarray:
    """Each example's fold. Copies share one, and each label's texts are spread over them all."""
    groups, by_label = prepared.corpus.groups, defaultdict(list)
    for group, row in zip(*np.unique(groups, return_index=True), strict=True):
        by_label[prepared.examples[row].labels].append(group)
    generator = np.random.default_rng(prepared.options.seed)
    order = [group for own in by_label.values() for group in generator.permutation(own).tolist()]
    fold_of = {group: place % count for place, group in enumerate(order)}
    return np.array([fold_of[group] for group in groups.tolist()], int)


def share_left_out(prepared: Prepared, folds: np.ndarray) -> float:
    """The share of its label's texts that a text's own fold holds, on average."""
    labels = [example.labels for example in prepared.examples]
    pairs = list(zip(labels, folds.tolist(), strict=True))
    of_label, of_pair = Counter(labels), Counter(pairs)
    return float(np.mean([of_pair[pair] / of_label[pair[0]] for pair in pairs] or 1))


def cross_validated(
    student: TorchPredictor,
    prepared: Prepared,
    fitter: HeadFitter,
    answers: dict[str, np.ndarray],
    folds: np.ndarray,
    learnt: np.ndarray | None = None,
) -> Iterator[Fold]:
    """`fitter` holds all the examples. Only those that `learnt` flags are learnt from."""
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        others = np.flatnonzero(folds != fold)
        others = others[learnt[others]] if learnt is not None and learnt[others].any() else others
        head = fitter.fit(others)
        parts, votes = [fitter.logits(head, rows)], None
        if not prepared.inherited_labels and (
            votes := votes_for(student, prepared, answers, others)
        ):
            parts.append(
                votes.logits([prepared.corpus.text(row)["vote_ids"] for row in rows.tolist()])
            )
        yield Fold(rows, head, votes, parts)


def in_order(found: list[Fold]) -> list[np.ndarray]:
    """Each part's logits for all the examples."""
    places = np.concatenate([fold.rows for fold in found]).argsort()
    every = zip(*(fold.parts for fold in found), strict=True)
    return [np.concatenate(part)[places] for part in every]
