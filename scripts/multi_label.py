"""Set `train --multi-label` beside TF-IDF, on emotions and on joined intents.

    HF_RNN_DATA=path/to/data python scripts/multi_label.py [CASE]...

Models go to runs/, figures to results/multi_label.json, and the table to docs/benchmarks.md. What
the results file has is skipped.
"""

import argparse
import os
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring.cases import Case, columns
from measuring.peers import tfidf_vectorizer
from measuring.records import Results, publish, share, with_interval
from sklearn.metrics import precision_recall_curve
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from hf_rnn import Classifier
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.metrics.bootstrap import estimate
from hf_rnn.tasks import MULTI_LABEL
from hf_rnn.tasks.examples import Example
from hf_rnn.training.data.splits import grouped_split

JOINER = " and also "
EXPLAINED_TEXTS = 300


def held_apart(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    groups = {example.text: index for index, example in enumerate(examples)}
    return grouped_split(examples, groups, 0.1, 0)


def read(data: str, split: str) -> list[Example]:
    path = Path(os.environ["HF_RNN_DATA"], "tasks", data, f"{split}.csv")
    return Source(path, Columns(), MULTI_LABEL).training()


def emotions(rows: int | None) -> Case:
    train, valid, test = (read("go_emotions", split) for split in ("train", "valid", "test"))
    if rows:
        return Case(f"go_emotions@{rows}", *held_apart(train[:rows]), test, False)
    return Case("go_emotions", train, valid, test, own_validation=True)


def joined(queries: list[Example]) -> list[Example]:
    """Texts of one to three queries with different intents. No query is used twice."""
    generator = random.Random(0)
    queries = [query for query in queries if JOINER.strip() not in query.text]
    generator.shuffle(queries)
    texts = []
    while len(queries) >= 3:
        drawn = [queries.pop() for _ in range(generator.choice([1, 2, 2, 3]))]
        parts = {query.labels[0]: query.text for query in drawn}
        texts.append(Example(JOINER.join(parts.values()), tuple(parts)))
    return texts


def intents() -> Case:
    train, test = joined(read("clinc150", "train"))[:3000], joined(read("clinc150", "test"))
    return Case("clinc150-joined", *held_apart(train), test, own_validation=False)


CASES: dict[str, tuple[str, Callable[[], Case]]] = {
    "go_emotions@5000": ("GoEmotions", partial(emotions, 5000)),
    "go_emotions": ("GoEmotions", partial(emotions, None)),
    "clinc150-joined": ("CLINC150, joined", intents),
}


def tfidf(case: Case, labels: list[str]) -> np.ndarray:
    """One linear SVM per label, with C and one threshold tuned on validation data."""
    vectorizer, cut = tfidf_vectorizer([each.text for each in case.train]), len(case.train)
    features = vectorizer.fit_transform(columns(case.train + case.valid)[0])
    truth = MULTI_LABEL.truth_of(case.train + case.valid, labels)

    def fitted(strength: float, rows: int) -> Any:
        machine = LinearSVC(C=strength, tol=1e-2, random_state=0)
        return OneVsRestClassifier(machine).fit(features[:rows], truth[:rows])

    def tuned(strength: float) -> tuple[float, float, float]:
        margins = fitted(strength, cut).decision_function(features[cut:])
        precision, recall, thresholds = precision_recall_curve(truth[cut:].ravel(), margins.ravel())
        f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-9))[:-1]
        return f1.max(), strength, thresholds[f1.argmax()]

    _, strength, threshold = max(map(tuned, (0.03, 0.1, 0.3, 1)))
    test = vectorizer.transform(columns(case.test)[0])
    return fitted(strength, len(case.labelled)).decision_function(test) >= threshold


def r_with_leave_one_out(classifier: Classifier, texts: list[str]) -> float:
    """Over every label that applies, in texts of more than two words."""
    ours, truth = (classifier.explain(texts, method=m) for m in ("contribution", "leave_one_out"))
    values = [
        np.corrcoef(found.scores, (theirs.per_label or {})[label].scores)[0, 1]
        for own, theirs in zip(ours, truth, strict=True)
        for label, found in (own.per_label or {}).items()
        if len(own.words) > 2
    ]
    return float(np.mean(values))


def own_query_shares(classifier: Classifier, examples: list[Example]) -> dict[str, float]:
    """In texts of several queries: the share of a found label's positive scores that lies in its
    own query, and that query's share of the words."""
    several, shares = [example for example in examples if len(example.labels) > 1], []
    for example, result in zip(several, classifier.explain(columns(several)[0]), strict=True):
        queries = np.array([example.text.count(JOINER, 0, word.start) for word in result.words])
        for label, found in (result.per_label or {}).items():
            if label in example.labels:
                is_own, scores = queries == example.labels.index(label), np.maximum(found.scores, 0)
                shares.append((scores[is_own].sum() / scores.sum(), is_own.mean()))
    return dict(zip(("own_query", "own_words"), np.mean(shares, 0).tolist(), strict=True))


def measure(load: Callable[[], Case]) -> dict[str, Any]:
    case = load()
    classifier, texts = Classifier.named(case.default_model()), columns(case.test)[0]
    results = classifier.predict(texts)
    labels = list(results[0].scores)
    truth = MULTI_LABEL.truth_of(case.test, labels)
    ours = np.array([[label in result.labels for label in labels] for result in results])
    theirs, once = tfidf(case, labels), np.ones((1, len(texts)))

    def micro_f1(given: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return 2 * counts @ (given & truth).sum(1) / (counts @ (given.sum(1) + truth.sum(1)))

    return {
        "rows": len(case.labelled),
        "ours": micro_f1(ours, once).item(),
        "tfidf": micro_f1(theirs, once).item(),
        "lead": estimate(lambda n: micro_f1(ours, n) - micro_f1(theirs, n), len(texts)),
        "r_loo": r_with_leave_one_out(classifier, texts[:EXPLAINED_TEXTS]),
    } | (own_query_shares(classifier, case.test) if load is intents else {})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    results = Results("multi_label")
    for name in parser.parse_args().cases or CASES:
        results.fill(name, measure, CASES[name][1])
    heads = [
        "our lead",
        "r with leave-one-out",
        "scores in the label's own query",
        "the query's share of the words",
    ]
    rows = [["micro-F1", "training rows", "`hf_rnn`", "TF-IDF", *heads]]
    for name, (title, _) in CASES.items():
        if found := results.entries.get(name):
            scores = [share(found["ours"]), share(found["tfidf"]), with_interval(found["lead"])]
            words = [share(found.get(key)) for key in ("r_loo", "own_query", "own_words")]
            rows.append([title, f"{found['rows']:,}", *scores, *words])
    publish("benchmarks.md", "multi-label", rows)


if __name__ == "__main__":
    main()
