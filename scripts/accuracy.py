"""Set the default recipe beside TF-IDF, on whole data sets and on small samples of them.

    python scripts/accuracy.py [CASE]...

Models go to runs/, figures to results/accuracy.json, and tables to docs/benchmarks.md. A case
that the results file has is skipped.
"""

import argparse
import logging
from typing import Any

import numpy as np
from measuring import tfidf
from measuring.cases import columns, load_case
from measuring.records import Results, publish, share, with_interval

import hf_rnn
from hf_rnn.metrics.bootstrap import estimate

WHOLE = {
    "sst2": "SST-2",
    "ag_news": "AG News (training sample)",
    "20ng-binary": "20NG, baseball or hockey",
    "imdb": "IMDb",
    "20ng-lopsided": "20NG, 20 classes thinned 20 to 1 (macro-F1)",
}
CURVES, SIZES = ("sst2", "ag_news", "imdb"), (200, 2000)
CASES = [*WHOLE, *(f"{name}@{size}" for name in CURVES for size in SIZES)]


def compare(name: str) -> dict[str, Any]:
    case = load_case(name)
    texts, labels = columns(case.test)
    truth = np.array(labels)[:, None] == (names := np.unique(labels))
    settings = tfidf.best_settings(columns(case.train), columns(case.valid))
    theirs = tfidf.pipeline(*settings).fit(*columns(case.labelled)).predict(texts)
    ours = [result.label for result in hf_rnn.load(case.default_model()).predict(texts)]

    def score(answers: Any, counts: np.ndarray) -> np.ndarray:
        """The measure in each resample, given how often that draws each text."""
        predicted = np.array(answers)[:, None] == names
        right = counts @ (predicted & truth)
        if name.endswith("-lopsided"):
            return (2 * right / (counts @ predicted + counts @ truth)).mean(1)
        return right.sum(1) / len(texts)

    once = np.ones((1, len(texts)))
    return {
        "rows": len(case.labelled),
        "ours": score(ours, once).item(),
        "tfidf": score(theirs, once).item(),
        "lead": estimate(lambda counts: score(ours, counts) - score(theirs, counts), len(texts)),
        "tfidf_settings": settings,
    }


def report(results: dict[str, Any]) -> None:
    rows = [["data", "training rows", "`hf_rnn`", "TF-IDF", "our lead"]]
    for name, title in WHOLE.items():
        cases = [results[key] for key in (*(f"{name}@{n}" for n in SIZES), name) if key in results]
        rows += [
            [
                "" if index else title,
                f"{case['rows']:,}",
                share(case["ours"]),
                share(case["tfidf"]),
                with_interval(case["lead"]),
            ]
            for index, case in enumerate(cases)
        ]
    publish("benchmarks.md", "accuracy", rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    names = parser.parse_args().cases or CASES
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)
    results = Results("accuracy")
    for name in names:
        results.fill(name, compare, name)
    report(results.entries)


if __name__ == "__main__":
    main()
