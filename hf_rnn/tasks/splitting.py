"""Holding out validation data, with the rarest labels first (after Sechidis et al. 2011)."""

import random
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from .examples import Example

_NO_LABEL = ""


def grouped_split(
    examples: Sequence[Example], groups: Mapping[str, int], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Hold out about `share` of each label, and at least one text, but never a label's last.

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
