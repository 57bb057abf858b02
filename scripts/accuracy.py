"""Set the default recipe beside its cheap peers, on whole data sets and on small samples of them.

    HF_RNN_DATA=path/to/data python scripts/accuracy.py [CASE]...

Models and the peers' answers go to runs/, figures to results/accuracy.json, and tables to
docs/benchmarks.md. What the results file has is skipped.
"""

import argparse
import json
import logging
import tempfile
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas
from measuring import peers, typos
from measuring.cases import Case, columns, load_case
from measuring.records import Results, amount, publish, share, with_interval
from pretrained import MINILM

import hf_rnn
from hf_rnn.loading import load_classifier
from hf_rnn.metrics.bootstrap import estimate

# Each data set's title, and the sizes that it is cut to besides.
DATA: dict[str, tuple[str, tuple[str, ...]]] = {
    "banking77": ("Banking77", ("2000",)),
    "tweet_emotion": ("TweetEval emotion", ()),
    "customer_reviews": ("Customer reviews", ()),
    "clinc150": ("CLINC150", ("10-each",)),
    "subjectivity": ("Subjectivity", ()),
    "sst2": ("SST-2", ("200", "2000")),
    "ag_news": ("AG News (training sample)", ("200", "2000")),
    "imdb": ("IMDb", ("200", "2000")),
    "20ng-binary": ("20NG, baseball or hockey", ()),
    "20ng-lopsided": ("20NG, 20 classes thinned 20 to 1 (macro-F1)", ()),
}
CASES = {
    case: title
    for name, (title, sizes) in DATA.items()
    for case in (*(f"{name}@{size}" for size in sizes), name)
}
DISTILLED = "banking77@2000"


def scores(case: Case, answers: Sequence[str], counts: np.ndarray) -> np.ndarray:
    """The case's measure in each resample, given how often that draws each test text."""
    labels = np.array(columns(case.test)[1])
    if not case.name.endswith("-lopsided"):
        return counts @ (np.array(answers) == labels) / len(labels)
    truth, predicted = (np.array(each)[:, None] == np.unique(labels) for each in (labels, answers))
    return (2 * (counts @ (predicted & truth)) / (counts @ predicted + counts @ truth)).mean(1)


def score(case: Case, answers: Sequence[str]) -> float:
    return scores(case, answers, np.ones((1, len(answers)))).item()


def measure_ours(case: Case, teacher: str | None = None) -> dict[str, Any]:
    folder = case.default_model(teacher)
    classifier, tfidf = load_classifier(folder), peers.answers("tfidf", case)
    ours = [str(result.label) for result in classifier.predict(columns(case.test)[0])]
    return {
        "rows": len(case.labelled),
        "score": score(case, ours),
        "with_typos": typos.accuracy_with_typos(classifier, case.test) if case.is_short else None,
        "lead": estimate(
            lambda counts: scores(case, ours, counts) - scores(case, tfidf, counts), len(ours)
        ),
        "bytes": sum(file.stat().st_size for file in folder.iterdir()),
        "seconds": json.loads((folder / "training.json").read_text("utf-8"))["seconds"],
    }


def measure_unguarded(case: Case) -> float:
    """The score of a model that stores every word and pair of its training texts."""
    train, valid = (pandas.DataFrame(part) for part in (case.train, case.valid))
    with tempfile.TemporaryDirectory() as out:
        classifier = hf_rnn.train(train, valid=valid, out=out, set={"min_texts": 1})
    return score(case, [str(result.label) for result in classifier.predict(columns(case.test)[0])])


def measure_peer(case: Case, peer: str) -> float:
    return score(case, peers.answers(peer, case))


def accuracy_table(results: dict[str, Any]) -> list[list[str]]:
    heads = ["TF-IDF", "MiniLM + regression", "MiniLM, fine-tuned", "our lead over TF-IDF", "MB"]
    rows = [["data", "training rows", "`hf_rnn`", *heads]]
    for case, title in CASES.items():
        if ours := results.get(f"{case}/ours"):
            theirs = [share(results.get(f"{case}/{peer}")) for peer in peers.PEERS]
            lead, size = with_interval(ours["lead"]), amount(ours["bytes"] / 1e6)
            rows.append([title, f"{ours['rows']:,}", share(ours["score"]), *theirs, lead, size])
    return rows


def costs_table(results: dict[str, Any]) -> list[list[str]]:
    rows, losses = [["data", "training rows", "lost to a typo", "lost to the privacy rule"]], []
    for case, title in CASES.items():
        if unguarded := results.get(f"{case}/unguarded"):
            ours = results[f"{case}/ours"]
            losses.append([ours["score"] - ours["with_typos"], unguarded - ours["score"]])
            rows.append([title, f"{ours['rows']:,}", *map(share, losses[-1])])
    return [*rows, ["**mean**", "", *(map(share, np.mean(losses, 0)) if losses else "––")]]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parts = ["ours", "unguarded", *peers.PEERS, "distilled"]
    parser.add_argument("--only", action="append", choices=parts, help="Measure only these.")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)
    results = Results("accuracy")
    for case in map(load_case, arguments.cases or CASES):
        jobs: dict[str, Any] = {"ours": measure_ours, "unguarded": measure_unguarded} | {
            peer: partial(measure_peer, peer=peer) for peer in peers.PEERS
        }
        if not case.is_short:  # A CPU would take hours.
            del jobs["fine_tuned"], jobs["unguarded"]
        if case.name == DISTILLED:
            jobs["distilled"] = partial(measure_ours, teacher=MINILM)
        for part in arguments.only or parts:
            if part in jobs:
                results.fill(f"{case.name}/{part}", jobs[part], case)
    entries = Results("accuracy").entries
    publish("benchmarks.md", "accuracy", accuracy_table(entries))
    publish("benchmarks.md", "costs", costs_table(entries))


if __name__ == "__main__":
    main()
