"""Results files, and the tables in the docs that are drawn from them."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any


class Results:
    """`results/NAME.json`, written after every entry so that a stopped script can carry on."""

    def __init__(self, name: str) -> None:
        self._path = Path("results", f"{name}.json")
        self.entries: dict[str, Any] = self._read()

    def _read(self) -> dict[str, Any]:
        return json.loads(self._path.read_text("utf-8")) if self._path.exists() else {}

    def put(self, key: str, value: Any) -> None:
        rounded = json.loads(
            json.dumps(value), parse_float=lambda text: float(f"{float(text):.5g}")
        )
        print(key, rounded, flush=True)
        self.entries = self._read() | {key: rounded}
        lines = (
            f"{json.dumps(name)}: {json.dumps(entry)}"
            for name, entry in sorted(self.entries.items())
        )
        draft = self._path.with_suffix(".draft")
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
        draft.replace(self._path)

    def fill(self, key: str, measure: Callable[..., Any], *arguments: Any) -> None:
        """Measure an entry, unless it is there already."""
        if key not in self.entries:
            self.put(key, measure(*arguments))


def publish(page: str, name: str, rows: Iterable[Sequence[str]]) -> None:
    """Put a table, header first, between `<!-- name -->` and `<!-- /name -->` in a page of docs."""
    header, *body = rows
    lines = ["| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *body)]
    print("\n".join(lines), end="\n\n")
    path, (start, end) = Path("docs", page), (f"<!-- {name} -->", f"<!-- /{name} -->")
    table = "\n".join([start, *lines, "", end])
    text, found = re.subn(f"(?s){start}.*?{end}", lambda _: table, path.read_text("utf-8"))
    if not found:
        raise SystemExit(f"{path} has no place for the table {name}.")
    path.write_text(text, "utf-8")


def share(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}".replace("0.", ".", 1).replace("-", "−")


def with_interval(estimate: dict[str, float] | None) -> str:
    if estimate is None:
        return "–"
    return f"{share(estimate['value'])} [{share(estimate['low'])}, {share(estimate['high'])}]"


def amount(value: float | None) -> str:
    """Three significant figures."""
    if value is None:
        return "–"
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"
