"""Start-up time, memory and scaling, each measured in a process of its own."""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from .contenders import contender_class

if TYPE_CHECKING:
    from hf_rnn.core.word_reader import WordReader


def _peak_bytes() -> int:
    """Linux's high-water mark. `ru_maxrss` would start from that of the parent process."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def _in_new_process(job: str, *arguments: Any) -> Any:
    code = f"from {__name__} import _child; _child()"
    done = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.insert(0, {sys.path[0]!r}); {code}"],
        input=json.dumps([job, time.time(), *arguments], default=str),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return json.loads(done.stdout.splitlines()[-1])


def _child() -> None:
    job, *arguments = json.load(sys.stdin)
    jobs: dict[str, Any] = {"footprint": _footprint, "length": _length, "rows": _rows}
    print(json.dumps(jobs[job](*arguments) | {"peak_bytes": _peak_bytes()}))


def footprint(name: str, folder: Path, texts: Sequence[str]) -> dict[str, float]:
    """Seconds from starting Python to one prediction, and peak memory once `texts` are done."""
    files = (file for file in folder.iterdir() if file.suffix not in (".py", ".md"))
    size = sum(file.stat().st_size for file in files)
    rounds = [_in_new_process("footprint", name, folder, texts[turn::3]) for turn in range(3)]
    return {"disk_bytes": size} | {k: statistics.median(r[k] for r in rounds) for k in rounds[0]}


def _footprint(started: float, name: str, folder: str, texts: list[str]) -> dict[str, float]:
    contender = contender_class(name)(Path(folder), 1)
    contender.predict(["A first text."])
    seconds = time.time() - started
    contender.predict(texts)
    return {"start_seconds": seconds}


def by_length(texts: Sequence[str], words: int) -> dict[str, float]:
    """The starter explains a text of this many words."""
    return _in_new_process("length", " ".join(texts).split()[: 3 * words], words)


def _length(started: float, words: list[str], count: int) -> dict[str, float]:
    import hf_rnn

    classifier, times = hf_rnn.load("sentiment"), []
    cast("WordReader", classifier.predictor.reader).max_words = len(words)
    classifier.explain("A first text.")
    for start in range(0, len(words), count):
        started = time.perf_counter()
        classifier.explain(" ".join(words[start : start + count]))
        times.append(time.perf_counter() - started)
    return {"seconds": statistics.median(times)}


def by_rows(texts: Sequence[str], rows: int) -> dict[str, float]:
    """`hf-rnn predict --input --out` with the starter, on rows that each hold a new word."""
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "in.csv"), Path(scratch, "out.csv")
        with source.open("w", encoding="utf-8", newline="") as file:
            numbered = enumerate(islice(cycle(texts), rows))
            csv.writer(file).writerows([("id", "text"), *((i, f"{t} x{i}") for i, t in numbered)])
        figures = _in_new_process("rows", source, result)
        with result.open(encoding="utf-8-sig", newline="") as file:
            if [int(row["id"]) for row in csv.DictReader(file)] != list(range(rows)):
                raise SystemExit("predict lost the order of the rows.")
    return figures


def _rows(started: float, source: str, result: str) -> dict[str, float]:
    from hf_rnn.cli.app import app

    app(["predict", "sentiment", "--input", source, "--out", result], standalone_mode=False)
    return {"seconds": time.time() - started}
