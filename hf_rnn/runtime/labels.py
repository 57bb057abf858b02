"""A model's labels, and what its logits say about them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, listing
from ..models.normalization import clean_label

RUNNER_UP = "runner-up"
MULTI_LABEL_TYPE = "multi_label_classification"


class Comparison(NamedTuple):
    """What an explanation is about, for each of some texts.

    Attributes:
        targets: The label that the scores speak for, `(texts,)`.
        rivals: The label that they speak against, `(texts,)`; None for all the others.
        contrasts: The weight of each label's margin in the explained margin, `(texts, labels)`.
    """

    targets: np.ndarray
    rivals: np.ndarray | None
    contrasts: np.ndarray


@dataclass(frozen=True)
class Labels:
    """The NumPy counterpart of `models/classification.py`."""

    names: list[str]
    problem_type: str | None
    thresholds: list[float] | None = None

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Labels":
        # transformers leaves the names out of a saved config if they are its two default ones.
        names = config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}
        ordered = [str(names[key]) for key in sorted(names, key=int)]
        saved = config.get("thresholds")
        thresholds = [saved.get(name, 0.5) for name in ordered] if isinstance(saved, dict) else None
        kind = config.get("problem_type")
        return cls(ordered, kind, thresholds if kind == MULTI_LABEL_TYPE else None)

    @property
    def is_multi_label(self) -> bool:
        return self.problem_type == MULTI_LABEL_TYPE

    @property
    def compete(self) -> bool:
        """Whether the outputs go through one softmax, rather than each standing alone."""
        return len(self.names) > 1 and self.problem_type in (None, "single_label_classification")

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        logits = logits.astype(np.float64)
        if self.problem_type == "regression":
            return logits
        if not self.compete:
            return np.exp(-np.logaddexp(0, -logits))
        powers = np.exp(logits - logits.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def applying(self, probabilities: np.ndarray) -> np.ndarray:
        """Whether each label applies, `(texts, labels)`: from its threshold up, or as the best."""
        if self.is_multi_label:
            return probabilities >= np.array(self.thresholds or 0.5)
        best = (probabilities / np.array(self.thresholds or 1)).argmax(1)
        return best[:, None] == np.arange(len(self.names))

    def ranking(self, logits: np.ndarray) -> np.ndarray:
        """Scores whose highest is the predicted label's. Labels that compete have thresholds only
        in a wrapped model, and the best is then the one that is furthest above its own."""
        return logits - np.log(self.thresholds) if self.thresholds and self.compete else logits

    def margins(self, logits: np.ndarray) -> np.ndarray:
        """Each logit minus the mean of the others, or the logit itself where labels stand alone.

        The map is linear and symmetric, so it also turns contrasts into weights on the logits.
        """
        if not self.compete:
            return logits
        return logits - (logits.sum(-1, keepdims=True) - logits) / (len(self.names) - 1)

    def renamed(self, label_map: Mapping[Any, Any]) -> "Labels":
        new = {self.index(label): clean_label(name) for label, name in label_map.items()}
        names = [new.get(index, name) for index, name in enumerate(self.names)]
        if len(set(names)) < len(names):
            raise InputError(
                f"--label-map would give two of the model's labels one name: {listing(names)}."
            )
        return replace(self, names=names)

    def index(self, label: object) -> int:
        name = str(label) if str(label) in self.names else clean_label(label)
        if name not in self.names:
            raise InputError(
                f'The model has no label "{label}". Its labels are: {listing(self.names)}.'
            )
        return self.names.index(name)


class Question:
    """Why this label, and not that one? By default: why the predicted label, and not the rest?

    Args:
        target: By default the most probable label that is not `against`.
        against: A label, or `runner-up` for the most probable one that is not the target.
    """

    def __init__(self, labels: Labels, target: object = None, against: object = None) -> None:
        self._labels, self._has_rival = labels, against is not None
        is_open = against is None or (against == RUNNER_UP and RUNNER_UP not in labels.names)
        self._target = None if target is None else labels.index(target)
        self._rival = None if is_open else labels.index(against)
        if self._has_rival and len(labels.names) == 1:
            raise InputError(
                "The model has one output, so there is no label to explain it against."
            )
        if self._has_rival and labels.is_multi_label:
            raise InputError(
                "A multi-label model decides on each label by itself, so no label has a rival. "
                "Leave out --against, and choose a label with --target."
            )
        if self._target is not None and self._target == self._rival:
            raise InputError(f'"{target}" cannot be explained against itself. Name another label.')

    def comparison(self, logits: np.ndarray) -> Comparison:
        (texts, count), logits = logits.shape, self._labels.ranking(logits)
        targets = _chosen(logits, self._target, self._rival)
        contrasts = np.zeros((texts, count), np.float32)
        contrasts[np.arange(texts), targets] = 1
        if not self._has_rival:
            return Comparison(targets, None, contrasts)
        rivals = _chosen(logits, self._rival, targets)
        contrasts[np.arange(texts), rivals] = -1
        # Two margins differ by count / (count − 1) times as much as their logits do.
        scale = (count - 1) / count if self._labels.compete else 1
        return Comparison(targets, rivals, contrasts * scale)


def _chosen(logits: np.ndarray, named: int | None, excluded: Any) -> np.ndarray:
    """The named label for each text, or else its most probable label that is not excluded."""
    if named is not None:
        return np.full(len(logits), named)
    if excluded is not None:
        logits = logits.copy()
        logits[np.arange(len(logits)), excluded] = -np.inf
    return logits.argmax(-1)
