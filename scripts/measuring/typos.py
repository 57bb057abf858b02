"""How accurate a classifier is when each text has a typo."""

import random
import re
import string
from collections.abc import Sequence

import numpy as np

import hf_rnn
from hf_rnn.tasks.examples import Example


def with_typo(text: str, generator: random.Random) -> str:
    """One letter dropped, added, replaced, or swapped with the next, in a word of four or more."""
    words = list(re.finditer(r"[A-Za-z]{4,}", text))
    if not words:
        return text
    start, end = generator.choice(words).span()
    place, letter = generator.randrange(start, end - 1), generator.choice(string.ascii_lowercase)
    first, second = text[place], text[place + 1]
    typed = generator.choice([second, first + letter + second, letter + second, second + first])
    return text[:place] + typed + text[place + 2 :]


def accuracy_with_typos(classifier: hf_rnn.Classifier, examples: Sequence[Example]) -> float:
    generator = random.Random(0)
    results = classifier.predict([with_typo(example.text, generator) for example in examples])
    return float(np.mean([r.label == e.label for r, e in zip(results, examples, strict=True)]))
