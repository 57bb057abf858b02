"""Measure the package beside its peers. Each one's accuracy, speed and size are one model's.

    pip install ".[benchmark]"
    HF_RNN_DATA=path/to/data python scripts/benchmark.py [STAGE]...

`accuracy` trains what runs/ lacks. The others need a quiet Linux machine. Figures go to
results/benchmark.json, and whatever that file has is skipped. `report` draws the tables and the
chart from it.
"""

import argparse
import random
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np
import transformers
from measuring import footprint, processes, speed_report, timing
from measuring.cases import columns, load_case
from measuring.contenders import CONTENDERS, OTHER_STARTERS, contender_class
from measuring.records import Results
from measuring.speed_report import EXPLAINED, TIMED, TRAINED
from pretraining.files import split_sentences, texts_in

import hf_rnn
from hf_rnn.kernel.library import chosen

case_of = cache(load_case)


def unseen_texts(name: str) -> list[str]:
    """None is among the training texts of the models that are timed on them."""
    case = case_of(name)
    return columns(case.test + case.labelled * (name not in TRAINED))[0][:10_000]


def short_texts() -> list[str]:
    """200,000 distinct queries, comments, sentences of reviews, and lines of chat."""
    tasks = ("banking77", "clinc150", "go_emotions", "tweet_emotion", "subjectivity")
    texts = [text for task in tasks for text in texts_in(f"tasks/{task}/train.csv")]
    texts += texts_in("open_text/ubuntu_chat.txt.gz")[:30_000]
    texts += split_sentences(texts_in("imdb/test.parquet")[:12_000])
    return random.Random(0).sample(list(dict.fromkeys(texts)), 200_000)


def accuracy(results: Results) -> None:
    def measure(data: str, name: str) -> float:
        kind, (texts, truth) = contender_class(name), columns(case_of(data).test)
        return np.mean(np.array(kind(kind.prepare(case_of(data)), 1).predict(texts)) == truth)

    def against_torch(data: str) -> dict[str, float]:
        model, (texts, truth) = (
            hf_rnn.load(case_of(data).default_model()),
            columns(case_of(data).test),
        )
        assert isinstance(model, hf_rnn.Classifier)
        both = model.predict(texts), hf_rnn.Classifier(model.model, model.tokenizer).predict(texts)
        ours, theirs = (np.array([[*each.scores.values()] for each in own]) for own in both)
        right = [np.mean(np.array([each.label for each in own]) == truth) for own in both]
        return {"probability": np.abs(ours - theirs).max(), "accuracy": abs(right[0] - right[1])}

    for data in TRAINED:
        results.fill(f"torch/{data}", against_torch, data)
        for name in (name for name in CONTENDERS if contender_class(name).is_trained):
            results.fill(f"accuracy/{data}/{name}", measure, data, name)


def loaders(names: Iterable[str], data: str) -> dict[str, Any]:
    kinds = {name: contender_class(name) for name in names}
    return {name: partial(kind, kind.prepare(case_of(data))) for name, kind in kinds.items()}


def speed(results: Results) -> None:
    def measure(texts: str) -> dict[str, Any]:
        threads = (1, 2) if texts == "sst2" else (1,)
        return timing.speeds(loaders(CONTENDERS, TIMED[texts][1]), unseen_texts(texts), threads)

    for texts in TIMED:
        results.fill(f"speed/{texts}", measure, texts)
    results.fill("kernel", chosen)


def starters(results: Results) -> None:
    timed = loaders([*OTHER_STARTERS, "DistilBERT"], TIMED["sst2"][1])
    results.fill("speed/starters", timing.speeds, timed, unseen_texts("sst2"), (1,))


def corpora(results: Results) -> None:
    def measure(texts: Callable[[], list[str]]) -> dict[str, float]:
        return timing.whole_corpus(loaders(speed_report.FAST, "customer_reviews"), texts())

    results.fill("corpus/imdb", measure, lambda: columns(case_of("imdb").test)[0])
    results.fill("corpus/short", measure, short_texts)


def explaining(results: Results) -> None:
    for texts, name in EXPLAINED:
        model = name if name == "sentiment" else case_of(name).default_model()
        results.fill(f"explaining/{texts}/{name}", timing.explaining, model, unseen_texts(texts))


def footprints(results: Results) -> None:
    texts, case = timing.typical(unseen_texts("sst2"), 200), case_of(TIMED["sst2"][1])
    for name in CONTENDERS:
        folder = contender_class(name).prepare(case)
        results.fill(f"footprint/{name}", footprint.footprint, name, folder, texts)


def scale(results: Results) -> None:
    reviews = hf_rnn.load_benchmark("imdb")["test"]["text"][:1000]
    for words in (2_000, 20_000):
        results.fill(f"length/{words}", footprint.by_length, reviews, words)
    phrases = hf_rnn.load_benchmark("sst2-phrases")["train"]["text"]
    short = [phrase for phrase in phrases if phrase.count(" ") < 8]
    for rows in (100_000, 1_000_000):
        results.fill(f"rows/{rows}", footprint.by_rows, short, rows)


def commands(results: Results) -> None:
    results.fill("command", processes.one_sentence)
    for name in ("banking77@3-each", "banking77@2000"):
        results.fill(f"training/{name}", processes.training, case_of(name))


STAGES: dict[str, Callable[[Results], None]] = {
    "accuracy": accuracy,
    "speed": speed,
    "starters": starters,
    "corpora": corpora,
    "explaining": explaining,
    "footprint": footprints,
    "scale": scale,
    "commands": commands,
    "report": speed_report.report,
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
