"""Measure the package beside its peers on SST-2 and IMDb.

    pip install ".[benchmark]"
    OMP_NUM_THREADS=1 python scripts/benchmark.py [STAGE]...

`quality` trains what runs/ lacks, and scores accuracy and comprehensiveness. The others need
a quiet Linux machine. Figures go to results/benchmark.json, and whatever that file
has is skipped. `report` draws the tables and the chart of docs/benchmarks.md from it.
"""

import argparse
import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import transformers
from measuring import footprint, processes, speed_report, timing
from measuring.cases import Case, columns, load_case
from measuring.contenders import CONTENDERS, OTHER_STARTERS, contender_class
from measuring.records import Results

import hf_rnn
from hf_rnn.metrics.deletion import deletion

# DistilBERT sets these: it reads a few reviews a second, and explains a few a minute.
SCORED = {"sst2": 1821, "imdb": 500}
EXPLAINED = {"sst2": 40, "imdb": 8}
EXPLAINED_WORDS = 150
TRAINED = ("banking77@2000", "sst2", "imdb@2000")


def quality(results: Results) -> None:
    def measure(case: Case, name: str) -> dict[str, Any]:
        folder, seconds = prepared(case, name)
        contender = contender_class(name)(folder, 1)
        texts, truth = columns(random.Random(0).sample(case.test, SCORED[case.name]))
        figures = {"training_seconds": seconds, "accuracy": None, "comprehensiveness": None}
        if contender.classifies:
            figures["accuracy"] = float(np.mean(np.array(contender.predict(texts)) == truth))
        if contender.explain:
            short = [text for text in texts if text.count(" ") < EXPLAINED_WORDS]
            words, scores = zip(*contender.scored(short[: EXPLAINED[case.name]]), strict=True)
            drops = deletion(words, scores, contender.probabilities)
            figures["comprehensiveness"] = drops["comprehensiveness"]
        return figures

    for case in map(load_case, SCORED):
        for name in CONTENDERS:
            results.fill(f"quality/{case.name}/{name}", measure, case, name)


def prepared(case: Case, name: str) -> tuple[Path, float | None]:
    """A contender's folder, made if need be, and the seconds that its training took."""
    note = Path("runs", "contenders", f"{case.name}-{name}.json")
    if not note.exists():
        folder, seconds = contender_class(name).prepare(case)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_text(json.dumps([str(folder), seconds]), "utf-8")
    folder, seconds = json.loads(note.read_text("utf-8"))
    return Path(folder), seconds


def speed(results: Results) -> None:
    def measure(case: Case, threads: int) -> dict[str, Any]:
        loaded = {
            name: contender_class(name)(prepared(case, name)[0], threads) for name in CONTENDERS
        }
        return timing.speeds(loaded, case, threads)

    results.fill("machine", lambda: {"operations_a_second": timing.matrix_rate()})
    splitter = hf_rnn.WordTokenizer()
    for case in map(load_case, SCORED):
        lengths = [len(splitter.tokenize(text)) for text in timing.fresh_samples(case)[0]]
        results.fill(f"words/{case.name}", np.mean, lengths)
        timing.use_threads(1)
        results.fill(
            f"backward/{case.name}", timing.backward_pass_gains, case.default_model(), case
        )
        for threads in (1, 2):
            results.fill(f"speed/{case.name}/{threads}", measure, case, threads)


def explaining(results: Results) -> None:
    for data, own in (("sst2", "sst2"), ("imdb", "imdb@2000")):
        for name, model in (("sentiment", "sentiment"), (own, load_case(own).default_model())):
            results.fill(f"explaining/{data}/{name}", timing.explaining, model, load_case(data))


def starters(results: Results) -> None:
    def measure(case: Case) -> dict[str, Any]:
        names = [*OTHER_STARTERS, "DistilBERT"]
        loaded = {name: contender_class(name)(prepared(case, name)[0], 1) for name in names}
        return timing.speeds(loaded, case, 1)

    results.fill("starters", measure, load_case("sst2"))


def footprints(results: Results) -> None:
    for case in map(load_case, SCORED):
        texts = timing.typical(columns(case.test)[0], 200 if case.name == "sst2" else 10)
        for name in CONTENDERS:
            key = f"footprint/{case.name}/{name}"
            results.fill(key, footprint.footprint, name, prepared(case, name)[0], texts)


def scale(results: Results) -> None:
    reviews = hf_rnn.load_benchmark("imdb")["test"]["text"][:1000]
    for words in (2_000, 20_000):
        results.fill(f"length/{words}", footprint.by_length, reviews, words)
    phrases = hf_rnn.load_benchmark("sst2-phrases")["train"]["text"]
    short = [phrase for phrase in phrases if phrase.count(" ") < 8]
    for rows in (100_000, 1_000_000):
        results.fill(f"rows/{rows}", footprint.by_rows, short, rows)


def commands(results: Results) -> None:
    sentences = timing.typical(columns(load_case("sst2").test)[0], 300)
    results.fill("command", processes.one_sentence, random.Random(0).sample(sentences, 300))
    for name in TRAINED:
        results.fill(f"training/{name}", processes.training, load_case(name))


STAGES: dict[str, Callable[[Results], None]] = {
    "quality": quality,
    "speed": speed,
    "explaining": explaining,
    "starters": starters,
    "footprint": footprints,
    "scale": scale,
    "commands": commands,
    "report": lambda results: speed_report.report(results.entries),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    stages = parser.parse_args().stages or list(STAGES)
    if unknown := set(stages) - set(STAGES):
        parser.error(f"there is no stage {min(unknown)}")
    transformers.logging.disable_progress_bar()
    for stage in stages:
        timing.use_threads(1)
        STAGES[stage](Results("benchmark"))


if __name__ == "__main__":
    main()
