"""Results for a terminal. Users' text goes in as `Text`, so Rich never reads it as markup."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.color import Color
from rich.console import Group, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ..core.results import Explanation, Prediction
from ..results.evaluation import Description
from .highlights import (
    WEIGHT,
    Card,
    Colour,
    by_label,
    evidence_sentence,
    familiarity_sentence,
    has_runner_up,
    named,
    phrase_sentences,
    pieces,
    runner_up,
    shown_score,
    side_of,
    sides,
    standing,
    step_grid,
    sum_sentence,
)
from .reasons import LISTED_WORDS
from .safe_text import abridged, one_line, printable
from .wording import class_figures

_GRID_WORDS, _MATRIX_LABELS = 30, 10
_FAINT = 0.08


def prediction(result: Prediction, has_labels: bool = True) -> str:
    """One line: the labels and the top probability, or the value; then the text. Tabs part them."""
    text = abridged(result.text) if result.truncated else result.text
    if not has_labels:
        return f"{'' if result.value is None else format(result.value, '.6g')}\t{one_line(text)}"
    return f"{one_line(', '.join(result.labels))}\t{result.score:.3f}\t{one_line(text)}"


def explanation(card: Card) -> Group:
    result = card.explanation
    parts = [part for own in by_label(result) for part in _label_and_words(own)]
    if caution := familiarity_sentence(result):
        parts.insert(1, Text(caution, "yellow"))
    if card.runner_up:
        parts += _word_lists(card.runner_up, indent=4)
    if unknown := list(dict.fromkeys(word.text for word in result.words if not word.known)):
        more = " …" * (len(unknown) > LISTED_WORDS)
        parts.append(
            Text(f"  unknown words: {one_line(' '.join(unknown[:LISTED_WORDS]))}{more}", "dim")
        )
    if result.steps and result.words:
        parts.append(_steps(result))
    return Group(*parts, "")


def _label_and_words(result: Explanation) -> list[RenderableType]:
    """The text in colour, then the strongest words with their scores, which need no colour."""
    heading = Text.assemble((one_line(result.target), "bold"), f" {one_line(standing(result))}")
    heading.append(f"  ({result.method})", "dim")
    text, both = Text(), sides(result)
    for piece, part in pieces(result):
        text.append(
            printable(piece), part and _shade(side_of(both, part.score).colour, part.strength)
        )
    evidence = [cell(sentence)] if (sentence := evidence_sentence(result)) else []
    parts: list[RenderableType] = [heading, *evidence, text, *_word_lists(result, indent=2)]
    notes = filter(None, [*phrase_sentences(result), sum_sentence(result)])
    parts += [Text(f"  {one_line(note)}", "dim") for note in notes]
    if has_runner_up(result):
        label, probability = runner_up(result)
        title = "runner-up" if result.target == result.label else "strongest rival"
        parts.append(Text.assemble((f"  {title}: ", "dim"), f"{one_line(label)} {probability:.1%}"))
    return parts


def _word_lists(result: Explanation, indent: int) -> Iterator[Text]:
    for title, _, strongest, rest in sides(result):
        if strongest:
            pairs = [(named(part), part.score) for part in strongest]
            pairs += [("(all other words)", rest)] * bool(rest)
            listed = (
                f"{one_line(name)} {shown_score(result, score, '-')}" for name, score in pairs
            )
            yield Text.assemble((f"{' ' * indent}{one_line(title)}: ", "dim"), "  ".join(listed))


def evaluation(found: Description) -> Group:
    parts: list[RenderableType] = list(map(cell, [found.line, *found.cautions]))
    if result := found.classes:
        parts.append(classes := table("label", "precision", "recall", "F1", "texts"))
        for label, scores in result.per_class.items():
            classes.add_row(cell(label), *class_figures(scores), f"{scores.support:,}")
    if result and found.has_matrix and len(result.confusion) <= _MATRIX_LABELS:
        parts.append(matrix := table("true \\ predicted", *result.confusion))
        for label, row in result.confusion.items():
            matrix.add_row(cell(label), *(f"{count:,}" for count in row.values()))
    return Group(*parts)


def _steps(result: Explanation) -> Table:
    """Figure 5.3 on its side, since a terminal has more rows than columns to spare."""
    names, rows = step_grid(result, _GRID_WORDS)
    grid = table("attention on", *(f"step {number}" for number in range(1, len(rows) + 1)))
    first_summary = len(names) - len(rows) + 1
    for place, (name, *weights) in enumerate(zip(names, *rows, strict=True)):
        cells = (
            "" if w is None else Text(f" {w:.2f} ", _shade(WEIGHT, w**0.5) or "dim")
            for w in weights
        )
        grid.add_row(
            cell(name) if place < first_summary else Text(f"summary of {name}", "italic"), *cells
        )
    return grid


def _shade(colour: Colour, strength: float) -> Style | None:
    """Dark text on a tint, so that it reads alike on light and dark terminals."""
    if strength < _FAINT:
        return None
    tint = (255 + (channel - 255) * (0.12 + 0.68 * strength) for channel in colour)
    return Style(color="black", bgcolor=Color.from_rgb(*tint))


def table(*headers: str, left: Sequence[str] = ("verdict",)) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    for place, header in enumerate(headers):
        grid.add_column(
            cell(header),
            justify="right" if place and header not in left else "left",
            overflow="fold",
        )
    return grid


def cell(text: str) -> Text:
    return Text(one_line(text))
