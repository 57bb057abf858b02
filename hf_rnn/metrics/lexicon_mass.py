"""Attention on opinion words (Tutek 2022, Table 3.4)."""

from collections.abc import Collection, Sequence

import evaluate
import numpy as np
from datasets import Features, List, Value

from .citations import HU_LIU, THESIS


def lexicon_mass(
    words: Sequence[Sequence[str]],
    attention: Sequence[Sequence[float]],
    positive: Collection[str],
    negative: Collection[str],
) -> dict[str, float]:
    """
    Args:
        words: Each text's words. They are matched in lower case.
        attention: One weight per word.
        positive: The positive words.
        negative: The negative words. A word in both lists counts half to each.

    Returns:
        The mean share of a text's attention on `positive`, `negative` and `neutral` words.

    Example:
        >>> LexiconMass().compute(
        ...     words=[["Good", "film"]], attention=[[0.75, 0.25]], positive=["good"], negative=[]
        ... )
        {'positive': 0.75, 'negative': 0.0, 'neutral': 0.25}
    """
    lists = (set(positive), set(negative))
    shares = []
    for text, weights in zip(words, attention, strict=True):
        if sum(weights) > 0:
            kinds = np.array([[word.lower() in listed for listed in lists] for word in text])
            kinds = np.column_stack([kinds, ~kinds.any(1)])
            shares.append(
                np.asarray(weights) @ (kinds / kinds.sum(1, keepdims=True)) / sum(weights)
            )
    if not shares:
        raise ValueError("No text has any attention to share out.")
    return dict(
        zip(("positive", "negative", "neutral"), np.mean(shares, axis=0).tolist(), strict=True)
    )


class LexiconMass(evaluate.Metric):
    """Plausibility: the share of attention that falls on the words of an opinion lexicon."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=THESIS + HU_LIU,
            inputs_description=lexicon_mass.__doc__,
            features=Features(words=List(Value("string")), attention=List(Value("float64"))),
        )

    _compute = staticmethod(lexicon_mass)
