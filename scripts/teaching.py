"""What a budget of calls to a teacher buys, and the label lists that an LLM's user brings.

    HF_RNN_DATA=path/to/data python scripts/teaching.py [PATTERN]...

A pattern picks entries by name, as `calls/banking77/*` does. Figures go to results/teaching.json,
and tables and the plot to docs/teacher-results.md. What the results file has is skipped.
"""

import argparse
import json
import logging
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from fnmatch import filter as matching
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from matplotlib.figure import Figure
from measuring.cases import Case, columns, load_case
from measuring.records import Results, publish, share
from multi_label import emotions, intents
from sklearn.metrics import f1_score

import hf_rnn
from hf_rnn.tasks import MULTI_LABEL

DATA = {"banking77": "Banking77", "ag_news": "AG News", "customer_reviews": "Customer reviews"}
CALLS, NOISES, DRAWS = (150, 300, 600), (0.0, 0.1), (0, 1, 2)
TOPICS = ("world", "sports", "business", "science and technology")
SEVERAL: dict[str, Callable[[], Case]] = {
    "go_emotions": partial(emotions, 5000),
    "clinc150-joined": intents,
}
ROWS = (50, 100, 300)
PAGE = "teacher-results.md"

case_of = cache(load_case)


def trained(data: Any = None, **options: Any) -> tuple[hf_rnn.Classifier, dict[str, Any]]:
    with tempfile.TemporaryDirectory() as out:
        model = hf_rnn.train(data, out=out, **options)
        return model, json.loads(Path(out, "training.json").read_text("utf-8"))


def taught(data: str, noise: float, calls: int, draw: int) -> dict[str, Any]:
    """The teacher gives the data's own label, but another one to a share `noise` of the texts."""
    case = case_of(data)
    truth = dict(zip(*columns(case.labelled + case.test), strict=True))
    labels, (texts, wanted) = sorted(set(truth.values())), columns(case.test)

    def answer(text: str) -> str:
        generator = random.Random(f"{draw}{text}")
        others = [label for label in labels if label != truth[text]]
        return generator.choice(others) if generator.random() < noise else truth[text]

    model, record = trained(
        labels=labels,
        unlabelled=columns(case.labelled)[0],
        teacher=lambda texts: list(map(answer, texts)),
        teacher_calls=calls,
        seed=draw,
    )
    results, stated = model.predict(texts), record["labelled_by"]
    given, scores = (
        np.array([each.label for each in results]),
        np.array([each.score for each in results]),
    )
    agrees = given == list(map(answer, texts))
    promises = {level: own for level, own in stated["thresholds"].items() if own}
    return {
        "accuracy": np.mean(given == wanted),
        "agreement": agrees.mean(),
        "stated": stated["agreement"],
        "kept": {
            level: agrees[scores >= own["min_score"]].mean() for level, own in promises.items()
        },
    }


def at_random(data: str, draw: int) -> float:
    case = case_of(data)
    rows = pandas.DataFrame(random.Random(draw).sample(case.labelled, CALLS[-1]))
    model = trained(rows[["text", "label"]], labels=sorted(set(columns(case.labelled)[1])))[0]
    texts, wanted = columns(case.test)
    return float(np.mean(model.predict_batch(texts)["label"] == np.array(wanted)))


def catch_all(data: str, named: dict[str, str], draw: int) -> dict[str, float]:
    """`named` gives a name to some of the data's labels. All the rest are "other"."""
    case = case_of(data)
    pile = random.Random(draw).sample(columns(case.labelled)[0], 4000)
    model = trained(labels=[*named.values(), "other"], unlabelled=pile)[0]
    texts, labels = columns(case.test)
    given, wanted = model.predict_batch(texts)["label"], [named.get(n, "other") for n in labels]
    return {
        "accuracy": float(np.mean(given == np.array(wanted))),
        "commonest": wanted.count("other") / len(wanted),
        "f1": f1_score(wanted, given, labels=list(named.values()), average="micro"),
    }


def topic(index: int, draw: int) -> dict[str, float]:
    labels = hf_rnn.load_benchmark("ag_news")["train"].features["label"].names
    return catch_all("ag_news", {labels[index]: TOPICS[index]}, draw)


def ten_intents(draw: int) -> dict[str, float]:
    names = random.Random(draw).sample(sorted(set(columns(case_of("clinc150").test)[1])), 10)
    return catch_all("clinc150", dict(zip(names, names, strict=True)), draw)


def several(data: str, rows: int, draw: int) -> float:
    """Micro-F1. The model is told of no label that its rows lack."""
    case = SEVERAL[data]()
    drawn = random.Random(draw).sample(case.labelled, rows)
    names = sorted({label for each in drawn for label in each.labels})
    table = pandas.DataFrame({"text": each.text, "label": list(each.labels)} for each in drawn)
    results = trained(table, multi_label=True, labels=names)[0].predict([e.text for e in case.test])
    labels = sorted({*names, *(label for each in case.test for label in each.labels)})
    given = [[label in result.labels for label in labels] for result in results]
    return f1_score(MULTI_LABEL.truth_of(case.test, labels), given, average="micro")


def entries(name: str, measure: Callable[..., Any], *axes: Sequence[Any]) -> dict[str, Any]:
    every = product(*axes, DRAWS)
    return {"/".join([name, *map(str, own)]): partial(measure, *own) for own in every}


GRID = (
    entries("calls", taught, list(DATA), NOISES, CALLS)
    | entries("random", at_random, list(DATA))
    | entries("topic", topic, range(len(TOPICS)))
    | entries("intents", ten_intents)
    | entries("several", several, list(SEVERAL), ROWS)
)


def draws(found: dict[str, Any], name: str, field: str | None = None) -> list[float]:
    own = (found[f"{name}/{draw}"] for draw in DRAWS)
    return [each[field] if field else each for each in own]


def spread(values: list[float]) -> str:
    return f"{share(float(np.mean(values)))} ({share(min(values))} to {share(max(values))})"


def calls_table(found: dict[str, Any]) -> Iterator[list[str]]:
    yield ["data", "600 random rows", "600 calls", "600 calls, a tenth of the answers wrong"]
    for data, title in DATA.items():
        asked = (draws(found, f"calls/{data}/{noise}/600", "accuracy") for noise in NOISES)
        yield [title, *map(spread, (draws(found, f"random/{data}"), *asked))]


def promises_table(found: dict[str, Any]) -> Iterator[list[str]]:
    runs = [own for name, own in found.items() if name.startswith("calls/")]
    inside = [own["stated"]["low"] <= own["agreement"] <= own["stated"]["high"] for own in runs]
    kept = [
        all(share >= float(level) for level, share in own["kept"].items())
        for own in runs
        if own["kept"]
    ]
    yield ["what the run states", "runs that state it", "it holds on the test set in"]
    yield ["the interval of agreement", str(len(inside)), str(sum(inside))]
    yield ["the agreement above each `--min-score`", str(len(kept)), str(sum(kept))]


def catch_all_table(found: dict[str, Any]) -> Iterator[list[str]]:
    yield ['beside "other"', "accuracy", 'always saying "other"', "F1 of the named labels"]
    names = {f"topic/{index}": f"AG News: {name}" for index, name in enumerate(TOPICS)}
    for name, title in (names | {"intents": "CLINC150: ten intents"}).items():
        ours, commonest, f1 = (draws(found, name, key) for key in ("accuracy", "commonest", "f1"))
        yield [title, spread(ours), share(commonest[0]), spread(f1)]


def several_table(found: dict[str, Any]) -> Iterator[list[str]]:
    yield ["micro-F1", *(f"{rows} rows" for rows in ROWS)]
    for data, title in zip(SEVERAL, ("GoEmotions", "CLINC150, joined"), strict=True):
        yield [title, *(spread(draws(found, f"several/{data}/{rows}")) for rows in ROWS)]


def plot(found: dict[str, Any]) -> None:
    figure = Figure((9.6, 3.3), layout="constrained")
    for axes, (data, title) in zip(figure.subplots(1, 3), DATA.items(), strict=True):
        for noise, name in zip(NOISES, ("every answer right", "a tenth wrong"), strict=True):
            own = np.array([draws(found, f"calls/{data}/{noise}/{n}", "accuracy") for n in CALLS])
            axes.plot(CALLS, own.mean(1), "o-", label=name, markersize=4)
            axes.fill_between(CALLS, own.min(1), own.max(1), alpha=0.15)
        mean = np.mean(draws(found, f"random/{data}"))
        axes.plot(CALLS[-1], mean, "kx", label="600 random rows, all right")
        axes.set(title=title, xlabel="calls to the teacher", xticks=CALLS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel("test accuracy")
    legend = figure.axes[0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig("docs/images/teacher-calls.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", default=["*"])
    logging.getLogger("hf_rnn").setLevel(logging.ERROR)
    results = Results("teaching")
    for pattern in parser.parse_args().patterns:
        for name in matching(GRID, pattern):
            results.fill(name, GRID[name])
    if set(GRID) <= set(results.entries):
        for table in (calls_table, promises_table, catch_all_table, several_table):
            publish(PAGE, table.__name__.removesuffix("_table"), table(results.entries))
        plot(results.entries)


if __name__ == "__main__":
    main()
