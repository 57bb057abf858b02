"""The passage that best speaks for an explanation's label, checked by running the model on it."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from operator import attrgetter

import numpy as np

from .labels import Comparison
from .predictor import Predictor
from .results import Evidence, Explanation, Word
from .texts import Forms, SplitText

MOST_WORDS, _FEWEST_IN_A_CLAUSE = 40, 3
_TRIED = 4  # So many passages of a text are run, those whose words have the highest scores.

_SENTENCE_END = re.compile(r"""[.!?…।؟]+["')\]”’]*(?=\s)|[。！？]+[」”]?|\n\s*\n|(?=<br)""")
_CONJUNCTIONS = ("but", "although", "though", "whereas", "however", "yet", "and", "so")
_CLAUSE_END = re.compile(
    rf"[,;:]\s|[，；、—\n]|\s[-–]+\s|\s(?=(?:{'|'.join(_CONJUNCTIONS[:4])})\s)"
)
_LOOSE_ENDS = frozenset([",", ";", ":", "-", "--", "–", "—", "，", "；", "、"])
_START = attrgetter("start")

Passage = tuple[int, int]  # From one word up to another.


def find_evidence(
    predictor: Predictor,
    texts: Sequence[SplitText],
    results: Sequence[Explanation],
    logits: np.ndarray,
    comparison: Comparison,
) -> list[Evidence | None]:
    """None for a text of which no passage gives the target alone. For a number, a passage must move
    it the same way as the whole text does.

    Args:
        logits: Those of the whole texts, and `comparison` is what was explained of each.
    """
    labels, owners, passages, sides = predictor.labels, list[int](), list[Passage](), []
    for index, result in enumerate(results):
        totals = [0.0, *accumulate(word.score for word in result.words)]
        sides.append(side := 1 if labels.are_probabilities or totals[-1] >= 0 else -1)
        # A margin grows with the root of a passage's length.
        worth = {
            (first, stop): side * (totals[stop] - totals[first]) / (stop - first + 4) ** 0.5
            for first, stop in _passages(result.text, result.words)
        }
        best = sorted((each for each in worth if worth[each] > 0), key=lambda each: -worth[each])
        best = best[:_TRIED]
        if len({stop - first for first, stop in worth}) < len(worth):
            best = [_first_copy(each, worth, texts[index].forms) for each in best]
        passages += best
        owners += [index] * len(best)

    own, rows = logits[owners], np.array(owners, int)
    parts = {
        place: texts[index].forms[first:stop]
        for place, (index, (first, stop)) in enumerate(zip(owners, passages, strict=True))
        if stop - first < len(texts[index].forms)
    }
    if parts:
        own[list(parts)] = predictor.logits(list(parts.values()))
    outputs, targets = labels.outputs(own), (np.arange(len(rows)), comparison.targets[rows])
    leads = (labels.margins(own) * comparison.contrasts[rows]).sum(1)
    scores = outputs[targets]
    if not labels.are_probabilities:
        leads = (leads - predictor.logits([[]])[0, targets[1]]) * np.take(sides, rows)
        gives = leads > 0
    elif comparison.rivals is None and (labels.compete or labels.several_may_apply):
        gives, leads = labels.applying(outputs)[targets], scores
    else:
        gives = leads > 0

    found: list[Evidence | None] = [None] * len(results)
    for place in np.flatnonzero(gives)[np.argsort(-leads[gives], kind="stable")].tolist():
        if found[index := owners[place]] is None:
            result, (first, stop) = results[index], passages[place]
            start, end = result.words[first].start, result.words[stop - 1].end
            found[index] = Evidence(result.text[start:end], start, end, float(scores[place]))
    return found


def _first_copy(passage: Passage, every: Iterable[Passage], forms: Forms) -> Passage:
    """Of repeated passages, rounding errors would choose one."""
    own = forms[slice(*passage)]
    return next((a, b) for a, b in every if b - a == len(own) and forms[a:b] == own)


def _passages(text: str, words: Sequence[Word]) -> Iterator[Passage]:
    """The sentences and their clauses, with any that is too long cut into equal parts."""
    text = text[: words[-1].end if words else 0]
    # The full stop of "Mr." is part of its word, and ends no sentence.
    ends = [
        place
        for match in _SENTENCE_END.finditer(text)
        if (place := bisect_left(words, match.end(), key=_START))
        and not (match[0] == "." and words[place - 1].text[0].isalpha())
    ]
    breaks = [bisect_left(words, match.end(), key=_START) for match in _CLAUSE_END.finditer(text)]
    for first, stop in pairwise([0, *ends, len(words)]):
        edges = [first]
        for place in breaks[bisect_left(breaks, first) : bisect_left(breaks, stop)]:
            if min(place - edges[-1], stop - place) >= _FEWEST_IN_A_CLAUSE:
                edges.append(place)
        if len(edges) > 1 and stop - first <= MOST_WORDS:
            yield first, stop
        for low, high in pairwise([*edges, stop]):
            if len(edges) > 1:
                low += words[low].text in _CONJUNCTIONS
                high -= words[high - 1].text in _LOOSE_ENDS
            if count := -((low - high) // MOST_WORDS):
                yield from pairwise(low + (high - low) * part // count for part in range(count + 1))
