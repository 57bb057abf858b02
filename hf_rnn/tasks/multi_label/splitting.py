"""Holding out validation data, with the rarest labels first (after Sechidis et al. 2011)."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from ...errors import listing
from ..examples import Example

logger = logging.getLogger(__name__)

_NO_LABEL = ""


def stratified_split(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Hold out about `share` of each label, and at least one text, but never a label's last.

    Copies of a text stay together.
    """
    labels_of: dict[str, set[str]] = defaultdict(set)
    for example in examples:
        labels_of[example.text].update(example.label or [_NO_LABEL])
    texts_of = defaultdict(list)
    for text, labels in labels_of.items():
        for label in labels:
            texts_of[label].append(text)

    generator, held_out, taken = random.Random(seed), set[str](), Counter[str]()
    for label in sorted(texts_of, key=lambda label: (len(texts_of[label]), label)):
        texts = texts_of[label]
        for text in generator.sample(texts, len(texts)):
            if taken[label] >= max(round(share * len(texts)), 1):
                break
            if text not in held_out and all(
                taken[own] + 1 < len(texts_of[own]) for own in labels_of[text]
            ):
                held_out.add(text)
                taken.update(labels_of[text])
    if lone := sorted(label for label in texts_of if label and not taken[label]):
        logger.warning("These labels have too few texts to split: %s.", listing(lone))
    kept = [example for example in examples if example.text not in held_out]
    return kept, [example for example in examples if example.text in held_out]
