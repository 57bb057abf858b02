"""Results for a terminal. Users' text goes in as `Text`, so Rich never reads it as markup."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.color import Color
from rich.console import Group, RenderableType
from rich.style import Style
from rich.table import Table
from rich.text import Text

from .highlights import (
    LISTED_WORDS,
    WEIGHT,
    Result,
    abridged,
    by_label,
    colour_of,
    has_runner_up,
    is_signed,
    pieces,
    printable,
    runner_up,
    sides,
    standing,
    step_grid,
    strongest_words,
)

_GRID_WORDS, _MATRIX_LABELS = 30, 10
_FAINT = 0.08


def prediction(result: Result) -> str:
    """One line: the labels, the top probability and the text, separated by tabs."""
    text = abridged(result["text"]) if result["truncated"] else result["text"]
    labels = _one_line(", ".join(result["labels"]))
    return f"{labels}\t{result['score']:.3f}\t{_one_line(text)}"


def explanation(result: Result) -> Group:
    parts = [part for view in by_label(result) for part in _label_and_words(view)]
    if unknown := list(
        dict.fromkeys(word["text"] for word in result["words"] if not word["known"])
    ):
        more = " …" * (len(unknown) > LISTED_WORDS)
        parts.append(
            Text(f"  unknown words: {_one_line(' '.join(unknown[:LISTED_WORDS]))}{more}", "dim")
        )
    if result["steps"] and result["words"]:
        parts.append(_steps(result))
    return Group(*parts, "")


def _label_and_words(result: Result) -> list[RenderableType]:
    """The text in colour, then the strongest words with their scores, which need no colour."""
    heading = Text.assemble((_one_line(result["label"]), "bold"), f" {standing(result)}")
    heading.append(f"  ({result['method']})", "dim")
    text = Text()
    for piece, word, strength in pieces(result):
        text.append(
            printable(piece), _shade(colour_of(result, word["score"]), strength) if word else None
        )
    parts: list[RenderableType] = [heading, text]

    if is_signed(result):
        parts += _word_lists(result, sides(result), "+.2f", indent=2)
    else:
        parts += _word_lists(result, ["most weight"], ".2f", indent=2)
    if has_runner_up(result):
        label, probability = runner_up(result)
        title = "runner-up" if result["target"] == result["label"] else "strongest rival"
        parts.append(
            Text.assemble((f"  {title}: ", "dim"), f"{_one_line(label)} {probability:.1%}")
        )
    if contrast := result.get("runner_up"):
        parts += _word_lists(contrast, sides(contrast), "+.2f", indent=4)
    return parts


def _word_lists(result: Result, titles: Sequence[str], style: str, indent: int) -> Iterator[Text]:
    """A line of the words with the highest scores, and with a second title, one of the lowest."""
    for title, sign in zip(titles, (1, -1), strict=False):
        if words := strongest_words(result, sign):
            listed = (f"{_one_line(word['text'])} {word['score']:{style}}" for word in words)
            yield Text.assemble((f"{' ' * indent}{_one_line(title)}: ", "dim"), "  ".join(listed))


def evaluation(result: Result) -> Group:
    several = result.get("is_multi_label")
    right = "micro-F1 {micro_f1:.4f}, all labels right" if several else "accuracy"
    line = (
        "{examples:,} texts: " + right + " {accuracy:.4f}, macro-F1 {macro_f1:.4f}, "
        "Brier {brier:.4f}, calibration error {calibration_error:.4f}"
    )
    summary = Text(line.format(**result))
    classes = table("label", "precision", "recall", "F1", "texts")
    for label, scores in result["per_class"].items():
        classes.add_row(
            cell(label),
            *(f"{scores[key]:.3f}" for key in ("precision", "recall", "f1")),
            f"{scores['support']:,}",
        )
    if several or len(result["confusion"]) > _MATRIX_LABELS:
        return Group(summary, classes)
    matrix = table("true \\ predicted", *result["confusion"])
    for label, row in result["confusion"].items():
        matrix.add_row(cell(label), *(f"{count:,}" for count in row.values()))
    return Group(summary, classes, matrix)


def _steps(result: Result) -> Table:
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


def _shade(colour: tuple[int, int, int], strength: float) -> Style | None:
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
    return Text(_one_line(text))


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
