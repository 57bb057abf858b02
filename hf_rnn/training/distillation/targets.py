"""What a student learns from: the teacher's softened probabilities, mixed with the true labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.labels import Labels
from ...data.vectors import locate
from ...hub.cards import without_path
from ..data.rows import Answers
from ..job import Job
from ..loop.trainer import uses_bf16
from ..output import OutputFolder
from ..recipes import ClassifierTraining
from .augmentation import made_texts
from .fine_tuning import fine_tuned_teacher
from .teacher import is_classifier, ready_teacher


@dataclass(frozen=True)
class Taught:
    """`made` counts the texts that were made for the teacher. `logits` are for every row."""

    teacher: str
    made: int
    logits: np.ndarray

    def record(self, job: Job, rows: np.ndarray, logits: np.ndarray) -> dict[str, Any]:
        """How the teacher did on the scored rows, and how often the student agrees with it."""
        labels, examples = job.predictor.labels, [job.rows.examples[row] for row in rows]
        ours, theirs = labels.outputs(logits), labels.outputs(self.logits[rows])
        right = job.data.task.row_measures(theirs, examples, labels)
        agrees = (labels.applying(ours) == labels.applying(theirs)).all(1)
        return {
            "name": without_path(self.teacher),
            "unlabelled": int(np.isin(job.rows.taught, job.final).sum()),
            "made": self.made,
            "accuracy": float(right.mean()) if examples else None,
            "agreement": float(agrees.mean()) if examples else None,
        }


def teach(job: Job, folder: OutputFolder) -> Taught:
    """Give every row of the job a target from its teacher, and add any texts made for that."""
    options, settings, rows = job.options, job.recipe.training, job.rows
    source, labels, made = locate(str(options.teacher)), job.predictor.labels, list[str]()
    if is_classifier(source):
        bf16 = uses_bf16(settings.precision)
        teacher = ready_teacher(source, labels, options.teacher_labels, bf16)
    elif options.teacher_labels:
        raise InputError(
            f"{options.teacher} is a plain encoder, which learns the data's own labels. "
            "Leave out --teacher-label."
        )
    else:
        learnt = job.splits[0].learnt if job.splits else job.final
        examples = [rows.examples[row] for row in learnt if row < len(rows.examples)]
        teacher = fine_tuned_teacher(source, examples, labels, settings, options.seed, folder)
        own = [example.label for example in examples]
        made = made_texts(rows.corpus, learnt, own, job.predictor, settings, options.seed)
    texts = [*(example.text for example in rows.examples), *job.data.unlabelled, *made]
    logits, (truth, weights, _) = teacher.logits(texts), rows.answers
    answers = Answers(
        np.concatenate([truth, job.objective.decide(logits[len(truth) :])]),
        np.pad(weights, (0, len(texts) - len(truth)), constant_values=1),
        mixed_targets(labels, logits, rows.stated[: len(job.data.examples)], settings),
    )
    job.learn_also(made, answers)
    return Taught(source, len(made), logits)


def mixed_targets(
    labels: Labels, logits: np.ndarray, truth: np.ndarray, settings: ClassifierTraining
) -> np.ndarray:
    """The teacher's softened probabilities. The first texts' are mixed with their `truth`.

    The student is not softened too, as it is by Hinton et al. (2015): its loss then keeps the scale
    that the penalties were chosen for, and calibration sharpens its probabilities afterwards.
    """
    targets = labels.outputs(logits / settings.teacher_temperature).astype(np.float32)
    targets[: len(truth)] *= settings.teacher_weight
    true = np.eye(len(labels.names))[truth] if truth.ndim == 1 else truth
    targets[: len(truth)] += (1 - settings.teacher_weight) * true
    return targets
