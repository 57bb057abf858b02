"""Results files, and the tables in the docs that are drawn from them."""

import json
import re
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any


class Results:
    """`results/NAME.json`, written after every entry so that a stopped script can carry on.

    Each entry holds its `figures`, and the `commit` whose code measured them.
    """

    def __init__(self, name: str) -> None:
        self._path, self._commit = Path("results", f"{name}.json"), _commit()
        self._read()

    def _read(self) -> dict[str, Any]:
        stamped = json.loads(self._path.read_text("utf-8")) if self._path.exists() else {}
        self.entries: dict[str, Any] = {key: own["figures"] for key, own in stamped.items()}
        self.commits: dict[str, str] = {key: own["commit"] for key, own in stamped.items()}
        return stamped

    def put(self, key: str, value: Any) -> None:
        rounded = json.loads(
            json.dumps(value), parse_float=lambda text: float(f"{float(text):.5g}")
        )
        print(key, rounded, flush=True)
        stamped = self._read() | {key: {"commit": self._commit, "figures": rounded}}
        lines = (f"{json.dumps(name)}: {json.dumps(own)}" for name, own in sorted(stamped.items()))
        draft = self._path.with_suffix(".draft")
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
        draft.replace(self._path)
        self._read()

    def fill(self, key: str, measure: Callable[..., Any], *arguments: Any) -> None:
        """Measure an entry, unless it is there already."""
        if key not in self.entries:
            self.put(key, measure(*arguments))


def _commit() -> str:
    """It ends in a plus sign if the code has changed since."""
    head, changes = (
        subprocess.run(["git", *each], capture_output=True, text=True).stdout.strip()
        for each in (["rev-parse", "--short", "HEAD"], ["status", "-s", "hf_rnn", "scripts"])
    )
    return head + "+" * bool(changes)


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
