"""From a model's arrays to the `Prediction`s and `Explanation`s that users get."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from .labels import Labels, Question
from .phrases import Run
from .results import Explanation, LabelScores, Phrase, Prediction, Step, Word
from .texts import SplitText


class Attribution(NamedTuple):
    """
    Attributes:
        scores: One for each word, with the texts one after another, `(words,)`.
        base: `(texts,)`, only from methods whose scores sum to the margin minus this.
        phrases: Each text's phrases, only from a method that looks for them.
    """

    scores: np.ndarray
    base: np.ndarray | None = None
    phrases: Sequence[Sequence[Run]] | None = None


class Inspection(NamedTuple):
    """What one forward pass shows.

    Attributes:
        logits: `(texts, labels)`.
        attention: A distribution over each text's words, `(words,)`, if the model has one.
        contributions: The margin's exact split, if the model has one.
        steps: Each text's steps, if the model attends in steps.
        familiarity: `(texts,)`, if the model can tell.
    """

    logits: np.ndarray
    attention: np.ndarray | None = None
    contributions: Attribution | None = None
    steps: list[list[Step]] | None = None
    familiarity: np.ndarray | None = None


class Reading(NamedTuple):
    """What a prediction is made from. Each has a row for each text."""

    logits: np.ndarray
    familiarity: np.ndarray | None
    has_words: np.ndarray
    truncated: np.ndarray


def reading_of(texts: Sequence[SplitText], inspection: Inspection) -> Reading:
    has_words = np.array([bool(text.forms) for text in texts], bool)
    truncated = np.array([text.truncated for text in texts], bool)
    return Reading(inspection.logits, inspection.familiarity, has_words, truncated)


def to_predictions(labels: Labels, texts: Sequence[str], reading: Reading) -> list[Prediction]:
    """A text with no words gets no label or value, since that would be only the model's bias."""
    logits, shares = reading.logits, reading.familiarity
    names, outputs, results = labels.names, labels.outputs(logits), []
    rows = zip(
        texts,
        outputs.tolist(),
        labels.given(logits, outputs),
        labels.values(outputs),
        [None] * len(texts) if shares is None else shares.tolist(),
        reading.has_words.tolist(),
        reading.truncated.tolist(),
        strict=True,
    )
    for text, row, own, value, familiarity, has_words, truncated in rows:
        given = [names[index] for index in own] if has_words else []
        label, score = given[0] if given else None, row[own[0]] if own else max(row)
        scores, value = dict(zip(names, row, strict=True)), value if has_words else None
        results.append(Prediction(text, label, score, scores, truncated, given, value, familiarity))
    return results


def to_explanations(
    labels: Labels,
    texts: Sequence[SplitText],
    question: Question,
    inspection: Inspection,
    method: str,
    attribution: Attribution,
) -> list[Explanation]:
    names, logits = labels.names, inspection.logits
    targets, rivals, contrasts = question.comparison(logits)
    margins = (labels.margins(logits) * contrasts).sum(-1).tolist()
    scores, weights = iter(attribution.scores.tolist()), inspection.attention
    attention = repeat(None) if weights is None else iter(weights.tolist())
    results = []
    with garbage_collection_paused():
        typed, reading = [text.text for text in texts], reading_of(texts, inspection)
        for index, prediction in enumerate(to_predictions(labels, typed, reading)):
            words = _words(texts[index], scores, attention)
            runs = attribution.phrases[index] if attribution.phrases else ()
            results.append(
                Explanation(
                    **vars(prediction),
                    method=method,
                    target=names[targets[index]],
                    margin=margins[index],
                    base=None if attribution.base is None else float(attribution.base[index]),
                    words=words,
                    steps=inspection.steps[index] if inspection.steps else None,
                    against=None if rivals is None else names[rivals[index]],
                    per_label=None,
                    phrases=[_phrase(prediction.text, words, run) for run in runs],
                )
            )
    return results


def with_every_label(
    explain: Callable[[Sequence[SplitText], Question], list[Explanation]],
    labels: Labels,
    texts: Sequence[SplitText],
    question: Question,
) -> list[Explanation]:
    """Explain texts, and for a multi-label model, again for each other label that applies."""
    results = explain(texts, question)
    if not labels.several_may_apply:
        return results
    found, waiting = [{result.target: result} for result in results], defaultdict(list)
    for index, result in enumerate(results):
        for label in set(result.labels) - {result.target}:
            waiting[label].append(index)
    for label, indices in waiting.items():
        others = explain([texts[index] for index in indices], Question(labels, label))
        for index, other in zip(indices, others, strict=True):
            found[index][label] = other
    return [
        replace(result, per_label={label: _label_scores(own[label]) for label in result.labels})
        for result, own in zip(results, found, strict=True)
    ]


def _label_scores(result: Explanation) -> LabelScores:
    scores = [word.score for word in result.words]
    return LabelScores(result.margin, result.base, scores, result.phrases, result.evidence)


def _phrase(text: str, words: Sequence[Word], run: Run) -> Phrase:
    start, end = words[run.first].start, words[run.stop - 1].end
    score = sum(word.score for word in words[run.first : run.stop])
    return Phrase(text[start:end], start, end, score, run.effect)


def _words(
    text: SplitText, scores: Iterator[float], attention: Iterator[float | None]
) -> list[Word]:
    whole, known = text.text, text.reader.known(text.forms)
    per_word = zip(text.spans, known, islice(scores, len(known)), attention, strict=False)
    return [
        Word(whole[start:end], start, end, score, weight, is_known)
        for (start, end), is_known, score, weight in per_word
    ]


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Many new objects trigger full collections, which are slow once torch is loaded."""
    if not gc.isenabled():  # Whoever turned it off, perhaps another thread, will turn it on.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
