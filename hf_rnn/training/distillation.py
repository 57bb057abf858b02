"""What a student learns from: the teacher's softened probabilities, mixed with the true labels."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from ..data.columns import text_reader
from ..data.examples import Example
from ..data.sources import Columns, Data, Source
from ..data.tables import is_table, read_lines
from ..errors import InputError
from ..hub.cards import without_path
from .recipes import ClassifierTraining
from .teacher import Teacher

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lessons:
    """
    Attributes:
        examples: The labelled examples, then the unlabelled texts under the teacher's labels.
        targets: The probabilities to learn, `(examples, labels)`.
        answers: The teacher's label for each validation text, as an index.
    """

    teacher: str
    examples: list[Example]
    unlabelled: int
    targets: np.ndarray
    answers: np.ndarray

    def record(self, predicted: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
        """How the teacher did on the validation data, and how often the student agrees with it."""
        return {
            "name": without_path(self.teacher),
            "unlabelled": self.unlabelled,
            "accuracy": float(np.mean(self.answers == truth)),
            "agreement": float(np.mean(self.answers == predicted)),
        }


def lessons_from(
    teacher: Teacher,
    labels: Sequence[str],
    examples: Sequence[Example],
    held_out: Sequence[Example],
    unlabelled: Sequence[str],
    settings: ClassifierTraining,
) -> Lessons:
    labelled = {example.text for example in (*examples, *held_out)}
    extra = [text for text in dict.fromkeys(unlabelled) if text.strip() and text not in labelled]
    if skipped := len(unlabelled) - len(extra):
        logger.warning(
            "--unlabelled: left out %d of %d texts, which are blank, repeated or labelled.",
            skipped,
            len(unlabelled),
        )
    logits = teacher.logits([example.text for example in (*held_out, *examples)] + extra)
    answers, logits = logits[: len(held_out)].argmax(1), logits[len(held_out) :]

    # The student is not softened too, as it is by Hinton et al. (2015): its loss then keeps the
    # scale that δ was chosen for, and calibration sharpens its probabilities afterwards.
    targets = softmax(logits / settings.teacher_temperature, axis=1).astype(np.float32)
    guesses = [labels[index] for index in targets[len(examples) :].argmax(1)]
    truth = [labels.index(example.label) for example in examples]
    targets[: len(examples)] *= settings.teacher_weight
    targets[np.arange(len(examples)), truth] += 1 - settings.teacher_weight
    everything = [*examples, *map(Example, extra, guesses)]
    return Lessons(teacher.source, everything, len(extra), targets, answers)


def unlabelled_texts(data: Data, columns: Columns) -> list[str]:
    """The texts of a list, of a file with one a line, or of whatever `DATA` may be."""
    if isinstance(data, (list, tuple)):
        if not all(isinstance(text, str) for text in data):
            raise InputError("A list of unlabelled texts must hold strings only.")
        return list(data)
    if isinstance(data, (str, os.PathLike)):
        path = Path(data).expanduser()
        if path.is_file() and not is_table(path):
            return list(read_lines(path, columns.encoding))
    source = Source(data, columns)
    table = source.table("train" if source.splits else None)
    return list(map(text_reader(table, columns.text), table.rows))
