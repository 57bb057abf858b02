"""The model behind the page, which learns in a thread of its own."""

import random
import re
from collections import deque
from collections.abc import Container, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice

from ...core.predictor import Predictor
from ...files.columns import Columns
from ...metrics.proportions import share_estimate
from ...predictors.runtime import compiled
from ...results.evaluation import Estimate
from ...results.labelling import ReviewedRow
from ...tasks.examples import Example
from ...training.data.reading import TrainingData, read_training_data
from ...training.learner import Learner
from ...training.options import Options
from ...training.pile import Pile
from ..review import reviewed

_PICKS, _UNLABELLED = 12, 5_000
_HINT_TEXTS, _HINT_REACH = 8, 2


@dataclass(frozen=True)
class Lesson:
    """All that the person has said so far.

    Attributes:
        revision: It grows with every change.
        gauge: The answers to the random texts, which are never learnt.
        taken: The texts that are not to be picked.
    """

    revision: int
    labels: Mapping[str, str]
    hints: Mapping[str, str | None]
    examples: Sequence[Example]
    gauge: Sequence[Example]
    taken: Container[str]
    hunted: str | None

    @property
    def ignored(self) -> list[str]:
        return [word for word, label in self.hints.items() if label is None]


@dataclass(frozen=True)
class Model:
    """What was made of a lesson. Later learning does not change its predictor."""

    lesson: Lesson
    predictor: Predictor
    picks: deque[str]
    accuracy: Estimate | None


class Student:
    """
    Attributes:
        unlabelled: The sample of the pile from which the output layer learns its shape.
    """

    def __init__(self, texts: Sequence[str], multi_label: bool, language: str | None) -> None:
        self._texts, self._multi_label, self.language = texts, multi_label, language
        self.unlabelled = random.Random(0).sample(texts, min(len(texts), _UNLABELLED))
        self._built_for: object = None
        self._passages: dict[str, list[str]] = {}

    def learn(self, lesson: Lesson) -> Model:
        examples = [*self.hinted(lesson), *lesson.examples]
        if self._built_for != (needed := (list(lesson.labels.items()), lesson.ignored)):
            self._learner = Learner.for_picking(*self._data(lesson, examples))
            self._pile, self._built_for = Pile(self._learner, self._texts), needed
        learnt = self._learner.refit(examples)
        predictor = deepcopy(learnt) if (quick := compiled(learnt)) is learnt else quick
        labels, accuracy = predictor.labels, None
        if lesson.gauge:
            texts = predictor.split([example.text for example in lesson.gauge])
            outputs = labels.outputs(predictor.logits([text.forms for text in texts]))
            task = self._learner.job.data.task
            accuracy = share_estimate(task.row_measures(outputs, lesson.gauge, labels))
        hunted = None if lesson.hunted is None else labels.index(lesson.hunted)
        picks = self._pile.picks(_PICKS, lesson.taken, hunted)
        return Model(lesson, predictor, deque(picks), accuracy)

    def disputed(self, lesson: Lesson) -> list[ReviewedRow]:
        """The rows for which a model that never saw them would rather give another answer."""
        if len(lesson.examples) < 2:
            return []
        learner = Learner.for_picking(*self._data(lesson, lesson.examples))
        return [row for row in reviewed(learner) if row.score > 0.5]

    def hinted(self, lesson: Lesson) -> list[Example]:
        """A hint is learnt as rows: its word alone, and among its neighbours in a few texts."""
        return [
            Example(text, (label,) if self._multi_label else label)
            for word, label in lesson.hints.items()
            if label is not None
            for text in self._passages_of(word)
        ]

    def _passages_of(self, word: str) -> list[str]:
        if word not in self._passages:
            use = re.compile(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", re.IGNORECASE)
            matches = islice(filter(None, map(use.search, self._texts)), _HINT_TEXTS)
            self._passages[word] = list(dict.fromkeys([word, *map(_surroundings, matches)]))
        return self._passages[word]

    def _data(self, lesson: Lesson, examples: Sequence[Example]) -> tuple[TrainingData, Options]:
        options = Options(
            language=self.language,
            multi_label=self._multi_label,
            ignored_words=lesson.ignored,
            labels=dict(lesson.labels),
        )
        data = read_training_data(None, False, self.unlabelled, Columns(), options)
        self.language = data.reader.language
        return replace(data, names=["The table"], examples=list(examples)), options


def _surroundings(match: re.Match[str]) -> str:
    before = match.string[: match.start()].split()[-_HINT_REACH:]
    return " ".join([*before, match[0], *match.string[match.end() :].split()[:_HINT_REACH]])
