"""One text as the page shows it."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from ...core.predictor import Predictor
from ...core.results import Explanation
from ...explainers.running import explain_texts
from ...reports.highlights import evidence_sentence, pieces
from ...reports.reasons import is_mark

_SHOWN_CHARACTERS = 20_000


def blind_card(text: str) -> dict[str, Any]:
    """Nothing of the model's may sway the answer, and no hint may be taken from the text."""
    return {"pieces": [{"text": _shown(text)}], "guess": None}


def card_with_guess(predictor: Predictor, text: str) -> dict[str, Any]:
    (result,) = explain_texts(predictor, predictor.split(_shown(text)))
    return {
        "pieces": list(_pieces(result)),
        "guess": result.labels,
        "scores": result.scores,
        "evidence": evidence_sentence(result),
    }


def _shown(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]} […]"


def _pieces(result: Explanation) -> Iterator[dict[str, Any]]:
    """The words, each with the strength of its highlight, and what lies between them."""
    parts, position = [part for _, part in pieces(result) if part], 0
    starts, evidence = [part.start for part in parts], result.evidence
    if evidence and len(evidence.text) == result.words[-1].end - result.words[0].start:
        evidence = None  # Underlining the whole text would point to nothing.

    def piece(start: int, end: int) -> dict[str, Any]:
        is_evidence = evidence is not None and evidence.start <= start and end <= evidence.end
        return {"text": result.text[start:end], "isEvidence": is_evidence}

    for word in result.words:
        part = parts[bisect_right(starts, word.start) - 1]
        strength = part.strength if part.score > 0 else -part.strength
        yield piece(position, word.start)
        yield piece(word.start, word.end) | {"strength": strength, "isWord": not is_mark(word.text)}
        position = word.end
    yield piece(position, len(result.text))
