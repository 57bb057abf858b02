"""What a student learns from: the teacher's softened probabilities, mixed with the true labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.vectors import locate
from ...errors import InputError
from ...hub.cards import without_path
from ...predictors.torch_models import TorchPredictor
from ...runtime.labels import Labels
from ...tasks import task_of
from ..output import OutputFolder
from ..preparing import Prepared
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

    def record(self, labels: Labels, logits: np.ndarray, truth: np.ndarray) -> dict[str, Any]:
        """How the teacher did on the validation data, and how often the student agrees with it."""
        task = task_of(labels)
        ours, theirs = labels.probabilities(logits), labels.probabilities(self.answers)
        agrees = (labels.applying(ours) == labels.applying(theirs)).all(1)
        return {
            "name": without_path(self.teacher),
            "unlabelled": self.unlabelled,
            "made": len(self.made_texts),
            "accuracy": task.score(theirs, truth, labels).accuracy,
            "agreement": float(agrees.mean()),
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
        labels=np.concatenate([truth, task.decide(logits[len(truth) :])]),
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
    targets = labels.probabilities(logits / settings.teacher_temperature).astype(np.float32)
    targets[: len(truth)] *= settings.teacher_weight
    true = truth.nonzero() if labels.is_multi_label else (np.arange(len(truth)), truth)
    targets[true] += 1 - settings.teacher_weight
    return targets
