"""Plots, drawn without pyplot so that no global state or window is involved."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.figure import Figure

from ..core.results import Explanation
from .highlights import (
    WEIGHT,
    Colour,
    is_signed,
    side_of,
    sides,
    standing,
    step_grid,
)
from .reasons import highlights
from .safe_text import printable

MAX_WORDS = 40

# Dollar signs stay dollar signs, and an SVG's words stay text that the viewer's fonts draw.
STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "hf_rnn",
    "font.size": 10,
}


def explanations(results: Sequence[Explanation], file_format: str) -> bytes:
    """One panel per text: IRAM's steps as in Figure 5.3, or else a bar for each word's score."""
    with rc_context(STYLE):
        figure, panels = _panels([len(result.words) + 2 for result in results], height=2.5)
        for axes, result in zip(panels, results, strict=True):
            (_draw_steps if result.steps and result.words else _draw_scores)(axes, result)
            axes.set_title(
                f"{_short(result.target)} {printable(standing(result))}",
                loc="left",
                fontweight="bold",
            )
        return render(figure, file_format)


def _draw_scores(axes: Any, result: Explanation) -> None:
    strongest = sorted(highlights(result), key=lambda part: -part.strength)[:MAX_WORDS]
    parts, both = sorted(strongest, key=lambda part: part.start), sides(result)
    scores = [part.score for part in parts]
    axes.bar(range(len(parts)), scores, color=[rgb(side_of(both, s).colour) for s in scores])
    axes.axhline(0, color="0.35", linewidth=0.8)
    lines = [result.method]
    if is_signed(result):
        lines.append(f"for {_short(result.target)}")
        lines += [f"against {_short(result.against)}"] if result.against is not None else []
    axes.set_ylabel("\n".join(lines))
    _name_columns(axes, [part.text for part in parts])
    _note_omissions(axes, result)


def _draw_steps(axes: Any, result: Explanation) -> None:
    names, rows = step_grid(result, MAX_WORDS)
    shades = LinearSegmentedColormap.from_list(
        "weight", [(1.0, 1.0, 1.0), rgb(WEIGHT)]
    ).with_extremes(bad="0.92")
    weights = np.array(rows, dtype=float)
    axes.imshow(weights, cmap=shades, norm=PowerNorm(0.5, 0, 1), aspect="auto")
    for row, column in np.argwhere(weights >= 0.1):
        weight = weights[row, column]
        label = f"{weight:.2f}".lstrip("0")[:3]
        axes.text(
            column,
            row,
            label,
            ha="center",
            va="center",
            fontsize=8,
            color="white" if weight > 0.45 else "black",
        )
    if len(rows) > 1:
        axes.axvline(len(names) - len(rows) + 0.5, color="0.35", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [f"step {number}" for number in range(1, len(rows) + 1)])
    _name_columns(axes, names)
    _note_omissions(axes, result)


def _panels(columns: Sequence[int], height: float) -> tuple[Figure, Any]:
    width = max(1.5 + 0.3 * min(max(columns), MAX_WORDS), 5)
    figure = Figure((width, height * len(columns)), layout="constrained")
    return figure, figure.subplots(len(columns), squeeze=False)[:, 0]


def _name_columns(axes: Any, names: Sequence[str]) -> None:
    axes.set_xticks(
        range(len(names)), map(_short, names), rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.spines[["top", "right"]].set_visible(False)


def _note_omissions(axes: Any, result: Explanation) -> None:
    if len(result.words) > MAX_WORDS:
        axes.set_xlabel(f"the {MAX_WORDS} strongest of {len(result.words):,} words")


def render(figure: Figure, file_format: str) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        if file_format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(
            buffer,
            format=file_format,
            dpi=150,
            metadata={"Creator": None} | _UNDATED.get(file_format, {}),
        )
    return buffer.getvalue()


_UNDATED: dict[str, Any] = {"svg": {"Date": None, "Format": None, "Type": None}}


def rgb(colour: Colour) -> tuple[float, float, float]:
    return colour[0] / 255, colour[1] / 255, colour[2] / 255


def _short(text: str) -> str:
    text = printable(text)
    return text if len(text) <= 18 else text[:17] + "…"
