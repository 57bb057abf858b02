"""The rates of `sentiment` on a corpus of shards, on each engine, and behind `hf-rnn serve`.

    pip install ".[engines]"
    HF_RNN_DATA=path/to/data unshare -rn sh -c 'ip link set lo up && python scripts/deployment.py'

It needs a quiet Linux machine, Java 17, and MiniLM's rate from benchmark.py. Figures go to
results/deployment.json, and tables to docs/benchmarks.md. What the results file has is skipped.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet
from measuring import engines, processes
from measuring.records import Results, amount, publish
from pretraining.files import split_sentences, texts_in
from pretraining.texts import SOURCES

import hf_rnn
from hf_rnn.core.threads import most_threads

MODEL, ROWS, SHARDS, CLIENTS, SECONDS = "sentiment", 1_000_000, 20, 64, 60
_FOLDER = Path("runs", "shards")


def shards() -> list[Path]:
    """A million distinct sentences, from reviews, chat and Wikipedia."""
    if not _FOLDER.exists():
        files = ["imdb/test.parquet", *(source.file for source in SOURCES.values())]
        texts = list(dict.fromkeys(split_sentences(t for file in files for t in texts_in(file))))
        drawn = np.random.default_rng(0).choice(len(texts), ROWS, replace=False)
        table = pyarrow.table({"id": range(ROWS), "text": [texts[row] for row in drawn]})
        _FOLDER.mkdir(parents=True)
        for part in range(SHARDS):
            own = table.slice(part * ROWS // SHARDS, ROWS // SHARDS)
            pyarrow.parquet.write_table(own, _FOLDER / f"{part:02}.parquet")
    return sorted(_FOLDER.glob("*.parquet"))


def in_memory() -> tuple[float, list[str | None]]:
    """The seconds of one `predict_batch` on one core, and its labels."""
    texts, model = pyarrow.parquet.read_table(shards())["text"].to_pylist(), hf_rnn.load(MODEL)
    token, started = most_threads.set(1), time.perf_counter()
    labels = model.predict_batch(texts)["label"]  # type: ignore[union-attr]
    most_threads.reset(token)
    return time.perf_counter() - started, labels.tolist()


def on_one_core() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as out:
        found = processes.command("predict", MODEL, "--input", shards()[0].parent, "--out", out)
    return found | {"in_memory": in_memory()[0]}


def on_engine(name: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        seconds = engines.ENGINES[name](
            MODEL, shards()[0].parent.absolute(), out := Path(scratch, "out")
        )
        if engines.labels_in(out) != in_memory()[1]:
            raise SystemExit(f"{name} gave other labels.")
    return seconds


async def _load(port: int, texts: list[str]) -> tuple[list[float], dict[int, Any]]:
    """Each client sends one new text at a time, over a connection of its own."""
    numbers, end, times, answers = count(), time.perf_counter() + SECONDS, [], {}

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while (started := time.perf_counter()) < end:
            body = json.dumps({"texts": [texts[number := next(numbers)]]}).encode()
            head = f"POST /predict HTTP/1.1\r\nHost: here\r\nContent-Length: {len(body)}\r\n\r\n"
            writer.write(head.encode() + body)
            size = (await reader.readuntil(b"\r\n\r\n")).split(b"content-length:")[1].split()[0]
            answers[number] = await reader.readexactly(int(size))
            times.append(time.perf_counter() - started)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return times, answers


def serving() -> dict[str, float]:
    texts = pyarrow.parquet.read_table(shards())["text"].to_pylist()
    command = [sys.executable, "-m", "hf_rnn", "serve", MODEL, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ) as server:
        assert server.stdout is not None
        try:
            times, answers = asyncio.run(
                _load(int(server.stdout.readline().split(b":")[-1]), texts)
            )
        finally:
            server.terminate()
    serial = hf_rnn.Classifier.named(MODEL).predict(texts[: len(answers)])
    same = Counter(json.loads(answers[i]) == [vars(result)] for i, result in enumerate(serial))
    median, slow = np.percentile(times, [50, 99])
    return {"requests": len(times), "wrong": same[False], "median": median, "99th": slow}


def report(entries: dict[str, Any]) -> None:
    def row(title: str, cores: int, rate: float) -> list[str]:
        return [title, str(cores), amount(rate), amount(cores * 1e9 / rate / 3600)]

    one, served = entries["one core"], entries["serving"]
    minilm = Results("benchmark").entries["speed/sst2"]["MiniLM in int8"]["1"]
    memory = f"`hf-rnn predict`, in {amount(one['peak_bytes'] / 1e6)} MB"
    measured = [name for name in engines.ENGINES if name in entries]
    rows = [
        ["", "cores", "texts a second", "core hours for a billion"],
        row("`predict_batch`, from memory", 1, ROWS / one["in_memory"]),
        row(memory, 1, ROWS / one["seconds"]),
        *(row(name, engines.WORKERS, ROWS / entries[name]) for name in measured),
        row("MiniLM in int8, on the sentences above", 1, minilm),
    ]
    publish("benchmarks.md", "engines", rows)
    heads = ["requests a second", "median, ms", "99th percentile, ms", "lost or wrong answers"]
    cells = [served["requests"] / SECONDS, 1000 * served["median"], 1000 * served["99th"]]
    publish("benchmarks.md", "serving", [heads, [*map(amount, cells), str(served["wrong"])]])


def main() -> None:
    results = Results("deployment")
    results.fill("one core", on_one_core)
    results.fill("serving", serving)
    for name in engines.ENGINES:
        results.fill(name, on_engine, name)
    report(results.entries)


if __name__ == "__main__":
    main()
