"""Set the default model beside TF-IDF and the frozen multilingual encoder, in other languages.

    HF_RNN_DATA=path/to/data python scripts/languages.py [PART]...

Models go to runs/, figures to results/languages.json, and the tables to docs/language-results.md.
What the results file has is skipped.
"""

import argparse
import json
import os
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from measuring import language_report, timing
from measuring.language_report import LEARNT, SEEDS, SETS, TOPICS
from measuring.peers import minilm_vectors, tfidf_vectorizer
from measuring.records import Results
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import hf_rnn
from hf_rnn.classifier import Classifier
from hf_rnn.data.vectors.mapped import ENCODER
from hf_rnn.metrics.bootstrap import mean_estimate
from hf_rnn.training.data.names import in_words

_FOLDS = KFold(5, shuffle=True, random_state=0)


def read(names: Sequence[str], split: str) -> pandas.DataFrame:
    folder = Path(os.environ["HF_RNN_DATA"], "languages")
    return pandas.concat([pandas.read_csv(folder / name / f"{split}.csv") for name in names])


def trained(name: str, data: pandas.DataFrame | None, **options: Any) -> Path:
    if not (folder := Path("runs", "languages", name)).joinpath("config.json").exists():
        hf_rnn.train(data, out=folder, resume=True, **options)
    return folder


def right(folder: Path, name: str) -> np.ndarray:
    test = read([name], "test")
    return test["label"].to_numpy() == [
        r.label for r in Classifier.named(folder).predict(test["text"])
    ]


def tfidf(train: pandas.DataFrame) -> Any:
    """Single characters are among the choices, since Chinese needs them."""
    svm = LinearSVC(class_weight="balanced", tol=1e-2, random_state=0)
    grid = {
        "featureunion__tfidfvectorizer-2__ngram_range": [(2, 5), (1, 2)],
        "linearsvc__C": [0.1, 0.3, 1, 3],
    }
    model = make_pipeline(tfidf_vectorizer(train["text"]), svm)
    return GridSearchCV(model, grid, cv=_FOLDS).fit(train["text"], train["label"])


def peers(learnt: Sequence[str], scored: Sequence[str]) -> dict[str, dict[str, np.ndarray]]:
    """Whether each is right about each test text, with settings chosen by cross-validation."""
    train = read(learnt, "train")
    bag, linear = tfidf(train), LogisticRegression(class_weight="balanced", max_iter=1000)
    probe = GridSearchCV(linear, {"C": [1, 10, 100]}, cv=_FOLDS)
    probe.fit(minilm_vectors(list(train["text"]), ENCODER), train["label"])
    return {
        name: {
            "tfidf": truth == bag.predict(test["text"]),
            "encoder": truth == probe.predict(minilm_vectors(list(test["text"]), ENCODER)),
        }
        for name in scored
        for test in [read([name], "test")]
        for truth in [test["label"].to_numpy()]
    }


def labelled(name: str) -> dict[str, Any]:
    folders = [trained(f"{name}-{seed}", read([name], "train"), seed=seed) for seed in SEEDS]
    ours, others = np.array([right(each, name) for each in folders]), peers([name], [name])[name]
    return {
        "ours": ours.mean(1).tolist(),
        **{peer: found.mean() for peer, found in others.items()},
        "lead": mean_estimate(ours.mean(0) - others["tfidf"]),
        "language": json.loads((folders[0] / "tokenizer_config.json").read_bytes())["language"],
        "megabytes": max(sum(f.stat().st_size for f in each.iterdir()) for each in folders) / 1e6,
    }


def across() -> dict[str, Any]:
    """Trained on two languages, with no flag and with one that lists all that it is scored on."""
    train, every = read(LEARNT, "train"), ",".join(name[-2:] for name in TOPICS)
    folders = {"ours": trained("across", train), "listed": trained("listed", train, language=every)}
    return {
        name: {key: right(folder, name).mean() for key, folder in folders.items()}
        | {peer: found.mean() for peer, found in others.items()}
        for name, others in peers(LEARNT, TOPICS).items()
    }


def from_names(name: str) -> dict[str, Any]:
    """The sets' labels have English names, so something else must tell the language."""
    train, test = read([name], "train"), read([name], "test")
    labels = sorted(set(train["label"]))
    alone = trained(f"{name}-names", None, labels=labels, language=name[-2:])
    helped = trained(f"{name}-unlabelled", None, labels=labels, unlabelled=list(train["text"]))
    names, texts = list(map(in_words, labels)), list(test["text"])
    bag = tfidf_vectorizer(names).fit(names)
    likeness = {
        "tfidf": (bag.transform(texts) @ bag.transform(names).T).toarray(),
        "encoder": minilm_vectors(texts, ENCODER) @ minilm_vectors(names, ENCODER).T,
    }
    return {"ours": right(alone, name).mean(), "unlabelled": right(helped, name).mean()} | {
        peer: np.mean(np.array(labels)[found.argmax(1)] == test["label"])
        for peer, found in likeness.items()
    }


def speed() -> dict[str, float]:
    """Texts a second on one core, over translations of the same sentences.

    In each round the languages take turns. A model is loaded anew, and warmed on other texts.
    """
    timing.use_threads(1)
    rounds = defaultdict(list)
    for _ in range(3 * timing.ROUNDS):
        for name in TOPICS:
            model = Classifier.named(trained(f"{name}-0", read([name], "train")))
            model.predict(list(read([name], "test")["text"]))
            texts = list(read([name], "train")["text"])
            rounds[name].append(len(texts) / timing.timed(model.predict, texts))
    return {name: statistics.median(rates) for name, rates in rounds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts: dict[str, list[tuple[Any, ...]]] = {
        "labelled": [(f"labelled/{name}", labelled, name) for name in SETS],
        "across": [("across", across)],
        "names": [(f"names/{name}", from_names, name) for name in SETS],
        "speed": [("speed", speed)],
    }
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    results = Results("languages")
    for part in parser.parse_args().parts or parts:
        for entry in parts[part]:
            results.fill(*entry)
    language_report.publish_all(results.entries)


if __name__ == "__main__":
    main()
