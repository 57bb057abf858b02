"""The tables that are drawn from the grids' results."""

from collections.abc import Callable
from typing import Any

from measuring.records import publish, share

from .chapter3 import CELLS, DEPTHS, key

DATA = {"sst-binary": "SST", "imdb-short": "IMDb"}
MEASURES: dict[str, Callable[[dict[str, Any]], str]] = {
    "accuracy": lambda run: share(run["accuracy"]["value"]),
    "mutual information": lambda run: f"{run['mutual_information']['frequent']['value']:.2f}",
    "F1 drop, uniform attention": lambda run: share(run["uniform"]["f1_drop"]["value"]),
    "attention on opinion words": lambda run: share(1 - run["lexicon"]["neutral"]),
}


def report(results: dict[str, Any]) -> None:
    publish("audit.md", "tying", _tying(results))


def _tying(results: dict[str, Any]) -> list[list[str]]:
    """Base against L2 tying, for each network that has been run both ways."""
    rows = [["data", "cell, layers", *MEASURES]]
    for data, title in DATA.items():
        for cell, depth in ((cell, depth) for cell in CELLS for depth in DEPTHS):
            names = [key(data, variant, cell, depth) for variant in ("base", "l2")]
            if all(name in results for name in names):
                runs = [results[name] for name in names]
                changes = (" → ".join(map(measure, runs)) for measure in MEASURES.values())
                rows.append([title, f"{cell.upper()}, {depth}", *changes])
    return rows
