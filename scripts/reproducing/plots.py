"""The pictures of docs/thesis.md, each drawn once the runs that it shows are there."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .chapter3 import CELLS, DATA, DEPTHS, ON_ALL_DATA, TITLES, key
from .chapter4 import SELECTORS
from .estimates import BRIER, DROP, F1, FREQUENT, INCREASE, SAMPLED, Entries, value

_COLOURS = {"base": "#d95f02", "l2": "#2166ac", "mlm": "#1b9e77"}
_NAMES = {"base": "base", "l2": "tying", "mlm": "MLM"}

# A panel's title and, for each of its ticks and variants, the runs that are averaged there.
Panels = dict[str, dict[str, dict[str, list[str]]]]


def draw(results: Entries) -> None:
    senses = [f"4/senses/{selector}/ksvd" for selector in SELECTORS]
    panels = _panels()
    compared = [run for p in panels.values() for t in p.values() for r in t.values() for run in r]
    pictures: dict[str, tuple[Callable[[Entries], Figure], Sequence[str]]] = {
        "leakage": (_leakage, compared),
        "information": (_information, compared),
        "words": (_words, [key("sst-binary", variant) for variant in ON_ALL_DATA]),
        "pretraining": (_pretraining, senses),
    }
    for name, (plot, needs) in pictures.items():
        if results.keys() >= set(needs):
            figure = plot(results)
            for axes in figure.axes:
                axes.spines[["top", "right"]].set_visible(False)
            figure.savefig(f"docs/images/thesis-{name}.png", dpi=110)


def _panels() -> Panels:
    def on_sst(cells: Sequence[str], depths: Sequence[int]) -> dict[str, list[str]]:
        return {
            v: [key("sst-binary", v, c, d) for c in cells for d in depths] for v in ("base", "l2")
        }

    return {
        "SST, by layers": {str(depth): on_sst(CELLS, [depth]) for depth in DEPTHS},
        "SST, by cell": {cell.upper(): on_sst([cell], DEPTHS) for cell in CELLS},
        "One LSTM layer": {TITLES[d]: {v: [key(d, v)] for v in ON_ALL_DATA} for d in DATA},
    }


def _grid(rows: Sequence[str], mark: Callable[[Any, int, float, list[str], str], None]) -> Figure:
    """Each row's panels, with `mark(axes, row, x, runs, colour)` called for each group of runs."""
    figure = Figure(figsize=(9, 5), layout="constrained")
    grid = figure.subplots(len(rows), 3, sharey="row", sharex="col", width_ratios=[3, 3, 5.5])
    for column, (title, ticks) in enumerate(_panels().items()):
        grid[0, column].set_title(title)
        for row, axes in enumerate(grid[:, column]):
            axes.set_xticks(range(len(ticks)), list(ticks))
            for place, variants in enumerate(ticks.values()):
                for index, (variant, runs) in enumerate(variants.items()):
                    x = place + 0.28 * (index - (len(variants) - 1) / 2)
                    mark(axes, row, x, runs, _COLOURS[variant])
    for axes, label in zip(grid[:, 0], rows, strict=True):
        axes.set_ylabel(label)
    lines = [grid[0, 0].plot([], color=colour, linewidth=6)[0] for colour in _COLOURS.values()]
    figure.legend(lines, _NAMES.values(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _leakage(results: Entries) -> Figure:
    """Figures 3.4 to 3.7: a line at the score, and a shade down to it under uniform attention."""

    def mark(axes: Any, row: int, x: float, runs: list[str], colour: str) -> None:
        score, harm = (
            np.mean([value(results[run], path) for run in runs])
            for path in ((F1, DROP), (BRIER, INCREASE))[row]
        )
        axes.use_sticky_edges = False
        axes.bar(x, harm if row else -harm, 0.25, score, color=colour, alpha=0.3)
        axes.hlines(score, x - 0.125, x + 0.125, colour, linewidth=2.5)

    return _grid(["macro-F1", "Brier score"], mark)


def _information(results: Entries) -> Figure:
    """Figures 3.9 to 3.12, with a line over the range of the runs."""

    def mark(axes: Any, row: int, x: float, runs: list[str], colour: str) -> None:
        found = [value(results[run], (FREQUENT, SAMPLED)[row]) for run in runs]
        axes.bar(x, np.mean(found), 0.25, color=colour)
        axes.vlines(x, min(found), max(found), "black")

    return _grid(["nats, frequent words", "nats, sampled words"], mark)


def _words(results: Entries) -> Figure:
    """Figures 3.14 to 3.19."""
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    for index, axes in enumerate(figure.subplots(2)):
        for variant, colour in _COLOURS.items():
            text = results[key("sst-binary", variant)]["words"][index]
            axes.plot(text["alone"], "o-", color=colour, label=None if index else _NAMES[variant])
            axes.axhline(text["whole"], color=colour, linestyle=":")
        axes.set_xticks(range(len(text["words"])), text["words"])
        axes.set(ylim=(-0.05, 1.05), ylabel="P(positive)")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _pretraining(results: Entries) -> Figure:
    """Figures 4.5 and 4.6."""
    figure = Figure(figsize=(9, 4.6), layout="constrained")
    grid = figure.subplots(2, len(SELECTORS), sharex=True, sharey="row")
    for (ranks, similarity), selector in zip(grid.T, SELECTORS, strict=True):
        history = results[f"4/senses/{selector}/ksvd"]["history"]
        for name in ("afr", "apr", "acr"):
            ranks.plot(history["step"], history[name], "o-", label=name.upper())
        ranks.set_title(selector)
        similarity.plot(history["step"], history["scws"], "o-", color="0.3")
        similarity.set_xlabel("step")
    grid[0, 0].set_ylabel("mean frequency rank")
    grid[1, 0].set_ylabel("SCWS")
    lines, names = grid[0, 0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=3, frameon=False)
    return figure
