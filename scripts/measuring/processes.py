"""Whole commands, timed in processes of their own, beside those of the first release."""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas

from .cases import Case

FIRST_RELEASE = "7196abe"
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


def _versions() -> dict[str, Path]:
    """The folder that holds each version's package."""
    earlier = Path("runs", FIRST_RELEASE).resolve()
    if not earlier.exists():
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE, "hf_rnn"])
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(earlier, filter="data")
    return {"now": Path.cwd(), "first_release": earlier}


def _run(folder: Path, code: str, *arguments: Any) -> tuple[dict[str, float], list[str]]:
    """The process's time and peak memory, and the lines that it printed."""
    started = time.perf_counter()
    lines = subprocess.run(
        [sys.executable, "-c", _REPORT_PEAK + code, *map(str, arguments)],
        cwd=folder,  # Python looks for packages here first.
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout.splitlines()
    return {"seconds": time.perf_counter() - started, "peak_bytes": 1024 * int(lines[-1])}, lines


def one_sentence(texts: Sequence[str]) -> dict[str, dict[str, float]]:
    """`hf-rnn explain sentiment TEXT` and `import torch` in turns, and the latency of `predict`."""
    versions = _versions()
    arguments = (_COMMAND, "explain", "sentiment", SENTENCE)
    jobs: dict[str, Any] = {name: (folder, *arguments) for name, folder in versions.items()}
    jobs["import_torch"] = (Path.cwd(), "import torch")
    rounds = [{name: _run(*job)[0] for name, job in jobs.items()} for _ in range(_ROUNDS)]
    figures = {
        name: {key: statistics.median(each[name][key] for each in rounds) for key in own}
        for name, own in rounds[0].items()
    }
    for name, folder in versions.items():
        figures[name]["latency"] = float(_run(folder, _LATENCY, *texts)[1][0])
    return figures


def training(case: Case) -> dict[str, dict[str, float]]:
    """`hf-rnn train` with no flags. The first release's word vectors are put in its cache first."""
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data.csv")
        pandas.DataFrame(case.labelled)[["text", "label"]].to_csv(data, index=False)
        train = (_COMMAND, "train", data, "--overwrite", "--out", Path(scratch, "out"))
        versions = _versions()
        _run(versions["first_release"], *train, "--set", "epochs=0", "--set", "min_steps=1")
        return {name: _run(folder, *train)[0] for name, folder in versions.items()}
