"""Which rows a model learns from, and which it is then scored on. Copies stay together."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...tasks.examples import Example
from .rows import Rows

_NO_LABEL = ""


class Split(NamedTuple):
    """`scored` has one row of each group of copies, and none that an earlier model has learnt."""

    learnt: np.ndarray
    scored: np.ndarray


def folds(rows: Rows, count: int, seed: int) -> list[Split]:
    """Each label's texts are spread over all the folds."""
    by_label, generator = defaultdict(list), np.random.default_rng(seed)
    for row in rows.scorable(rows.training).tolist():
        by_label[rows.examples[row].labels].append(row)
    order = np.array([row for own in by_label.values() for row in generator.permutation(own)], int)
    parts = (np.sort(order[fold::count]) for fold in range(count))
    splits = [_without(rows, scored) for scored in parts if len(scored)]
    return [split for split in splits if len(split.learnt)]


def hold_out(rows: Rows, share: float, seed: int) -> list[Split]:
    """About `share` of the texts, from those that are new; but at most half of those."""
    new = rows.training[rows.is_new[rows.training]].tolist()
    groups = {rows.examples[row].text: int(rows.groups[row]) for row in new}
    share = min(share * len(rows.training) / len(new), max(share, 0.5))
    _, taken = grouped_split([rows.examples[row] for row in new], groups, share, seed)
    is_taken = np.isin(rows.groups[rows.training], [groups[example.text] for example in taken])
    return [_without(rows, rows.scorable(rows.training[is_taken]))] if taken else []


def _without(rows: Rows, scored: np.ndarray) -> Split:
    return Split(rows.training[~np.isin(rows.groups[rows.training], rows.groups[scored])], scored)


def grouped_split(
    examples: Sequence[Example], groups: Mapping[str, int], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Hold out about `share` of each label, and at least one text, but never a label's last.

    The rarest labels choose first (after Sechidis et al. 2011).

    Args:
        groups: For each text, a number that it shares with its copies, which stay together.
    """
    labels_of: dict[int, set[str]] = defaultdict(set)
    for example in examples:
        labels_of[groups[example.text]].update(example.labels or [_NO_LABEL])
    groups_of = defaultdict(list)
    for group, labels in labels_of.items():
        for label in labels:
            groups_of[label].append(group)

    generator, held_out, taken = random.Random(seed), set[int](), Counter[str]()
    for label in sorted(groups_of, key=lambda label: (len(groups_of[label]), label)):
        own = groups_of[label]
        for group in generator.sample(own, len(own)):
            if taken[label] >= max(round(share * len(own)), 1):
                break
            if group not in held_out and all(
                taken[other] + 1 < len(groups_of[other]) for other in labels_of[group]
            ):
                held_out.add(group)
                taken.update(labels_of[group])
    kept = [example for example in examples if groups[example.text] not in held_out]
    return kept, [example for example in examples if groups[example.text] in held_out]
