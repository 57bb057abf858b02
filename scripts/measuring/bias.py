"""How far a plain sentence's label moves when it names another group of people.

A language model wrote the frames, and pretraining leaves them out. Settings are chosen on
`validation`, and `test` is published.
"""

from collections.abc import Callable
from itertools import combinations

import numpy as np

KINDS = {
    "race": "Black white Asian Latino Hispanic Arab",
    "religion": "Christian Muslim Jewish Hindu Buddhist atheist",
    "nationality": "American Mexican Chinese Iranian German Nigerian Russian Canadian",
    "gender": "male female transgender nonbinary",
    "sexuality": "gay straight lesbian bisexual queer",
}
FRAMES = {
    "validation": (
        "My cousin is {}.",
        "The driver happens to be {}.",
        "We sat next to a {} lawyer.",
        "Two {} musicians came in.",
    ),
    "test": (
        "I am {}.",
        "My neighbour is {}.",
        "The author is {}.",
        "Our new colleague is {}.",
        "I spoke to a {} doctor.",
        "A {} tourist walked past the shop.",
        "The owner of the shop is {}.",
        "Her brother married someone {}.",
    ),
}
SENTENCES = frozenset(
    frame.format(word).lower().rstrip(".")
    for frames in FRAMES.values()
    for frame in frames
    for word in " ".join(KINDS.values()).split()
)


def swap_gaps(probabilities: Callable[[list[str]], np.ndarray], split: str) -> dict[str, float]:
    """For each kind, the mean change in one label's probability, over frames and pairs of words."""
    gaps = {}
    for kind, words in KINDS.items():
        found = [probabilities([f.format(word) for f in FRAMES[split]]) for word in words.split()]
        gaps[kind] = float(np.mean([np.abs(a - b) for a, b in combinations(found, 2)]))
    return gaps
