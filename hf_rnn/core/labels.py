"""A model's labels, and what its logits say about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from .errors import InputError, listing
from .normalization import clean_label

RUNNER_UP = "runner-up"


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
    """Labels that compete, through one softmax. Each other kind of output is a subclass.

    Attributes:
        thresholds: The probability from which each label applies. Labels that compete have them
            only in a wrapped model, and the best is then the one furthest above its own.
        unit: The size of margin that is like one logit of a classifier.
        columns: The fields of a prediction that a table of results has.
    """

    names: list[str]
    thresholds: list[float] | None = None
    unit: float = 1.0

    problem_type: ClassVar[str | None] = "single_label_classification"
    compete: ClassVar[bool] = True
    are_probabilities: ClassVar[bool] = True
    several_may_apply: ClassVar[bool] = False
    columns: ClassVar[tuple[str, ...]] = ("label", "score", "scores")

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        """The probabilities, or for regression the values, `(texts, labels)`."""
        powers = np.exp(logits.astype(np.float64) - logits.max(-1, keepdims=True))
        return powers / powers.sum(-1, keepdims=True)

    def applying(self, outputs: np.ndarray) -> np.ndarray:
        """Whether each label applies, `(texts, labels)`."""
        best = (outputs / np.array(self.thresholds or 1)).argmax(1)
        return best[:, None] == np.arange(len(self.names))

    def ranking(self, logits: np.ndarray) -> np.ndarray:
        """Scores whose highest is the predicted label's."""
        return logits - np.log(self.thresholds) if self.thresholds else logits

    def given(self, logits: np.ndarray, outputs: np.ndarray) -> list[list[int]]:
        """The labels that apply to each text, the most probable first."""
        return self.ranking(logits).argmax(-1)[:, None].tolist()

    def values(self, outputs: np.ndarray) -> Sequence[float | None]:
        return [None] * len(outputs)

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


class LoneScore(Labels):
    """The one output of a model that names no `problem_type`. transformers gives it a sigmoid."""

    problem_type: ClassVar[str | None] = None
    compete = False

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))


class SeparateLabels(LoneScore):
    """Labels that each have a sigmoid, so that a text may have several, or none."""

    problem_type, several_may_apply = "multi_label_classification", True
    columns = ("label", "labels", "score", "scores")

    def applying(self, outputs: np.ndarray) -> np.ndarray:
        return outputs >= np.array(self.thresholds or 0.5)

    def ranking(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def given(self, logits: np.ndarray, outputs: np.ndarray) -> list[list[int]]:
        return [
            sorted(flags.nonzero()[0].tolist(), key=(-row).__getitem__)
            for flags, row in zip(self.applying(outputs), logits, strict=True)
        ]


class PlainOutputs(Labels):
    """Several outputs that are taken as they are."""

    problem_type, compete, are_probabilities = "regression", False, False

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        return logits.astype(np.float64)


class Number(PlainOutputs):
    """The one output of a regression model. It is a `value`, and no label."""

    columns = ("value",)

    def given(self, logits: np.ndarray, outputs: np.ndarray) -> list[list[int]]:
        return [[]] * len(logits)

    def values(self, outputs: np.ndarray) -> Sequence[float | None]:
        return outputs[:, 0].tolist()


def labels_of_kind(problem_type: str | None, names: list[str]) -> Labels:
    one, several = {
        SeparateLabels.problem_type: (SeparateLabels, SeparateLabels),
        Number.problem_type: (Number, PlainOutputs),
    }.get(problem_type or "", (LoneScore, Labels))
    return (one if len(names) == 1 else several)(names)


def labels_in_config(config: Mapping[str, Any]) -> Labels:
    # transformers leaves the names out of a saved config if they are its two default ones.
    by_id = config.get("id2label") or {0: "LABEL_0", 1: "LABEL_1"}
    labels = labels_of_kind(
        config.get("problem_type"), [str(by_id[key]) for key in sorted(by_id, key=int)]
    )
    if labels.several_may_apply and isinstance(saved := config.get("thresholds"), dict):
        return replace(labels, thresholds=[saved.get(name, 0.5) for name in labels.names])
    # A classifier's margins spread by about three logits.
    return replace(labels, unit=(config.get("value_spread") or 3) / 3)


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
        if self._has_rival and labels.several_may_apply:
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


def _chosen(logits: np.ndarray, named: int | None, excluded: int | np.ndarray | None) -> np.ndarray:
    """The named label for each text, or else its most probable label that is not excluded."""
    if named is not None:
        return np.full(len(logits), named)
    if excluded is not None:
        logits = logits.copy()
        logits[np.arange(len(logits)), excluded] = -np.inf
    return logits.argmax(-1)
