"""Predictions as columns, with no Python step for each text."""

from itertools import pairwise

import numpy as np

from .abstaining import Abstention
from .decoding import Reading
from .labels import Labels


def to_columns(labels: Labels, reading: Reading, abstention: Abstention) -> dict[str, np.ndarray]:
    """What `to_predictions` and `Abstention.applied` give. A number that is missing is NaN."""
    outputs, count = labels.outputs(reading.logits), len(reading.logits)
    familiarity = np.full(count, np.nan)
    if reading.familiarity is not None:
        familiarity = reading.familiarity.astype(float)
    answered = reading.has_words & ~(familiarity < abstention.min_familiarity)
    last = {"truncated": reading.truncated, "familiarity": familiarity}
    if "value" in labels.columns:
        return {"value": np.where(answered, outputs[:, 0], np.nan)} | last

    applying, ranking = labels.applying(outputs), labels.ranking(reading.logits)
    given = applying & answered[:, None]
    if abstention.min_score:
        given &= outputs >= abstention.min_score
    names, best = np.array([*labels.names, None], object), _best(ranking, applying)
    columns = {"label": names[_best(ranking, given)]}
    if labels.several_may_apply:
        order = np.argsort(-ranking, axis=1, kind="stable")
        listed = names[order[np.take_along_axis(given, order, 1)]].tolist()
        edges = pairwise([0, *given.sum(1).cumsum().tolist()])
        columns["labels"] = np.fromiter((listed[start:end] for start, end in edges), object, count)
    columns["score"] = np.where(best < 0, outputs.max(1), outputs[np.arange(count), best])
    scores = zip(labels.names, np.ascontiguousarray(outputs.T), strict=True)
    return columns | {f"score_{name}": column for name, column in scores} | last


def _best(ranking: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Each text's highest label among some, or -1 if there is none."""
    return np.where(among.any(1), np.where(among, ranking, -np.inf).argmax(1), -1)
