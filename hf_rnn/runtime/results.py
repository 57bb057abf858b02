"""From a model's arrays to the `Prediction`s and `Explanation`s that users get."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..models.word_splitting import is_number
from ..results.explanation import Explanation, Prediction, Step, Word
from .labels import Labels, Question
from .texts import SplitText


class Attribution(NamedTuple):
    """
    Attributes:
        scores: One for each word, with the texts one after another, `(words,)`.
        base: `(texts,)`, only from methods whose scores sum to the margin minus this.
    """

    scores: np.ndarray
    base: np.ndarray | None = None


class Inspection(NamedTuple):
    """What one forward pass shows.

    Attributes:
        logits: `(texts, labels)`.
        attention: A distribution over each text's words, `(words,)`.
        contributions: The margin's exact split, if the model has one.
        steps: Each text's steps, if the model attends in steps.
    """

    logits: np.ndarray
    attention: np.ndarray
    contributions: Attribution | None
    steps: list[list[Step]] | None = None


def to_predictions(
    labels: Labels, texts: Sequence[SplitText], logits: np.ndarray
) -> list[Prediction]:
    return [Prediction(*fields) for fields in _prediction_fields(labels, texts, logits)]


def to_explanations(
    labels: Labels,
    texts: Sequence[SplitText],
    question: Question,
    inspection: Inspection,
    method: str,
    attribution: Attribution,
) -> list[Explanation]:
    names, logits, nothing = labels.names, inspection.logits, [None] * len(texts)
    targets, rivals, contrasts = question.comparison(logits)
    scores, attention = iter(attribution.scores.tolist()), iter(inspection.attention.tolist())
    columns: Iterator[Any] = zip(
        _prediction_fields(labels, texts, logits),
        [method] * len(texts),
        [names[target] for target in targets.tolist()],
        (labels.margins(logits) * contrasts).sum(-1).tolist(),
        nothing if attribution.base is None else attribution.base.tolist(),
        (_words(text, scores, attention) for text in texts),
        inspection.steps or nothing,
        nothing if rivals is None else [names[rival] for rival in rivals.tolist()],
        strict=True,
    )
    with _garbage_collection_paused():
        return [Explanation(*prediction, *others) for prediction, *others in columns]


def _prediction_fields(
    labels: Labels, texts: Sequence[SplitText], logits: np.ndarray
) -> Iterator[tuple[str, str, float, dict[str, float], bool]]:
    names, rows = labels.names, labels.probabilities(logits).tolist()
    for text, row, best in zip(texts, rows, logits.argmax(-1).tolist(), strict=True):
        yield text.text, names[best], row[best], dict(zip(names, row, strict=True)), text.truncated


def _words(text: SplitText, scores: Iterator[float], attention: Iterator[float]) -> list[Word]:
    whole, listed, count = text.text, text.reader.ids, len(text.forms)
    per_word = zip(text.spans, text.forms, islice(scores, count), attention, strict=False)
    return [
        Word(whole[start:end], start, end, score, weight, form in listed or is_number(form))
        for (start, end), form, score, weight in per_word
    ]


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Many new objects trigger full collections, which are slow once torch is loaded."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
