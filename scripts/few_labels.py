"""Measure the way from label names to a model: few rows, intervals, review, suggest and strangers.

    HF_RNN_DATA=path/to/data python scripts/few_labels.py [PART]...

Figures go to results/few-labels.json, and tables and a plot to docs/few-labels-results.md. What the
results file has is skipped.
"""

import argparse
import itertools
import json
import os
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from measuring import few_labels_report, peers
from measuring.cases import Case, columns, first_of_each_label, load_case
from measuring.few_labels_report import ADDED, DATA, DRAWS, ROWS, VARIED_ROWS
from measuring.records import Results
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import hf_rnn
from hf_rnn.tasks.examples import Example
from hf_rnn.training.data.names import in_words

_UNLABELLED, _SUGGESTED, _NEW_ROWS, _OLD_ROWS, _NEW_LABELS = 2000, 300, 10, 50, 8
case_of = cache(load_case)


def shuffled(case: Case, draw: int) -> list[Example]:
    return random.Random(draw).sample(case.labelled, len(case.labelled))


def labels_of(case: Case) -> list[str]:
    return sorted(set(columns(case.labelled)[1]))


@contextmanager
def trained(rows: Sequence[Example], **options: Any) -> Iterator[tuple[hf_rnn.Classifier, Path]]:
    with tempfile.TemporaryDirectory() as out:
        yield hf_rnn.train(pandas.DataFrame(rows) if rows else None, out=out, **options), Path(out)


def right(model: hf_rnn.Classifier, test: Sequence[Example]) -> np.ndarray:
    texts, labels = columns(list(test))
    return np.array([result.label for result in model.predict(texts)]) == np.array(labels)


def ours(name: str, each: int, draw: int, variant: str = "") -> dict[str, Any]:
    case, test = case_of(name), case_of(name).test
    rows, labels = first_of_each_label(shuffled(case, draw), each), labels_of(case)
    options: dict[str, Any] = {"seed": draw, "labels": None if rows else labels}
    if variant == "unlabelled":
        options["unlabelled"] = columns(shuffled(case, draw))[0][-_UNLABELLED:]
    if variant == "codes":
        rows, test = (
            [replace(row, label=f"LABEL_{labels.index(row.labels[0])}") for row in part]
            for part in (rows, test)
        )
    with trained(rows, **options) as (model, folder):
        record = json.loads((folder / "training.json").read_text("utf-8"))
        kept = {key: record[key] for key in ("estimate", "folds")}
        return {"accuracy": right(model, test).mean(), **kept}


def tfidf_model(texts: Sequence[str], labels: Sequence[str]) -> Any:
    svm = LinearSVC(class_weight="balanced", tol=1e-2, random_state=0)
    return make_pipeline(peers.tfidf_vectorizer(texts), svm).fit(texts, labels)


def peer(name: str, each: int, draw: int, which: str) -> float:
    """Each label's name is one more row, as it is for us."""
    case = case_of(name)
    named = [Example(in_words(label), label) for label in labels_of(case)]
    texts, labels = columns(first_of_each_label(shuffled(case, draw), each) + named)
    test, truth = columns(case.test)
    if which == "tfidf":
        return tfidf_model(texts, labels).score(test, truth)
    model = LogisticRegression(C=10, class_weight="balanced", max_iter=300)
    return model.fit(peers.minilm_vectors(texts), labels).score(peers.minilm_vectors(test), truth)


def review(name: str, draw: int) -> dict[str, Any]:
    """One label in twenty becomes another, at random."""
    case, generator = case_of(name), random.Random(draw)
    rows, labels = shuffled(case, draw)[:2000], labels_of(case)
    changed = generator.sample(range(len(rows)), len(rows) // 20)
    for index in changed:
        other = generator.choice([label for label in labels if label != rows[index].label])
        rows[index] = replace(rows[index], label=other)
    started = time.perf_counter()
    top = hf_rnn.review(pandas.DataFrame(rows))[: len(changed)]
    reviewed = time.perf_counter()
    with trained(rows):
        return {
            "found": np.isin([row.row - 1 for row in top], changed).mean(),
            "seconds": reviewed - started,
            "train_seconds": time.perf_counter() - reviewed,
        }


def suggest(name: str, draw: int) -> dict[str, Any]:
    """A model of the names alone picks from a random four fifths of the training texts."""
    case = case_of(name)
    pool, labels = shuffled(case, draw)[: 4 * len(case.labelled) // 5], labels_of(case)
    with trained([], labels=labels) as (first, _):
        picked = hf_rnn.suggest(first, columns(pool)[0], count=_SUGGESTED)
    with (
        trained([pool[each.row - 1] for each in picked], labels=labels) as (model, _),
        trained(pool[:_SUGGESTED], labels=labels) as (baseline, _),
    ):
        found = model.evaluate(pandas.DataFrame(case.test), baseline=baseline).baseline
    assert found is not None
    return {"random": found.value, "gain": vars(found.difference)}


def strangers(size: str, draw: int) -> dict[str, Any]:
    case = case_of("clinc150")
    rows = first_of_each_label(shuffled(case, draw), int(size))
    file = Path(os.environ["HF_RNN_DATA"], "tasks/clinc150/out_of_scope.csv")
    sides = columns(case.test)[0], list(pandas.read_csv(file).text)
    tfidf = tfidf_model(*columns(rows))
    with trained(rows, seed=draw) as (model, _):
        results = [model.predict(texts) for texts in sides]
    scores = {
        key: [[getattr(r, key) for r in own] for own in results] for key in ("familiarity", "score")
    }
    scores["tfidf"] = [tfidf.decision_function(texts).max(1) for texts in sides]
    found = {key: np.mean(other < np.quantile(own, 0.05)) for key, (own, other) in scores.items()}
    kept, let_in = (np.mean(np.array(side) >= 0.05) for side in scores["familiarity"])
    return found | {"kept_at_0.05": kept, "turned_away_at_0.05": 1 - let_in}


def added(name: str, count: int, draw: int) -> dict[str, float]:
    """Means over new labels, each added alone to one model of `count` others."""
    case = case_of(name)
    labels, rows = (
        random.Random(draw).sample(labels_of(case), len(labels_of(case))),
        shuffled(case, draw),
    )
    old_rows, old_test = (
        [each for each in part if each.label in labels[:count]]
        for part in (first_of_each_label(rows, _OLD_ROWS), case.test)
    )
    found = []
    with trained(old_rows, seed=draw) as (before, folder):
        accuracy = right(before, old_test).mean()
        for label in labels[count : count + _NEW_LABELS]:
            new_rows, new_test = (
                [e for e in part if e.label == label] for part in (rows, case.test)
            )
            with trained(new_rows[:_NEW_ROWS], from_=folder) as (after, _):
                found.append(
                    [right(after, new_test).mean(), accuracy - right(after, old_test).mean()]
                )
    recall, cost = np.transpose(found)
    return {
        "recall": recall.mean(),
        "lowest": recall.min(),
        "cost": cost.mean(),
        "highest": cost.max(),
    }


def jobs() -> Iterator[tuple[str, Any]]:
    for name, each, draw in itertools.product(DATA, ROWS, DRAWS):
        yield f"curve/{name}/{each}/{draw}", partial(ours, name, each, draw)
        for which in ("tfidf", "minilm"):
            yield f"{which}/{name}/{each}/{draw}", partial(peer, name, each, draw, which)
        for variant in (variant for variant, sizes in VARIED_ROWS.items() if each in sizes):
            yield f"{variant}/{name}/{each}/{draw}", partial(ours, name, each, draw, variant)
    for name, draw in itertools.product(DATA, DRAWS):
        yield f"review/{name}/{draw}", partial(review, name, draw)
        yield f"suggest/{name}/{draw}", partial(suggest, name, draw)
    for size, draw in itertools.product(("20", "100"), DRAWS):
        yield f"strangers/{size}/{draw}", partial(strangers, size, draw)
    for (name, count), draw in itertools.product(ADDED, DRAWS):
        yield f"added/{name}/{count}/{draw}", partial(added, name, count, draw)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    every = dict(jobs())
    parts = list(dict.fromkeys(key.partition("/")[0] for key in every))
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    wanted, results = parser.parse_args().parts or parts, Results("few-labels")
    for key, job in every.items():
        if key.partition("/")[0] in wanted:
            results.fill(key, job)
    if (entries := Results("few-labels").entries).keys() >= every.keys():
        few_labels_report.report(entries)


if __name__ == "__main__":
    main()
