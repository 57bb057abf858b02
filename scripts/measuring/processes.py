"""Whole commands, timed in processes of their own."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas

from .cases import Case

SENTENCE = "The script is weak, but the acting is wonderful."
_ROUNDS = 9
# Linux's own high-water mark. `ru_maxrss` would start from that of the parent process.
_REPORT_PEAK = (
    "import atexit, pathlib; atexit.register(lambda: print("
    "pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0]))\n"
)
_COMMAND = "from hf_rnn.cli.app import main; main()"


def command(*arguments: Any) -> dict[str, float]:
    """The process's time and peak memory."""
    started = time.perf_counter()
    lines = subprocess.run(
        [sys.executable, "-c", _REPORT_PEAK + _COMMAND, *map(str, arguments)],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    return {"seconds": time.perf_counter() - started, "peak_bytes": 1024 * int(lines[-1])}


def one_sentence() -> dict[str, float]:
    rounds = [command("explain", "sentiment", SENTENCE) for _ in range(_ROUNDS)]
    return {key: statistics.median(each[key] for each in rounds) for key in rounds[0]}


def training(case: Case) -> dict[str, float]:
    """`hf-rnn train` with no flags."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data.csv")
        pandas.DataFrame(case.labelled)[["text", "label"]].to_csv(data, index=False)
        return command("train", data, "--out", Path(scratch, "out"))
