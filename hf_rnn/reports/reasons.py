"""From an explanation's exact word scores to the highlights and the reasons that a person reads."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.results import Explanation, Word
from ..core.unspaced import UNSPACED

LISTED_WORDS = 5
# A reason is listed from this share of the strongest on its side, and this share of the text's.
_SHARE_OF_SIDE, _SHARE_OF_TEXT = 0.6, 0.1
# A word such as "the", or a mark, is listed only if it is so many times as strong as all others.
_EMPTY_LEAD = 2.0
_REACH = 4  # A negator looks so many words ahead for what it negates.

_NEGATOR = re.compile(
    r"not|no|never|nor|neither|none|nothing|nobody|without|hardly|barely|scarcely|cannot|.*n['’`]t"
    r"|(do|does|did|is|was|were|are|ca|wo|could|would|should|has|have|had)? ?nt"
    r"|nicht|kein(e[mnrs]?)?|nie|niemals|ohne|pas|jamais|sans|aucune?|nunca|jamás|non|não|niet|geen"
    r"|не|нет|ни|без|değil|不|没有?|لا|ليس"
)
# These come between a negator and what it negates.
_FILLERS = re.compile(
    "an?|the|any|all|at|as|so|too|very|really|that|this|its?|be|been|being|even|ever|quite|exactly"
    "|always|entirely|particularly|especially|much|more|most|to|of|in|for|with|on|my|your|our|i|you"
    "|we|they|s?he|me|him|her|them|one|have|get|got|seem|sehr|ganz|besonders|muy|très"
)
_EMPTY = re.compile(
    "an?|the|this|that|these|those|it|its|i|you|your|we|our|they|their|s?he|his|her|me|my|is|are|am"
    "|was|were|be|been|do|does|did|have|has|had|and|or|of|to|in|on|at|for|with|from|by|as"
)
_CONTRACTION = re.compile(r"n['’`]?t|['’`](s|re|ve|ll|d|m|t)", re.IGNORECASE)
_EMOTICON = re.compile(r"[:;][-']?[()/\\\[\]*]+|[()]+[-']?[:;]")
_JOINERS = "-'’`_"


class Highlight(NamedTuple):
    """A whole word as typed, a negator with what it negates, or a phrase.

    Attributes:
        score: The sum of its words' scores.
        places: The indices of those words.
        strength: Its score's size, from 0 to 1 for the text's largest.
        uses: In a list of reasons, how many equal highlights it stands for.
    """

    text: str
    start: int
    end: int
    score: float
    places: range
    strength: float
    uses: int = 1


def highlights(explanation: Explanation) -> list[Highlight]:
    """In the text's order. Each word is in exactly one."""
    text, words, typed = explanation.text, explanation.words, _typed_words(explanation.words)
    starts = {word.start: place for place, word in enumerate(words)}
    ends = {word.end: place + 1 for place, word in enumerate(words)}
    phrases = [range(starts[each.start], ends[each.end]) for each in explanation.phrases]
    joined: list[range] = []
    for run in sorted([*typed, *phrases, *_negations(words, typed)], key=lambda run: run.start):
        if joined and run.start < joined[-1].stop:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, run.stop))
        else:
            joined.append(run)
    scores = [_score(words, run) for run in joined]
    largest = max(map(abs, scores), default=0) or 1
    return [
        Highlight(text[start:end], start, end, score, run, abs(score) / largest)
        for run, score in zip(joined, scores, strict=True)
        for start, end in [(words[run[0]].start, words[run[-1]].end)]
    ]


def _ranked(parts: Sequence[Highlight], sign: int) -> list[Highlight]:
    """Those of one sign that say something, the strongest first, with equal ones added up."""
    merged: dict[str, Highlight] = {}
    for part in parts:
        if first := merged.get(key := part.text.casefold()):
            part = first._replace(score=first.score + part.score, uses=first.uses + 1)
        merged[key] = part
    own = sorted((p for p in merged.values() if sign * p.score > 0), key=lambda p: -abs(p.score))
    full = [p for p in own if not (is_mark(p.text) or _EMPTY.fullmatch(p.text.casefold()))]
    least = _EMPTY_LEAD * abs(full[0].score) if full else 0
    return [part for part in own if abs(part.score) / part.uses > least] + full


def reasons(explanation: Explanation, sign: int) -> tuple[list[Highlight], float]:
    """The strongest reasons of one sign; and the sum of that side's other scores, if the answer
    would change without them, or else 0."""
    parts = highlights(explanation)
    own, largest = _ranked(parts, sign), max((abs(part.score) for part in parts), default=0)
    if own:
        least = max(_SHARE_OF_SIDE * abs(own[0].score), _SHARE_OF_TEXT * largest * (sign < 0))
        own = [part for part in own if abs(part.score) >= least][:LISTED_WORDS]
    # How far the answer is from changing: a number's answer is the way that the words move it.
    lead = explanation.margin if explanation.value is None else sum(part.score for part in parts)
    shown = {part.text.casefold() for part in own}
    rest = sum(p.score for p in parts if sign * p.score > 0 and p.text.casefold() not in shown)
    return own, rest if sign * rest >= sign * lead > 0 else 0.0


def is_mark(text: str) -> bool:
    """Whether it is punctuation. A smiley is not."""
    is_punctuation = all(unicodedata.category(each)[0] == "P" or each in "` " for each in text)
    return is_punctuation and not _EMOTICON.fullmatch(text)


def _score(words: Sequence[Word], run: range) -> float:
    return sum(words[place].score for place in run)


def _typed_words(words: Sequence[Word]) -> list[range]:
    """A model reads "can't" and "well-made" as several words, and a person as one."""

    def continues(place: int) -> bool:
        before, own = words[place - 1], words[place]
        ending = "".join(word.text for word in words[place : place + 2]) * (own.text in "'’")
        if _CONTRACTION.fullmatch(ending or own.text) and before.text[-1].isalpha():
            return own.start - before.end <= 1  # Some corpora write "ca n't" and "ain 't".
        if before.end != own.start or UNSPACED.match(before.text[-1]) or UNSPACED.match(own.text):
            return False
        if own.text in _JOINERS:
            after = words[place + 1] if place + 1 < len(words) else own
            return before.text[-1].isalnum() and after.start == own.end and after.text[0].isalnum()
        return own.text[0].isalnum() and (
            before.text[-1].isalnum()
            or (before.text in _JOINERS and place > 1 and continues(place - 1))
        )

    edges = [place for place in range(len(words)) if not (place and continues(place))]
    return list(map(range, edges, [*edges[1:], len(words)]))


def _negations(words: Sequence[Word], typed: Sequence[range]) -> Iterator[range]:
    """From each negator to the word that it negates, or else back to the word before it."""
    spelt = ["".join(words[place].text for place in run).casefold() for run in typed]
    for index, run in enumerate(typed):
        if not _NEGATOR.fullmatch(spelt[index]):
            continue
        ahead = []
        for other in range(index + 1, min(index + 1 + _REACH, len(typed))):
            if is_mark(spelt[other]) or spelt[other] in ("but", "and", "because"):
                break
            ahead.append(other)
        if ahead:
            first, *later = [
                each for each in ahead if not _FILLERS.fullmatch(spelt[each])
            ] or ahead[-1:]
            # In "doesn't look good", the word that counts comes after the verb.
            sizes = {other: abs(_score(words, typed[other])) / 2 for other in later}
            sizes = {first: abs(_score(words, typed[first]))} | sizes
            yield range(run.start, typed[max(sizes, key=sizes.__getitem__)].stop)
        elif index and not is_mark(spelt[index - 1]):
            yield range(typed[index - 1].start, run.stop)
