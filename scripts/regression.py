"""Set `train --regression` beside ridge regression on TF-IDF and on MiniLM, on star ratings.

    HF_RNN_DATA=path/to/data python scripts/regression.py [ROWS]...

Models go to runs/, figures to results/regression.json, and the table to docs/benchmarks.md. What
the results file has is skipped.
"""

import argparse
import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from measuring.peers import minilm_vectors, tfidf_vectorizer
from measuring.records import Results, publish, share, with_interval
from sklearn.linear_model import Ridge

import hf_rnn
from hf_rnn.classifier import Classifier
from hf_rnn.metrics.bootstrap import estimate
from hf_rnn.tasks.regression.task import errors_of

SIZES = (2000, 20634)
MODELS = {"ours": "`hf_rnn`", "tfidf": "TF-IDF + ridge", "minilm": "MiniLM + ridge"}
EXAMPLE = "Great screen, awful battery."


@cache
def read(split: str) -> pandas.DataFrame:
    return pandas.read_csv(Path(os.environ["HF_RNN_DATA"], "tasks/clothing_stars", f"{split}.csv"))


def ridge(features: Any, stars: np.ndarray, test: Any) -> np.ndarray:
    """The penalty is chosen on the last tenth of the rows, and the model then fitted on all."""
    cut = len(stars) * 9 // 10

    def validation_score(model: Ridge) -> float:
        return model.fit(features[:cut], stars[:cut]).score(features[cut:], stars[cut:])

    best = max(map(Ridge, (0.1, 0.3, 1, 3, 10)), key=validation_score)
    return best.fit(features, stars).predict(test)


def pearson(values: np.ndarray, truth: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """In each resample, given how often that draws each text."""
    weights = counts / counts.sum(1, keepdims=True)
    first, second = (each - (weights @ each)[:, None] for each in (values, truth))
    spreads = (weights * first**2).sum(1) * (weights * second**2).sum(1)
    return (weights * first * second).sum(1) / np.sqrt(spreads)


def measure(rows: int) -> dict[str, Any]:
    train, folder = read("train")[:rows], Path("runs", f"clothing_stars@{rows}")
    if not (folder / "config.json").exists():
        hf_rnn.train(train, out=folder, regression=True, resume=True)
    texts, stars = train["text"].tolist(), train["label"].to_numpy(float)
    test, truth = read("test")["text"].tolist(), read("test")["label"].to_numpy(float)
    model, vectorizer = Classifier.named(folder), tfidf_vectorizer(texts)
    values = {
        "ours": np.array([result.value for result in model.predict(test)]),
        "tfidf": ridge(vectorizer.fit_transform(texts), stars, vectorizer.transform(test)),
        "minilm": ridge(minilm_vectors(texts), stars, minilm_vectors(test)),
    }

    def lead(counts: np.ndarray) -> np.ndarray:
        return pearson(values["ours"], truth, counts) - pearson(values["tfidf"], truth, counts)

    (result,) = model.explain(EXAMPLE)
    scores = {word.text: word.score for word in result.words}
    return {name: vars(errors_of(found, truth)) for name, found in values.items()} | {
        "mean": vars(errors_of(np.full(len(truth), stars.mean()), truth)),
        "lead": estimate(lead, len(truth)),
        "example": {"value": result.value, "base": result.base, "scores": scores},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("sizes", nargs="*", metavar="ROWS", type=int, default=SIZES)
    results = Results("regression")
    for size in parser.parse_args().sizes:
        results.fill(str(size), measure, size)
    heads = ["Pearson", "Spearman", "mean absolute error", "root mean squared error"]
    rows = [["training rows", "model", *heads, "lead in Pearson over TF-IDF"]]
    for size in sorted(map(int, results.entries)):
        found = results.entries[str(size)]
        for name, title in (MODELS | {"mean": "the training mean"}).items():
            figures = [share(found[name][key]) for key in ("pearson", "spearman", "mae", "rmse")]
            lead = with_interval(found["lead"]) if name == "ours" else ""
            rows.append([f"{size:,}", title, *figures, lead])
    publish("benchmarks.md", "regression", rows)


if __name__ == "__main__":
    main()
