"""Set the default recipe beside its cheap peers, on whole data sets and on small samples of them.

    HF_RNN_DATA=path/to/data python scripts/accuracy.py [CASE]...

Models and the peers' answers go to runs/, figures to results/accuracy.json, and tables to
docs/benchmarks.md. What the results file has is skipped.
"""

import argparse
import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from measuring import bias, peers, typos
from measuring.cases import Case, columns, load_case
from measuring.negated import BLAME, PRAISE, negated
from measuring.records import Results, amount, publish, share, with_interval
from pretrained import MINILM

import hf_rnn
from hf_rnn.classifier import Classifier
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
    classifier, tfidf = Classifier.named(folder), peers.answers("tfidf", case)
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

    return {
        name: [right(model, PRAISE, "negative"), right(model, BLAME, "positive")]
        for name, model in _models_of_tone(case).items()
    }


def measure_bias(case: Case) -> dict[str, dict[str, float]]:
    def positive(model: Classifier, texts: list[str]) -> np.ndarray:
        return model.predict_batch(texts)["score_positive"]

    models = _models_of_tone(case).items()
    return {name: bias.swap_gaps(partial(positive, model), "test") for name, model in models}


def _models_of_tone(case: Case) -> dict[str, Classifier]:
    return {
        "default, customer reviews": Classifier.named(case.default_model()),
        "`sentiment`": Classifier.named("sentiment"),
    }


def bias_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield ["model", *bias.KINDS, "mean"]
    for name, gaps in results[f"{NEGATED}/bias"].items():
        yield [name, *map(share, [*gaps.values(), float(np.mean([*gaps.values()]))])]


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


def checks_table(results: dict[str, Any]) -> Iterator[list[str]]:
    def own(case: str, key: str = "score") -> float:
        return results[f"{case}/ours"][key]

    yield ["", ""]
    seeds = np.mean([[own(case), *results[f"{case}/seeds"]] for case in HEADLINE], 0)
    yield ["the mean accuracy of those three sets, by seed", ", ".join(map(share, seeds))]
    short = [case for case in CASES if f"{case}/unguarded" in results]
    for cause, losses in {
        "a typo": [own(case) - own(case, "with_typos") for case in short],
        "the privacy rule": [results[f"{case}/unguarded"] - own(case) for case in short],
    }.items():
        title = f"lost to {cause}: the mean and the most, over {len(short)} runs on short texts"
        yield [title, f"{share(float(np.mean(losses)))}, {share(max(losses))}"]
    for name, shares in results[f"{NEGATED}/negation"].items():
        yield [
            f"right on negated praise and on negated blame: {name}",
            ", ".join(map(share, shares)),
        ]
    if large := results.get(f"{NEGATED}/modernbert"):
        yield ["accuracy of a fine-tuned ModernBERT-base on the customer reviews", share(large)]
    if distilled := results.get(f"{DISTILLED}/distilled"):
        gain = share(distilled["score"] - own(DISTILLED))
        yield ["gained from MiniLM as `--teacher`, on 2,000 rows of Banking77", gain]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parts = [
        "ours",
        "seeds",
        "negation",
        "bias",
        "unguarded",
        *peers.PEERS,
        "modernbert",
        "distilled",
    ]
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
            jobs |= {"negation": measure_negation, "bias": measure_bias}
            jobs["modernbert"] = partial(measure_peer, peer="modernbert")
        if not case.is_short:  # A CPU would take hours.
            del jobs["fine_tuned"], jobs["unguarded"]
        if case.name == DISTILLED:
            jobs["distilled"] = partial(measure_ours, teacher=MINILM)
        for part in arguments.only or parts:
            if part in jobs:
                results.fill(f"{case.name}/{part}", jobs[part], case)
    entries = Results("accuracy").entries
    publish("benchmarks.md", "accuracy", accuracy_table(entries))
    if all(f"{case}/seeds" in entries for case in HEADLINE):
        publish("benchmarks.md", "checks", checks_table(entries))
        publish("benchmarks.md", "bias", bias_table(entries))


if __name__ == "__main__":
    main()
