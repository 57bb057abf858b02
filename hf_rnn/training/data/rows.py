"""A run's texts by row: what is wanted of each, and which of them may be learnt and scored."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError
from ...core.texts import limits_of, warn_of_truncation
from ...data.copies import copy_groups, fingerprints
from ...tasks.examples import Example, counted_rows
from ...tasks.named_labels import NamedLabels
from .corpus import Corpus
from .reading import TrainingData

logger = logging.getLogger(__name__)


class Answers(NamedTuple):
    """
    Attributes:
        truth: As the task has it, in the units that are trained in.
        weights: How much each text counts. A usual one has 1.
        targets: Any probabilities to learn instead of the truth, `(texts, labels)`.
    """

    truth: np.ndarray
    weights: np.ndarray
    targets: np.ndarray | None = None

    @property
    def wanted(self) -> np.ndarray:
        return self.truth if self.targets is None else self.targets

    def of(self, rows: np.ndarray) -> "Answers":
        targets = None if self.targets is None else self.targets[rows]
        return Answers(self.truth[rows], self.weights[rows], targets)


class Rows:
    """The training examples, then those for validation, then any texts that a teacher labels.

    Attributes:
        examples: The labelled rows.
        groups: For each row, a number that it shares with its copies.
        training: The labelled rows that may be learnt from.
        validation: The given rows that may be scored: one of each group, and none that was learnt.
        taught: The rows for a teacher to label.
        is_new: Whether a labelled row may be scored. It may not if the model that `--from` names
            has learnt a copy of it, or if there is a random sample and it is no part of that.
        is_sampled: Whether a labelled row is in that sample.
        stated: What the data says of each labelled row: its probabilities, or else its truth.
        scaling: The centre and the unit in which numbers are trained.
    """

    def __init__(self, data: TrainingData, max_copies: int, has_teacher: bool) -> None:
        self.examples = [*data.examples, *data.validation]
        own, labelled = len(data.examples), len(self.examples)
        texts = [example.text for example in self.examples] + data.unlabelled * has_teacher
        self.corpus = corpus = Corpus(texts, data.reader)
        if own and not any(corpus.lengths[:own]):
            raise InputError(
                f"{data.names[0]} has no words in its texts. Choose another column with "
                "--text-column."
            )
        warn_of_truncation(limits_of(data.reader), corpus.truncated, len(corpus))
        self.groups = corpus.groups = groups = copy_groups(map(corpus.forms, range(len(corpus))))
        self.is_new = np.ones(labelled, bool)
        if data.start and len(seen := data.start.seen):
            hashes = fingerprints(map(corpus.forms, range(labelled)))
            is_seen = np.isin(hashes, seen) | np.isin(~hashes, seen)
            self.is_new = ~np.isin(groups[:labelled], groups[:labelled][is_seen])
        sample = data.random_sample or ()
        self.is_sampled = np.array([example.text in sample for example in self.examples], bool)
        if data.random_sample is not None:
            self.is_new[:own] &= self.is_sampled[:own]
        self.taught, given = np.arange(labelled, len(corpus)), np.arange(own, labelled)
        self.training, self.validation = self._apart(np.arange(own), self.scorable(given))

        truth = data.task.truth_of(self.examples, list(data.labels))
        self.scaling = data.task.objective.scaling(truth[:own]) if own else None
        if self.scaling:
            truth = ((truth - self.scaling[0]) / self.scaling[1]).astype(np.float32)
        weights = np.array([example.weight for example in self.examples], np.float32)
        weights /= weights[:own].mean() if own else 1
        soft = None
        if isinstance(data.task, NamedLabels) and any(e.probabilities for e in self.examples):
            soft = data.task.probabilities_of(self.examples, list(data.labels))
        self.answers = Answers(truth, weights, soft)
        self.stated = self.answers.wanted
        if max_copies:
            self.training = self._thinned(self.training, max_copies)

    def scorable(self, rows: np.ndarray) -> np.ndarray:
        """The first of each group of copies among the new rows."""
        rows = rows[self.is_new[rows]]
        return np.sort(rows[np.unique(self.groups[rows], return_index=True)[1]])

    def frequencies(self, rows: np.ndarray) -> np.ndarray:
        """What the labels' frequencies are counted from. A teacher's softened targets are not."""
        is_soft = self.stated.ndim == 2 and self.stated.dtype.kind == "f"
        return (self.answers.wanted if is_soft else self.answers.truth)[rows]

    def lone_texts(self) -> int:
        """How many scorable training texts are the only text of their label."""
        rows = self.training.tolist()
        pairs = {(self.groups[row], self.examples[row].label) for row in rows}
        counts = Counter(label for _, label in pairs)
        return sum(counts[self.examples[row].label] == 1 for row in self.scorable(self.training))

    def _apart(self, training: np.ndarray, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """No text is on both sides. The training data gives way, if it can spare its copies."""
        rest = training[~np.isin(self.groups[training], self.groups[given])]
        labels = [_labels_of([self.examples[row] for row in rows]) for rows in (rest, training)]
        if 2 * len(rest) >= len(training) and labels[0] == labels[1]:
            if copies := len(training) - len(rest):
                logger.info("Left out %s for repeating a validation text.", counted_rows(copies))
            return rest, given
        fresh = given[~np.isin(self.groups[given], self.groups[training])]
        copies = len(given) - len(fresh)
        logger.info("Not validating on %s, for repeating a training text.", counted_rows(copies))
        return training, fresh

    def _thinned(self, rows: np.ndarray, most: int) -> np.ndarray:
        """A large group of copies keeps a few rows, whose weights keep its labels' shares."""
        members, weights = defaultdict[int, list[int]](list), self.answers.weights
        for row in rows.tolist():
            members[self.groups[row]].append(row)
        dropped = []
        for group in (group for group in members.values() if len(group) > most):
            by_label = defaultdict(list)
            for row in group:
                by_label[self.examples[row].label].append(row)
            for own in by_label.values():
                kept = own[: -(-most * len(own) // len(group))]
                weights[kept] = weights[own].sum() * most / len(group) / len(kept)
                dropped += own[len(kept) :]
        if dropped:
            message = "Left out %s, since the copies of a text count as at most %d."
            logger.info(message, counted_rows(len(dropped)), most)
        return np.setdiff1d(rows, dropped)


def _labels_of(examples: Sequence[Example]) -> set[str]:
    return {label for example in examples for label in example.labels}
