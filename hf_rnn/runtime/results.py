"""From a model's arrays to the `Prediction`s and `Explanation`s that users get."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, repeat
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..models.phrases import Run
from ..results.explanation import Explanation, LabelScores, Phrase, Prediction, Step, Word
from .labels import Labels, Question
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
    """

    logits: np.ndarray
    attention: np.ndarray | None
    contributions: Attribution | None
    steps: list[list[Step]] | None = None


def to_predictions(
    labels: Labels, texts: Sequence[SplitText], logits: np.ndarray, min_score: float | None = None
) -> list[Prediction]:
    found = _prediction_fields(labels, texts, logits)
    results = [Prediction(*fields, labels=applying) for fields, applying in found]
    if min_score is None:
        return results
    if not 0 <= min_score <= 1:
        raise InputError(f"--min-score is a probability, from 0 to 1, and not {min_score}.")
    return [
        replace(
            result,
            label=result.label if result.score >= min_score else None,
            labels=[label for label in result.labels if result.scores[label] >= min_score],
        )
        for result in results
    ]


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
    scores, weights = iter(attribution.scores.tolist()), inspection.attention
    attention = repeat(None) if weights is None else iter(weights.tolist())
    columns: Iterator[Any] = zip(
        _prediction_fields(labels, texts, logits),
        [names[target] for target in targets.tolist()],
        (labels.margins(logits) * contrasts).sum(-1).tolist(),
        nothing if attribution.base is None else attribution.base.tolist(),
        (_words(text, scores, attention) for text in texts),
        attribution.phrases or [()] * len(texts),
        inspection.steps or nothing,
        nothing if rivals is None else [names[rival] for rival in rivals.tolist()],
        strict=True,
    )
    with garbage_collection_paused():
        return [
            Explanation(
                text,
                label,
                score,
                probabilities,
                truncated,
                method,
                target,
                margin,
                base,
                words,
                steps,
                rival,
                labels=applying,
                phrases=[_phrase(text, words, run) for run in phrases],
            )
            for (
                (text, label, score, probabilities, truncated),
                applying,
            ), target, margin, base, words, phrases, steps, rival in columns
        ]


def with_every_label(
    explain: Callable[[Sequence[SplitText], Question], list[Explanation]],
    labels: Labels,
    texts: Sequence[SplitText],
    question: Question,
) -> list[Explanation]:
    """Explain texts, and for a multi-label model, again for each other label that applies."""
    results = explain(texts, question)
    if not labels.is_multi_label:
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
    return LabelScores(result.margin, result.base, scores, result.phrases)


def _phrase(text: str, words: Sequence[Word], run: Run) -> Phrase:
    start, end = words[run.first].start, words[run.stop - 1].end
    score = sum(word.score for word in words[run.first : run.stop])
    return Phrase(text[start:end], start, end, score, run.effect)


def _prediction_fields(
    labels: Labels, texts: Sequence[SplitText], logits: np.ndarray
) -> Iterator[tuple[tuple[Any, ...], list[str]]]:
    """Each text's positional fields, and the labels that apply to it."""
    names, probabilities = labels.names, labels.probabilities(logits)
    bests = logits.argmax(-1).tolist()
    applying = [[names[best]] for best in bests]
    if labels.is_multi_label:
        applying = [
            [names[index] for index in sorted(flags.nonzero()[0], key=(-row).__getitem__)]
            for flags, row in zip(labels.applying(probabilities), logits, strict=True)
        ]
    for text, row, best, own in zip(texts, probabilities.tolist(), bests, applying, strict=True):
        scores = dict(zip(names, row, strict=True))
        yield (text.text, names[best], row[best], scores, text.truncated), own


def _words(text: SplitText, scores: Iterator[float], attention: Iterator[Any]) -> list[Word]:
    whole, known = text.text, text.reader.known(text.forms)
    per_word = zip(text.spans, known, islice(scores, len(known)), attention, strict=False)
    return [
        Word(whole[start:end], start, end, score, weight, is_known)
        for (start, end), is_known, score, weight in per_word
    ]


@contextmanager
def garbage_collection_paused() -> Iterator[None]:
    """Many new objects trigger full collections, which are slow once torch is loaded."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
