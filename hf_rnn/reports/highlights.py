"""What every view of an explanation shares: its highlights, its lists and its colours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..core.results import UNFAMILIAR, UNSIGNED_METHODS, Explanation, Prediction
from .reasons import Highlight, highlights, reasons
from .safe_text import abridged, without_breaks

Colour = tuple[int, int, int]

# Blue for and orange against, which stay apart under the common kinds of colour blindness.
FOR, AGAINST, WEIGHT = (37, 112, 214), (224, 110, 20), (112, 78, 190)
# In a text of more highlights than this, only so many have a colour, or all would be a faint wash.
_COLOURED = 15
_NOTED_PHRASE = 0.25  # A phrase is remarked on from this strength.


@dataclass(frozen=True)
class Card:
    """An explanation with what is shown beside it.

    Attributes:
        runner_up: The same text's explanation against its runner-up.
        truth: The labels that the data gives to the text's `row`.
    """

    explanation: Explanation
    runner_up: Explanation | None = None
    row: int | None = None
    truth: list[str] | None = None


class Side(NamedTuple):
    """The scores of one sign: what they say, their colour, and the strongest of them.

    Attributes:
        rest: The sum of the others, if the answer would change without them; or else 0.
    """

    title: str
    colour: Colour
    strongest: list[Highlight]
    rest: float = 0.0


def amount(score: float) -> str:
    """A score's size, with two decimals, or more where it is small."""
    size = abs(score)
    decimals = 0 if size >= 1000 else 2 if size >= 0.01 else 3 if size >= 0.001 else 4
    return "0" if size == 0 else f"{size:.0e}" if size < 5e-5 else f"{size:,.{decimals}f}"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def signed(score: float, minus: str = "−") -> str:
    return "0" if (size := amount(score)) == "0" else f"{'+' if score > 0 else minus}{size}"


def is_signed(explanation: Explanation) -> bool:
    return explanation.method not in UNSIGNED_METHODS


def shown_score(explanation: Explanation, score: float, minus: str = "−") -> str:
    """Against a rival, a score below zero is shown as one above zero for that rival."""
    if not is_signed(explanation):
        return amount(score)
    return signed(score if explanation.against is None else abs(score), minus)


def pieces(explanation: Explanation) -> Iterator[tuple[str, Highlight | None]]:
    """The text in order: each highlight, with the strength to show, and what lies between them."""
    text, position, parts = explanation.text, 0, highlights(explanation)
    faintest = min(sorted((part.strength for part in parts), reverse=True)[:_COLOURED], default=0)
    for part in parts:
        yield abridged(without_breaks(text[position : part.start])), None
        shown = part if part.strength >= faintest else part._replace(strength=0.0)
        yield abridged(without_breaks(part.text)), shown
        position = part.end
    yield abridged(without_breaks(text[position:])), None


def is_known(explanation: Explanation, part: Highlight) -> bool:
    return all(explanation.words[place].known for place in part.places)


def named(part: Highlight) -> str:
    """As a list of reasons shows it."""
    return abridged(without_breaks(part.text)) + f" ×{part.uses}" * (part.uses > 1)


def score_in_words(explanation: Explanation, score: float) -> str:
    return f"{amount(score)} {toward(explanation, score) if is_signed(explanation) else ''}".strip()


def evidence_sentence(explanation: Explanation) -> str | None:
    if not (explanation.words and is_signed(explanation)):
        return None
    target, found = explanation.target, explanation.evidence
    is_share = explanation.value is None and all(0 <= s <= 1 for s in explanation.scores.values())
    if found is None and is_share and target not in explanation.labels:
        return f"No passage gives {target} by itself."
    if found is None:
        return "The reasons are spread: no one passage gives this answer by itself."
    if (found.start, found.end) == (explanation.words[0].start, explanation.words[-1].end):
        return "Evidence: the whole text."
    alone = f"{target} {found.score:.1%}" if is_share else number(found.score)
    return (
        f"Evidence: “{' '.join(abridged(without_breaks(found.text)).split())}” (by itself, {alone})"
    )


def sides(explanation: Explanation, keeps_colours: bool = False) -> list[Side]:
    """The side for the target, and for a signed method the one against it.

    Args:
        keeps_colours: Whether the second of only two labels is blue, whichever is the target.
    """
    above, below = reasons(explanation, 1), reasons(explanation, -1)
    if not is_signed(explanation):
        return [Side("most weight", WEIGHT, above[0])]
    is_swapped = keeps_colours and list(explanation.scores) == [
        explanation.target,
        explanation.against,
    ]
    own, other = (AGAINST, FOR) if is_swapped else (FOR, AGAINST)
    titles = toward(explanation, 1), toward(explanation, -1)
    first, second = titles if explanation.value is None else ("raises it", "lowers it")
    return [Side(first, own, *above), Side(second, other, *below)]


def side_of(both: list[Side], score: float) -> Side:
    return both[0] if score >= 0 else both[-1]


def toward(explanation: Explanation, score: float) -> str:
    """What a score of this sign says."""
    if explanation.value is not None:
        return "up" if score >= 0 else "down"
    if score >= 0:
        return f"for {explanation.target}"
    rival = explanation.against
    return f"against {explanation.target}" if rival is None else f"for {rival}"


def with_only_rival(explanation: Explanation) -> Explanation:
    """Of two labels that compete, what speaks against one speaks for the other."""
    if len(explanation.scores) != 2 or explanation.per_label is not None:
        return explanation
    return replace(explanation, against=runner_up(explanation)[0])


def sum_sentence(explanation: Explanation) -> str | None:
    """How the base and the scores make up the margin, for a method whose scores do."""
    if explanation.base is None:
        return None
    if explanation.value is not None:
        words = signed(explanation.value - explanation.base)
        return f"The model starts at {number(explanation.base)}, and the words add {words}."
    base, words, margin = (
        f"{amount(value)} {toward(explanation, value)}"
        for value in (explanation.base, explanation.margin - explanation.base, explanation.margin)
    )
    return f"The model starts at {base}, and the words add {words}. The margin is {margin}."


def phrase_sentences(explanation: Explanation) -> list[str]:
    """For the highlights that matter, and whose words the model was found to read together."""
    return [
        f"The model reads “{abridged(without_breaks(part.text))}” as one phrase."
        for part in highlights(explanation)
        if part.strength >= _NOTED_PHRASE
        and any(part.start <= phrase.start < part.end for phrase in explanation.phrases)
    ]


def by_label(explanation: Explanation) -> list[Explanation]:
    """What there is to show: for a multi-label model, an explanation for each label that applies.

    Each then has that label as its `target`. The target comes first, applying or not.
    """
    others = (explanation.per_label or {}).items()
    return [explanation] + [
        replace(
            explanation,
            target=label,
            margin=own.margin,
            base=own.base,
            phrases=own.phrases,
            evidence=own.evidence,
            words=[replace(w, score=s) for w, s in zip(explanation.words, own.scores, strict=True)],
        )
        for label, own in others
        if label != explanation.target
    ]


def standing(explanation: Explanation) -> str:
    """What follows the target's name in a heading: its probability, and what it is set against."""
    scores, target, rival = explanation.scores, explanation.target, explanation.against
    if len(scores) == 1 or not all(0 <= score <= 1 for score in scores.values()):
        return number(scores[target]) + ", but the text has no words" * (not explanation.words)
    found = f"{scores[target]:.1%}"
    if not explanation.words:
        return f"{found}, but the text has no words, so it gets no label"
    if explanation.per_label is not None:
        return found if target in explanation.labels else f"{found}, so it does not apply"
    if explanation.label is None:
        return f"{found}, but it is below a minimum that was set, so it gets no label"
    if rival is not None and len(scores) > 2:
        found += f", set against {rival} {scores[rival]:.1%}"
    if target == explanation.label:
        return found
    return f"{found} (the predicted label is {explanation.label})"


def is_unfamiliar(result: Prediction) -> bool:
    return result.familiarity is not None and result.familiarity < UNFAMILIAR


def familiarity_sentence(explanation: Explanation) -> str | None:
    if not (explanation.words and is_unfamiliar(explanation)):
        return None
    return (
        f"Unfamiliar: this text is stranger than {1 - UNFAMILIAR:.0%} of the model's own kind, so "
        "the answer may mean little. Is it on another subject, or in another language?"
    )


def has_runner_up(explanation: Explanation) -> bool:
    competes = explanation.per_label is None and len(explanation.scores) > 2
    return competes and explanation.against is None


def needs_runner_up(explanation: Explanation) -> bool:
    """With more than two labels, scores against all the others do not show the close decision."""
    return has_runner_up(explanation) and is_signed(explanation)


def runner_up(explanation: Explanation) -> tuple[str, float]:
    """The most probable label besides the target, and its probability."""
    others = (pair for pair in explanation.scores.items() if pair[0] != explanation.target)
    return max(others, key=lambda pair: pair[1])


def step_grid(
    explanation: Explanation, max_words: int
) -> tuple[list[str], list[list[float | None]]]:
    """IRAM's steps as in Figure 5.3: column names, and a row of weights per step.

    The last columns are the earlier summaries, with None where one does not exist yet. Of a
    long text only the `max_words` words with the most attention are kept, in their order.
    """
    steps, words = explanation.steps or [], explanation.words
    peaks = [max(weights) for weights in zip(*(step.words for step in steps), strict=True)]
    kept = sorted(sorted(range(len(words)), key=lambda index: -peaks[index])[:max_words])
    names = [words[index].text for index in kept] + [f"step {n}" for n in range(1, len(steps))]
    rows = [[step.words[index] for index in kept] + step.summaries for step in steps]
    return names, [[*row, *[None] * (len(names) - len(row))] for row in rows]
