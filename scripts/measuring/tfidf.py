"""TF-IDF over words and bigrams with logistic regression, tuned on validation data."""

from collections.abc import Sequence
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

Labelled = tuple[Sequence[str], Sequence[str]]


def pipeline(min_df: int, strength: float) -> Any:
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=min_df),
        LogisticRegression(C=strength, class_weight="balanced", max_iter=300),
    )


def best_settings(train: Labelled, valid: Labelled) -> tuple[int, float]:
    """The `min_df` and C with the best validation macro-F1."""
    scores = {}
    # Keeping the bigrams seen once helps small data, and only slows large data down.
    for min_df in (1, 2) if sum(map(len, train[0])) < 2_000_000 else (2,):
        vectorizer = pipeline(min_df, 1)[0]
        features, held_out = vectorizer.fit_transform(train[0]), vectorizer.transform(valid[0])
        for strength in (10, 1, 100):
            predicted = pipeline(min_df, strength)[1].fit(features, train[1]).predict(held_out)
            scores[min_df, strength] = f1_score(valid[1], predicted, average="macro")
    return max(scores, key=scores.__getitem__)
