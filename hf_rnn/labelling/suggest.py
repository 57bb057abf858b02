"""`hf_rnn.suggest`: the texts that are most worth labelling next."""

import logging
import os
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from ..classifier import Classifier
from ..core.errors import InputError
from ..core.labels import Labels
from ..core.texts import SplitText
from ..data.copies import are_seen, copy_groups
from ..data.sources import Data, check_parts, texts_of
from ..files.columns import Columns, TextColumn
from ..files.text import DEFAULT_ENCODING
from ..loading import load_classifier
from ..results.labelling import Suggestion
from ..tasks.comparing import Outputs
from .tables import destination, write

logger = logging.getLogger(__name__)

MAX_COUNT, _POOL = 5_000, 20_000
_AXES, _WHITENING = 128, 0.4
_SPREAD_STARTS = 1_000  # With more clusters, k-means++ would take most of the time.


def suggest(
    model: Classifier | str | os.PathLike[str],
    input: Data,
    *,
    count: int = 50,
    out: str | os.PathLike[str] | None = None,
    text_column: TextColumn = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    subset: str | None = None,
) -> list[Suggestion]:
    """Pick texts that the model is unsure of and that differ from each other, the best first.

    The texts are clustered, each weighted by the model's doubt, and each cluster gives its most
    central one (Zhdanov 2019). No two are near-copies, and none was in the model's training data.

    Args:
        input: The unlabelled texts: a list, a file with one a line, or data. Of more than 20,000, a
            random sample is considered.
        out: A table to write, which `train` takes once its `label` column is mended.
    """
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"--count must be from 1 to {MAX_COUNT:,}.")
    path = destination(out, input)
    classifier = model if isinstance(model, Classifier) else load_classifier(model)
    predictor = classifier.predictor
    predictor.summaries([])  # A model that has none is refused before the texts are read.
    columns = classifier.columns(Columns(text_column, None, encoding, sheet, subset))
    check_parts(
        name := str(input) if isinstance(input, (str, os.PathLike)) else "The input", columns
    )
    rows, texts = _candidates(classifier, texts_of(input, columns))
    if not texts:
        raise InputError(f"{name} has no text that the model was not trained on. Give it new ones.")
    if len(texts) < count:
        logger.warning("%s has only %d different texts that are new to it.", name, len(texts))
    forms, labels = [text.forms for text in texts], predictor.labels
    outputs = Outputs(labels.outputs(predictor.logits(forms)), labels)
    doubts = _doubts(labels, outputs.values)
    chosen, worth = _central(predictor.summaries(forms), doubts, min(count, len(texts)))
    found = [
        Suggestion(rows[index], texts[index].text, outputs.answer(index), score)
        for index, score in zip(chosen.tolist(), (worth / worth[0]).tolist(), strict=True)
    ]
    if path:
        write(path, found)
    return found


def _candidates(classifier: Classifier, texts: list[str]) -> tuple[list[int], list[SplitText]]:
    """The row of each text that has words, is new to the model, and is the first of its copies."""
    firsts = {text: row for row, text in reversed(list(enumerate(texts, start=1)))}
    rows = np.sort(np.random.default_rng(0).permutation(list(firsts.values()))[:_POOL]).tolist()
    split = classifier.predictor.split([texts[row - 1] for row in rows])
    forms = [text.forms for text in split]
    groups = copy_groups(forms)
    seen = set(groups[are_seen(forms, classifier.seen_texts)].tolist())
    kept = [i for i in np.unique(groups).tolist() if forms[i] and i not in seen]
    return [rows[i] for i in kept], [split[i] for i in kept]


def _doubts(labels: Labels, outputs: np.ndarray) -> np.ndarray:
    """Above zero, since a model with few labels is often sure and wrong. A number shows none."""
    if not labels.are_probabilities:
        return np.ones(len(outputs))
    if labels.compete:
        second, first = np.sort(outputs)[:, -2:].T
        return 1 - (first - second) + 1 / len(labels.names)
    return (4 * outputs * (1 - outputs)).max(1) + 1 / len(labels.names)


def _central(
    summaries: np.ndarray, doubts: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """One text from each of `count` clusters, and its cluster's doubt, the largest first."""
    points = normalize(summaries)
    points -= points.mean(0)
    variances, axes = (each[..., -_AXES:] for each in np.linalg.eigh(points.T @ points))
    points = normalize(
        points @ axes * variances.clip(1e-3 * variances[-1] + 1e-9) ** (-_WHITENING / 2)
    )
    start = "k-means++" if count <= _SPREAD_STARTS else "random"
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        found = KMeans(count, init=start, n_init=1, max_iter=20, random_state=0)
        clusters = found.fit_predict(points, sample_weight=doubts)
    nearness = (points * normalize(found.cluster_centers_)[clusters]).sum(1)
    order = np.argsort(-nearness, kind="stable")
    present, firsts = np.unique(clusters[order], return_index=True)
    worth = np.bincount(clusters, doubts)[present]
    ranked = np.argsort(-worth, kind="stable")
    return order[firsts][ranked], worth[ranked]
