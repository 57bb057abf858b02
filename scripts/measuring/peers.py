"""The cheap classifiers that a user would try instead. Each gives its labels for the test texts."""

import json
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pretrained import MINILM, MODERNBERT
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from transformers import AutoModel, AutoTokenizer

from hf_rnn.core.labels import Labels
from hf_rnn.tasks import SINGLE_LABEL
from hf_rnn.training.distillation.fine_tuning import MeanPooledClassifier, fine_tuned_teacher
from hf_rnn.training.distillation.teacher import Teacher
from hf_rnn.training.loop.trainer import uses_bf16
from hf_rnn.training.output import OutputFolder
from hf_rnn.training.recipes import load_recipe

from .cases import Case, columns

_MINILM_PIECES = 256  # What sentence-transformers reads of a text with this model.


def tfidf_vectorizer(texts: Sequence[str]) -> Any:
    """Sublinear TF-IDF over word 1- and 2-grams and character 2- to 5-grams."""
    # Keeping the n-grams seen once helps small data, and only slows large data down.
    min_df = 1 if sum(map(len, texts)) < 5_000_000 else 2
    shared: dict[str, Any] = {"sublinear_tf": True, "min_df": min_df, "dtype": np.float32}
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    )


def tfidf_pipeline(case: Case) -> Any:
    vectorizer = tfidf_vectorizer(columns(case.train)[0])
    labelled = vectorizer.fit_transform(columns(case.train + case.valid)[0])
    models = [LinearSVC(C=c, class_weight="balanced", tol=1e-2, random_state=0) for c in (0.3, 1)]
    return make_pipeline(vectorizer, _best(models, labelled, case))


def tfidf(case: Case) -> Sequence[str]:
    return tfidf_pipeline(case).predict(columns(case.test)[0])


def minilm_regression(case: Case) -> Sequence[str]:
    """Logistic regression on MiniLM's sentence vectors."""
    labelled, test = (
        minilm_vectors(columns(part)[0]) for part in (case.train + case.valid, case.test)
    )
    models = [LogisticRegression(C=c, class_weight="balanced", max_iter=300) for c in (10, 1, 100)]
    return _best(models, labelled, case).predict(test)


def fine_tuned(case: Case, encoder: str = MINILM, **changes: float) -> Sequence[str]:
    """The teacher that `--teacher` makes of an encoder."""
    labels = SINGLE_LABEL.label_names(case.train, case.name)
    settings = load_recipe("default", changes, ["regularized-rnn"]).training
    with tempfile.TemporaryDirectory() as scratch:
        folder = OutputFolder(scratch, resume=False)
        teacher = fine_tuned_teacher(encoder, case.train, Labels(labels), settings, 0, folder)
    return [labels[index] for index in teacher.logits(columns(case.test)[0]).argmax(1)]


PEERS: dict[str, Callable[[Case], Sequence[str]]] = {
    "tfidf": tfidf,
    "minilm": minilm_regression,
    "fine_tuned": fine_tuned,
}
LARGE_PEERS: dict[str, Callable[[Case], Sequence[str]]] = {
    "modernbert": partial(
        fine_tuned, encoder=MODERNBERT, teacher_epochs=2, teacher_learning_rate=5e-5
    )
}


def answers(peer: str, case: Case) -> list[str]:
    """The peer's label for each test text, kept in runs/peers."""
    path = Path("runs", "peers", f"{case.name}-{peer}.json")
    if not path.exists():
        labels = list(map(str, (PEERS | LARGE_PEERS)[peer](case)))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(labels), "utf-8")
    return json.loads(path.read_text("utf-8"))


def _best(models: Sequence[Any], features: Any, case: Case) -> Any:
    """The model with the best validation macro-F1, fitted on all that a method may fit on."""
    cut, labels = len(case.train), columns(case.train + case.valid)[1]

    def validation_score(model: Any) -> float:
        predicted = model.fit(features[:cut], labels[:cut]).predict(features[cut:])
        return f1_score(labels[cut:], predicted, average="macro")

    rows = len(case.labelled)
    return max(models, key=validation_score).fit(features[:rows], labels[:rows])


def minilm_vectors(texts: Sequence[str], name: str = MINILM) -> np.ndarray:
    """Through `Teacher`, for its batches and its cache: the "logits" are the mean states."""
    bf16, width = uses_bf16("auto"), 384

    def load() -> tuple[torch.nn.Module, Any]:
        model = MeanPooledClassifier(AutoModel.from_pretrained(name), width)
        model.classifier = torch.nn.Identity()  # type: ignore[assignment]
        tokenizer = AutoTokenizer.from_pretrained(name, model_max_length=_MINILM_PIECES)
        return model.to(torch.bfloat16 if bf16 else torch.float32).eval(), tokenizer

    entries = [[entry] for entry in range(width)]
    return normalize(Teacher(f"{Path(name).name}-vectors", load, entries, bf16).logits(texts))
