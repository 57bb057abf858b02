"""Whether a run's interval holds its test accuracy, and whether it tunes when that is better.

    HF_RNN_DATA=path/to/data python scripts/plans.py [PART]...

Figures go to results/plans.json, and tables to docs/few-labels-results.md. What the results file
has is skipped.
"""

import argparse
import itertools
import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from few_labels import case_of, labels_of, right, shuffled, trained
from measuring.records import Results, publish, share

import hf_rnn
from hf_rnn.files.columns import Columns
from hf_rnn.tasks.examples import Example
from hf_rnn.training.data.reading import read_training_data
from hf_rnn.training.learner import Learner
from hf_rnn.training.options import Options
from hf_rnn.training.output import OutputFolder

SETS = ("customer_reviews", "tweet_emotion", "subjectivity", "ag_news", "banking77")
SIZES, WAYS, DRAWS = (100, 200, 400), ("auto", "never", "always"), range(10)
HARD_CASES = {
    "copies": "60 texts, and 140 copies of one",
    "footer": "80 texts with one long footer",
    "lopsided": "150 texts, nine in ten of one label",
    "second": "a second round with `--from`: 100 texts, and 40 more",
    "third": "a third round: 40 more again",
}
_FOOTER = (
    " -- Sent through the Acme helpdesk. Please do not reply to this message, as it is automatic."
)

Entries = dict[str, Any]


def _held(model: hf_rnn.Classifier, folder: Path, test: Sequence[Example]) -> dict[str, Any]:
    record = json.loads((folder / "training.json").read_text("utf-8"))
    return {"accuracy": right(model, test).mean(), "estimate": record["estimate"]}


def _lopsided(rows: list[Example], count: int, label: str) -> list[Example]:
    common = [row for row in rows if row.label == label][: count * 9 // 10]
    return common + [row for row in rows if row.label != label][: len(common) // 9]


def interval(kind: str, draw: int) -> dict[str, Any]:
    """The draws take the first four sets in turn. The test texts are like the labelled ones."""
    case = case_of(SETS[draw % 4])
    rows, test = shuffled(case, draw), case.test
    if kind == "copies":
        rows = rows[:60] + rows[:1] * 140
    elif kind == "footer":
        rows, test = ([replace(e, text=e.text + _FOOTER) for e in own] for own in (rows[:80], test))
    else:
        rows, test = (
            _lopsided(own, n, str(rows[0].label)) for own, n in ((rows, 150), (test, 2000))
        )
    with trained(rows, seed=draw) as (model, folder):
        return _held(model, folder, test)


def rounds(draw: int) -> dict[str, Any]:
    case = case_of(SETS[draw % 4])
    rows = shuffled(case, draw)
    with (
        trained(rows[:100], seed=draw) as (_, first),
        trained(rows[:140], seed=draw, from_=first) as second,
        trained(rows[:180], seed=draw, from_=second[1]) as third,
    ):
        return {"second": _held(*second, case.test), "third": _held(*third, case.test)}


def choice(name: str, size: int, way: str) -> float:
    with trained(shuffled(case_of(name), 0)[:size], set={"tune": way}) as (model, _):
        return right(model, case_of(name).test).mean()


def refitting() -> dict[str, float]:
    """300 rows of Banking77 and a pile of 5,000: a whole `train`, and a learner's refit."""
    rows, labels = shuffled(case_of("banking77"), 0), labels_of(case_of("banking77"))
    given: dict[str, Any] = {"labels": labels, "unlabelled": [row.text for row in rows[-5000:]]}
    started = time.perf_counter()
    with trained(rows[:300], **given), tempfile.TemporaryDirectory() as scratch:
        whole = time.perf_counter() - started
        options, table = Options(labels=dict.fromkeys(labels, "")), pandas.DataFrame(rows[:290])
        data = read_training_data(table, None, given["unlabelled"], Columns(), options)
        learner = Learner(data, options)
        learner.fit(OutputFolder(scratch, resume=False))
        started = time.perf_counter()
        learner.refit(rows[:300])
        return {"train": whole, "refit": time.perf_counter() - started}


def _intervals(entries: Entries) -> Iterator[list[str]]:
    yield [
        "training data",
        "runs whose interval held",
        "reported",
        "on test data",
        "interval's width",
    ]
    for kind, title in HARD_CASES.items():
        runs = [entries.get(f"interval/{kind}/{d}") or entries[f"rounds/{d}"][kind] for d in DRAWS]
        low, value, high = (
            np.array([r["estimate"][k] for r in runs]) for k in ("low", "value", "high")
        )
        real = np.array([run["accuracy"] for run in runs])
        held = f"{((low <= real) & (real <= high)).sum()} of {len(runs)}"
        yield [title, held, *(share(own.mean()) for own in (value, real, high - low))]


def _choices(entries: Entries) -> Iterator[list[str]]:
    yield [
        "rows",
        "the default",
        "the output layer alone",
        "always tuned",
        "the better of those, by set",
    ]
    for size in SIZES:
        found = np.array([[entries[f"choice/{n}/{size}/{way}"] for way in WAYS] for n in SETS])
        yield [str(size), *map(share, found.mean(0)), share(found[:, 1:].max(1).mean())]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    jobs: dict[str, Any] = {"refit": refitting} | {f"rounds/{d}": partial(rounds, d) for d in DRAWS}
    for kind, draw in itertools.product(list(HARD_CASES)[:3], DRAWS):
        jobs[f"interval/{kind}/{draw}"] = partial(interval, kind, draw)
    for name, size, way in itertools.product(SETS, SIZES, WAYS):
        jobs[f"choice/{name}/{size}/{way}"] = partial(choice, name, size, way)
    parser.add_argument("parts", nargs="*", metavar="PART", help="refit, rounds, interval, choice")
    wanted, results = parser.parse_args().parts, Results("plans")
    for key, job in jobs.items():
        if not wanted or key.partition("/")[0] in wanted:
            results.fill(key, job)
    if (entries := Results("plans").entries).keys() >= jobs.keys():
        publish("few-labels-results.md", "hard-intervals", _intervals(entries))
        publish("few-labels-results.md", "choices", _choices(entries))
        seconds = [f"{entries['refit'][key]:.2f}" for key in ("train", "refit")]
        publish(
            "few-labels-results.md", "refit", [["a whole `train`, s", "fitting again, s"], seconds]
        )


if __name__ == "__main__":
    main()
