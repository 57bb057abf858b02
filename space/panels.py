"""What each tab shows. A panel is a function of the controls' values, and of nothing else."""

import dataclasses
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from hf_rnn import Classifier, Explanation, SenseTagger
from hf_rnn.models.word_reader import WordReader
from hf_rnn.reports import highlights
from hf_rnn.reports.html import explanation_fragment
from hf_rnn.results.explanation import Word
from hf_rnn.runtime.labels import RUNNER_UP
from hf_rnn.runtime.texts import is_mostly_unknown

MAX_CHARACTERS = 2000

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
)
_environment.filters["signed"] = highlights.signed
_show: Any = _environment.get_template("panels.html").module


def refusal(text: str) -> str | None:
    if not text.strip():
        return _show.notice("Type a text first.")
    if len(text) > MAX_CHARACTERS:
        limit = f"the limit is {MAX_CHARACTERS:,}"
        return _show.notice(f"That is {len(text):,} characters, and {limit}. Shorten it.")
    return None


def explained(
    name: str, classifier: Classifier, text: str, clicks: str, **question: str | None
) -> str:
    """
    Args:
        clicks: The key of the text that words were clicked in, a colon, and those words' places.
    """
    (result,) = classifier.explain(text, **question)
    key = str(zlib.crc32(f"{name}\n{text}".encode(errors="replace")))
    clicked_in, _, listed = clicks.partition(":")
    chosen = set(listed.split(",")) if clicked_in == key else set()
    places = [place for place in range(len(result.words)) if str(place) in chosen]
    deleted = [result.words[place] for place in places]
    change = None
    if deleted:
        # Only the margin is needed, which is the same under any method.
        same = {"method": "random", "target": result.target, "against": result.against}
        (after,) = classifier.explain(_without(text, deleted), **same)
        is_signed = result.method not in highlights.UNSIGNED_METHODS
        change = {
            "predicted": -sum(word.score for word in deleted) if is_signed else None,
            "real": after.margin - result.margin,
            "after": after,
        }
    return _show.explained(_card(name, classifier, result), result, key, places, deleted, change)


def compared(text: str, count: int, sides: Sequence[tuple[str, Classifier, str | None]]) -> str:
    """Each side's explanation, and what its model says once its top words are gone."""
    shown: list[dict[str, Any]] = []
    for name, classifier, method in sides:
        (result,) = classifier.explain(text, method=method)
        words = (word for word in result.words if any(map(str.isalnum, word.text)))
        top = sorted(words, key=lambda word: -word.score)[:count]
        if not 0 < len(top) < sum(any(map(str.isalnum, word.text)) for word in result.words):
            return _show.notice("That would leave no words. Delete fewer, or type a longer text.")
        (after,) = classifier.predict(_without(text, top))
        fall, card = result.score - after.scores[result.target], _card(name, classifier, result)
        shown.append({"card": card, "result": result, "top": top, "after": after, "fall": fall})
    return _show.compared(shown)


def stepped(name: str, classifier: Classifier, text: str) -> str:
    return _card(name, classifier, classifier.explain(text, method="attention")[0])


def tagged(tagger: SenseTagger, text: str) -> str:
    words = tagger.tag(text)[0].words
    if not words:
        return _show.notice("This has no words with letters or digits, and only those have senses.")
    return _show.tagged(words)


def _card(name: str, classifier: Classifier, result: Explanation) -> Markup:
    view = dataclasses.asdict(result)
    if highlights.needs_runner_up(view):
        question = {"method": result.method, "target": result.target, "against": RUNNER_UP}
        view["runner_up"] = dataclasses.asdict(classifier.explain(result.text, **question)[0])
    known = [word.known for word in result.words if any(map(str.isalnum, word.text))]
    reader = classifier._predictor().reader
    is_unread = not any(known) or (
        isinstance(reader, WordReader)
        and is_mostly_unknown(reader, [reader.forms_within_limits(result.text)[0]], fewest=2)
    )
    return _show.card(name, Markup(explanation_fragment(view)), is_unread)


def _without(text: str, words: Sequence[Word]) -> str:
    for word in sorted(words, key=lambda word: -word.start):
        text = f"{text[: word.start]} {text[word.end :]}"
    return text
