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
from measuring import peers, typos
from measuring.cases import Case, columns, load_case
from measuring.negated import BLAME, PRAISE, negated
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
DISTILLED, NEGATED = "banking77@2000", "customer_reviews"
SEEDS, HEADLINE = (0, 1, 2), ("banking77@2000", "tweet_emotion", "customer_reviews")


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


def measure_with(case: Case, **options: Any) -> float:
    with tempfile.TemporaryDirectory() as out:
        classifier = case.trained(out=out, **options)
    return score(case, [str(result.label) for result in classifier.predict(columns(case.test)[0])])


def measure_seeds(case: Case) -> list[float]:
    return [measure_with(case, seed=seed) for seed in SEEDS[1:]]


def measure_negation(case: Case) -> dict[str, list[float]]:
    """The share of negated praise that is called negative, and of negated blame positive."""

    def right(classifier: hf_rnn.Classifier, words: dict[str, str], label: str) -> float:
        results = classifier.predict(negated("test", words))
        return sum(each.label == label for each in results) / len(results)

    models = {
        "default, customer reviews": load_classifier(case.default_model()),
        "`sentiment`": load_classifier("sentiment"),
    }
    return {
        name: [right(model, PRAISE, "negative"), right(model, BLAME, "positive")]
        for name, model in models.items()
    }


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


def seeds_table(results: dict[str, Any]) -> list[list[str]]:
    cases = [case for case in HEADLINE if f"{case}/seeds" in results]
    found = np.array([[results[f"{c}/ours"]["score"], *results[f"{c}/seeds"]] for c in cases])
    rows = zip([*map(CASES.get, cases), "**mean**"], [*found, found.mean(0)], strict=True)
    body = [[str(title), *map(share, [*own, own.mean()])] for title, own in rows]
    return [["data", *(f"seed {seed}" for seed in SEEDS), "mean"], *body]


def negation_table(results: dict[str, Any]) -> list[list[str]]:
    rows = [[name, *map(share, own)] for name, own in results[f"{NEGATED}/negation"].items()]
    return [["model", "negated praise", "negated blame"], *rows]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parts = ["ours", "seeds", "negation", "unguarded", *peers.PEERS, "distilled"]
    parser.add_argument("--only", action="append", choices=parts, help="Measure only these.")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)
    results = Results("accuracy")
    for case in map(load_case, arguments.cases or CASES):
        jobs: dict[str, Any] = {peer: partial(measure_peer, peer=peer) for peer in peers.PEERS}
        jobs |= {"ours": measure_ours, "unguarded": partial(measure_with, set={"min_texts": 1})}
        if case.name in HEADLINE:
            jobs["seeds"] = measure_seeds
        if case.name == NEGATED:
            jobs["negation"] = measure_negation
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
    if f"{NEGATED}/seeds" in entries:
        publish("benchmarks.md", "seeds", seeds_table(entries))
    if f"{NEGATED}/negation" in entries:
        publish("benchmarks.md", "negation", negation_table(entries))


if __name__ == "__main__":
    main()
