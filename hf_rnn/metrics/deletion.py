"""Comprehensiveness and sufficiency (DeYoung et al. 2020), for any classifier of word lists."""

from collections.abc import Callable, Sequence
from typing import Any

import evaluate
import numpy as np
from datasets import Features, List, Value
from numpy.typing import ArrayLike

from .bootstrap import mean_estimate
from .citations import ERASER

PERCENTS = (1, 5, 10, 20, 50)
_TEXTS_AT_ONCE = 256

Predict = Callable[[list[list[str]]], ArrayLike]


def deletion_of_texts(
    words: Sequence[Sequence[str]], scores: Sequence[Sequence[float]], predict: Predict
) -> np.ndarray:
    """Each text's comprehensiveness and sufficiency, `(texts, 2)`; NaN for a text without words."""
    results = []
    for start in range(0, len(words), _TEXTS_AT_ONCE):
        part = slice(start, start + _TEXTS_AT_ONCE)
        versions = [_versions(*text) for text in zip(words[part], scores[part], strict=True)]
        # In short texts several percentages come to the same words, so ask about each only once.
        distinct = list(dict.fromkeys(version for text in versions for version in text))
        answers = dict(
            zip(distinct, np.asarray(predict([list(version) for version in distinct])), strict=True)
        )
        for whole, *changed in versions:
            label = answers[whole].argmax()
            drops = np.array(
                [answers[whole][label] - answers[version][label] for version in changed]
            )
            results.append(drops.reshape(-1, 2).mean(0) if whole else [np.nan, np.nan])
    return np.array(results).reshape(-1, 2)


def _versions(words: Sequence[str], scores: Sequence[float]) -> list[tuple[str, ...]]:
    """The text, then for each percentage the text without its top words, and those words alone."""
    if len(words) != len(scores):
        raise ValueError(f"A text has {len(words)} words but {len(scores)} scores.")
    rank = np.argsort(np.argsort(-np.asarray(scores), kind="stable")).tolist()
    versions = [tuple(words)]
    for percent in PERCENTS:
        top = max(len(words) * percent // 100, 1)
        versions.append(
            tuple(word for word, place in zip(words, rank, strict=True) if place >= top)
        )
        versions.append(tuple(word for word, place in zip(words, rank, strict=True) if place < top))
    return versions


def deletion(
    words: Sequence[Sequence[str]], scores: Sequence[Sequence[float]], predict: Predict
) -> dict[str, Any]:
    """
    Args:
        words: Each text's words.
        scores: One score per word. The highest count as the explanation.
        predict: Maps a list of word lists, some perhaps empty, to `(texts, classes)` probabilities.

    Returns:
        How far the predicted class's probability falls when the top 1, 5, 10, 20 and 50% of the
        words (rounded down, at least one) are deleted (`comprehensiveness`, higher is better) or
        kept alone (`sufficiency`, lower is better). Each has a `value`, `low`, `high` and `n`.

    Example:
        >>> def predict(texts):
        ...     return [[0.0, 1.0] if "good" in text else [0.5, 0.5] for text in texts]
        >>> result = Deletion().compute(words=[["good", "film"]], scores=[[2, 1]], predict=predict)
        >>> result["comprehensiveness"]["value"], result["sufficiency"]["value"]
        (0.5, 0.0)
    """
    comprehensiveness, sufficiency = deletion_of_texts(words, scores, predict).T
    return {
        "comprehensiveness": mean_estimate(comprehensiveness),
        "sufficiency": mean_estimate(sufficiency),
    }


class Deletion(evaluate.Metric):
    """Faithfulness: whether a prediction needs an explanation's top words, and needs only those."""

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation=ERASER,
            inputs_description=deletion.__doc__,
            features=Features(words=List(Value("string")), scores=List(Value("float64"))),
        )

    _compute = staticmethod(deletion)
