"""What a student learns from: the teacher's softened probabilities, mixed with the true labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.labels import Labels
from ...data.vectors import locate
from ...hub.cards import without_path
from ...predictors.torch_models import TorchPredictor
from ...tasks import task_of
from ...tasks.examples import Example
from ..output import OutputFolder
from ..prepared import Prepared
from ..recipes import ClassifierTraining
from ..trainer import uses_bf16
from .augmentation import made_texts
from .fine_tuning import fine_tuned_teacher
from .teacher import is_classifier, ready_teacher


@dataclass(frozen=True)
class TeacherTargets:
    """The training texts are the labelled ones, then the unlabelled, then `made_texts`.

    Attributes:
        labels: Each training text's own label, or else the teacher's, as a truth.
        probabilities: What to learn for each, `(texts, labels)`.
        answers: The teacher's logits for the validation texts.
    """

    teacher: str
    unlabelled: int
    made_texts: list[str]
    labels: np.ndarray
    probabilities: np.ndarray
    answers: np.ndarray

    def record(
        self, labels: Labels, logits: np.ndarray, held_out: Sequence[Example]
    ) -> dict[str, Any]:
        """How the teacher did on the validation data, and how often the student agrees with it."""
        ours, theirs = (labels.applying(labels.outputs(each)) for each in (logits, self.answers))
        given = ({labels.names[index] for index in row.nonzero()[0]} for row in theirs)
        right = [own == set(each.labels) for own, each in zip(given, held_out, strict=True)]
        return {
            "name": without_path(self.teacher),
            "unlabelled": self.unlabelled,
            "made": len(self.made_texts),
            "accuracy": float(np.mean(right)) if right else None,
            "agreement": float((ours == theirs).all(1).mean()) if right else None,
        }


def teacher_targets(
    prepared: Prepared, student: TorchPredictor, folder: OutputFolder
) -> TeacherTargets:
    options, settings, labels = prepared.options, prepared.recipe.training, prepared.labels
    source, bf16 = locate(str(options.teacher)), uses_bf16(settings.precision)
    task = prepared.task
    truth, made = task.truth_of(prepared.examples, labels), []
    held_out = [example.text for example in prepared.held_out]
    if is_classifier(source):
        teacher = ready_teacher(source, student.labels, options.teacher_labels, bf16)
    elif options.teacher_labels:
        raise InputError(
            f"{options.teacher} is a plain encoder, which learns the data's own labels. "
            "Leave out --teacher-label."
        )
    else:
        teacher = fine_tuned_teacher(
            source, prepared.examples, student.labels, settings, options.seed, folder
        )
        own = [example.label for example in prepared.examples]
        made = made_texts(prepared.corpus, own, held_out, student, settings, options.seed)
    texts = [*(example.text for example in prepared.examples), *prepared.unlabelled, *made]
    on_held_out, logits = np.split(teacher.logits(held_out + texts), [len(held_out)])
    return TeacherTargets(
        teacher=source,
        unlabelled=len(prepared.unlabelled),
        made_texts=made,
        labels=np.concatenate([truth, task.objective.decide(logits[len(truth) :])]),
        probabilities=mixed_targets(student.labels, logits, truth, settings),
        answers=on_held_out,
    )


def mixed_targets(
    labels: Labels, logits: np.ndarray, truth: np.ndarray, settings: ClassifierTraining
) -> np.ndarray:
    """The teacher's softened probabilities. The first texts' are mixed with their `truth`.

    The student is not softened too, as it is by Hinton et al. (2015): its loss then keeps the scale
    that the penalties were chosen for, and calibration sharpens its probabilities afterwards.
    """
    targets = labels.outputs(logits / settings.teacher_temperature).astype(np.float32)
    targets[: len(truth)] *= settings.teacher_weight
    true = task_of(labels).objective.indicators(truth, len(labels.names)).nonzero()
    targets[true] += 1 - settings.teacher_weight
    return targets
