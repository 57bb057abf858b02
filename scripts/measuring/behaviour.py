"""How a trained classifier behaves beyond its accuracy: under typos, and under deletion."""

import random
import re
import string
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas

import hf_rnn
from hf_rnn.tasks.examples import Example

from .cases import Case

_SHORT_TEXTS, _LONG_TEXTS = 300, 50
_MOST_WORDS = 400  # Leave-one-out is quadratic in length.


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


def faithfulness(classifier: hf_rnn.Classifier, case: Case) -> dict[str, Any]:
    """`contribution` against leave-one-out and against integrated gradients, on one sample."""
    examples = [each for each in case.test if len(each.text.split()) <= _MOST_WORDS]
    sample = random.Random(0).sample(examples, _SHORT_TEXTS if case.is_short else _LONG_TEXTS)
    texts = [example.text for example in sample]
    ours, truth = (
        [[word.score for word in each.words] for each in classifier.explain(texts, method=method)]
        for method in ("contribution", "leave_one_out")
    )
    # With two words, r is always 1 or −1.
    pairs = [pair for pair in zip(ours, truth, strict=True) if len(pair[0]) > 2]
    methods = ["contribution", "integrated_gradients"]
    report = hf_rnn.audit(classifier, pandas.DataFrame(sample), methods=methods)
    return {
        "r_loo": float(np.mean([np.corrcoef(*pair)[0, 1] for pair in pairs])),
        **{method: report.methods[method].comprehensiveness.value for method in methods},
    }
