"""Holding out validation data."""

import logging
import random
from collections import defaultdict
from collections.abc import Sequence

from ...errors import listing
from ..examples import Example

logger = logging.getLogger(__name__)


def stratified_split(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Hold out `share` of each label, and at least one text. Copies of a text stay together."""
    texts_by_label: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        texts_by_label[example.label][example.text] = None
    generator, held_out = random.Random(seed), set()
    for _, texts in sorted(texts_by_label.items()):
        count = min(max(round(share * len(texts)), 1), len(texts) - 1)
        held_out.update(generator.sample(list(texts), count))
    if lone := [label for label, texts in texts_by_label.items() if len(texts) == 1]:
        logger.warning("These labels have one text each, too few to split: %s.", listing(lone))
    kept = [example for example in examples if example.text not in held_out]
    return kept, [example for example in examples if example.text in held_out]
