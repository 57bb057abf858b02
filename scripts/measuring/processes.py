"""Whole commands, timed in processes of their own."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas

from .cases import Case

SENTENCE = "The script is weak, but the acting is wonderful."
_ROUNDS = 5
# Linux's own high-water mark. `ru_maxrss` would start from that of the parent process.
_REPORT_PEAK = (
    "import atexit, pathlib; atexit.register(lambda: print("
    "pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]))\n"
)
_COMMAND = "from hf_rnn.cli.app import main; main()"
_LATENCY = """
import statistics, sys, time, hf_rnn
classifier, times = hf_rnn.load("sentiment"), []
for text in sys.argv[1:]:
    started = time.perf_counter()
    classifier.predict(text)
    times.append(time.perf_counter() - started)
print(statistics.median(times))
"""


def _run(code: str, *arguments: Any) -> tuple[dict[str, float], list[str]]:
    """The process's time and peak memory, and the lines that it printed."""
    started = time.perf_counter()
    lines = subprocess.run(
        [sys.executable, "-c", _REPORT_PEAK + code, *map(str, arguments)],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    return {"seconds": time.perf_counter() - started, "peak_bytes": 1024 * int(lines[-1])}, lines


def one_sentence(texts: Sequence[str]) -> dict[str, dict[str, float]]:
    """`hf-rnn explain sentiment TEXT` and `import torch` in turns, and the latency of `predict`."""
    jobs = {
        "explain": [_COMMAND, "explain", "sentiment", SENTENCE],
        "import_torch": ["import torch"],
    }
    rounds = [{name: _run(*job)[0] for name, job in jobs.items()} for _ in range(_ROUNDS)]
    figures = {
        name: {key: statistics.median(each[name][key] for each in rounds) for key in own}
        for name, own in rounds[0].items()
    }
    figures["explain"]["latency"] = float(_run(_LATENCY, *texts)[1][0])
    return figures


def training(case: Case) -> dict[str, float]:
    """`hf-rnn train` with no flags."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data.csv")
        pandas.DataFrame(case.labelled)[["text", "label"]].to_csv(data, index=False)
        return _run(_COMMAND, "train", data, "--out", Path(scratch, "out"))[0]
