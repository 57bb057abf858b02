"""What each tab shows. A panel is a function of the controls' values, and of nothing else."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from hf_rnn import Classifier, Explanation, SenseTagger
from hf_rnn.core.labels import RUNNER_UP, Question
from hf_rnn.core.word_reader import WordReader
from hf_rnn.data.unknown_words import is_mostly_unknown
from hf_rnn.reports import highlights, reasons
from hf_rnn.reports.html import explanation_fragment
from hf_rnn.reports.reasons import Highlight

MAX_CHARACTERS = 2000
# A real effect differs from its score if the gap passes this share of the larger, and this size.
_DIFFERENT_SHARE, _DIFFERENT = 0.25, 0.1
_DRAW = 0.1  # Of the margin.

_environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
)
_environment.filters.update(signed=highlights.signed, amount=highlights.amount)
_show: Any = _environment.get_template("panels.html").module


class _After(NamedTuple):
    """What a model says once some words are gone. `score` and `margin` are the target's."""

    labels: list[str]
    score: float
    margin: float


def refusal(text: str) -> str | None:
    if not text.strip():
        return _show.notice("Type a text first.")
    if len(text) > MAX_CHARACTERS:
        limit = f"the limit is {MAX_CHARACTERS:,}"
        return _show.notice(f"That is {len(text):,} characters, and {limit}. Shorten it.")
    return None


def explained(name: str, classifier: Classifier, text: str, **question: Any) -> str:
    (result,) = classifier.explain(text, **question)
    return _show.explained(_card(name, classifier, result), _key(name, text))


def deleted(name: str, classifier: Classifier, text: str, clicks: str, **question: Any) -> str:
    """What deleting some words does, beside what their scores said.

    Args:
        clicks: The key of the text that words were clicked in, a colon, and those words' places.
    """
    clicked_in, _, listed = clicks.partition(":")
    if clicked_in != _key(name, text) or not listed:
        return ""
    (result,), places = classifier.explain(text, **question), listed.split(",")
    parts = [part for part in reasons.highlights(result) if str(part.places[0]) in places]
    after = _after_deleting(classifier, result, parts)
    real = after.margin - result.margin
    predicted = -sum(part.score for part in parts) if highlights.is_signed(result) else None
    reason, slight = None, _DIFFERENT * classifier.predictor.labels.unit
    if predicted is not None and abs(real - predicted) > slight:
        reason = _why_it_differs(result, predicted, real)
    return _show.deleted(result, after, parts, _movement(result, after), predicted, real, reason)


def _why_it_differs(result: Explanation, predicted: float, real: float) -> str | None:
    if abs(real - predicted) <= _DIFFERENT_SHARE * max(abs(real), abs(predicted)):
        return None
    if result.method == "leave_one_out":
        return "Each score is for deleting that word alone, and these words affect each other."
    if result.method != "shapley":
        return (
            f"{result.method} does not measure what deleting these words from this text does, and "
            "their deletion also changes how the model reads their neighbours."
        )
    average = "A score is an average over all the ways of keeping the other words."
    if real * predicted < 0:
        return f"{average} With all of them there, the model reads this part the other way round."
    if abs(real) < abs(predicted):
        return f"{average} With all of them there, they already say much of what this part says."
    return f"{average} With all of them there, some of them count only because of this part."


def _movement(before: Explanation, after: _After) -> str:
    """How the target's probability changes, with as many decimals as it takes to show."""
    shares = before.scores[before.target], after.score
    if before.value is not None:
        return "goes from {} to {}".format(*map(highlights.number, shares))
    for decimals in range(5):
        first, second = (f"{share:.{decimals}%}" for share in shares)
        if first != second and not {float(first[:-1]), float(second[:-1])} & {0, 100}:
            break
    return (
        f"stays at about {shares[0]:.1%}" if first == second else f"goes from {first} to {second}"
    )


class _Side(NamedTuple):
    """`lost` is the share of the margin that goes with the `top` words."""

    title: str
    card: Markup
    result: Explanation
    top: list[Highlight]
    after: _After
    movement: str
    lost: float


def compared(text: str, count: int, sides: Sequence[tuple[str, Classifier, str | None]]) -> str:
    """Each side's card, and what its model says without the first reasons that the card lists.

    They are judged by the margin, since the probability hardly moves on a clear-cut text. To undo
    the answer is all that is asked, so more than the whole margin counts no more.
    """
    shown = []
    for name, classifier, method in sides:
        (result,) = classifier.explain(text, method=method)
        parts, lead = reasons.highlights(result), result.margin
        if sum(not reasons.is_mark(part.text) for part in parts) <= count:
            return _show.notice("That would leave no words. Delete fewer, or type a longer text.")
        if result.value is not None:  # A number leads by how far the words have moved it.
            lead -= _after_deleting(classifier, result, parts).margin
        sign = -1 if lead < 0 and highlights.is_signed(result) else 1
        top = reasons.reasons(result, sign)[0][:count]
        chosen = {part.text.casefold() for part in top}
        after = _after_deleting(
            classifier, result, [p for p in parts if p.text.casefold() in chosen]
        )
        lost, card = (
            min((result.margin - after.margin) / (lead or 1), 1),
            _card(name, classifier, result),
        )
        title = result.method if sides[0][0] == sides[1][0] else f"{result.method} on {name}"
        shown.append(_Side(title, card, result, top, after, _movement(result, after), lost))
    worse, better = sorted(shown, key=lambda side: side.lost)
    if worse.result.target != better.result.target:
        outcome = "The models give different labels, so their explanations cannot be compared."
    elif better.lost - worse.lost < _DRAW:
        outcome = "A draw: deleting either side's reasons weakens the answer about as much."
    else:
        outcome = (
            f"{better.title} wins. Without its reasons, {better.result.target} {better.movement}. "
            f"Without those of {worse.title}, it {worse.movement}."
        )
    return _show.compared(outcome, shown)


def stepped(name: str, classifier: Classifier, text: str) -> str:
    return _card(name, classifier, classifier.explain(text, method="attention")[0])


def tagged(tagger: SenseTagger, text: str) -> str:
    words, reader = tagger.tag(text)[0].words, tagger.tokenizer.reader
    if not words:
        return _show.notice("This has no words with letters or digits, and only those have senses.")
    typed = [word.text for word in words]
    known = reader.known(list(map(reader.form, typed)))
    return _show.tagged(words, known, _is_unread(reader, typed))


def _card(name: str, classifier: Classifier, result: Explanation) -> Markup:
    contrast = None
    if highlights.needs_runner_up(result):
        question: dict[str, Any] = {
            "method": result.method,
            "target": result.target,
            "against": RUNNER_UP,
        }
        (contrast,) = classifier.explain(result.text, **question)
    return _show.card(name, Markup(explanation_fragment(highlights.Card(result, contrast))))


def _is_unread(reader: WordReader, typed: Sequence[str]) -> bool:
    """Words with a capital are left out, since an unknown one may just be a name."""
    words = list(filter(_has_letters, typed))
    forms = list(map(reader.form, [word for word in words if not word.istitle()] or words))
    return bool(forms) and (not any(reader.known(forms)) or is_mostly_unknown(reader, [forms], 2))


def _has_letters(word: str) -> bool:
    return any(map(str.isalnum, word))


def _key(name: str, text: str) -> str:
    return str(zlib.crc32(f"{name}\n{text}".encode(errors="replace")))


def _after_deleting(
    classifier: Classifier, result: Explanation, parts: Sequence[Highlight]
) -> _After:
    """The other words stay just as the model read them. The text is not split anew."""
    predictor, gone = classifier.predictor, {place for part in parts for place in part.places}
    (text,), labels = predictor.split(result.text), predictor.labels
    kept = [form for place, form in enumerate(text.forms) if place not in gone]
    logits = predictor.logits([kept])
    outputs, asked = labels.outputs(logits), Question(labels, result.target, result.against)
    margin = labels.margins(logits)[0] @ asked.comparison(logits).contrasts[0]
    given = [labels.names[index] for index in labels.given(logits, outputs)[0] if kept]
    return _After(given, float(outputs[0, labels.index(result.target)]), float(margin))
