"""The third step of training: fit the network, then the votes, and calibrate their sum."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from transformers import set_seed

from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import Evaluation
from ..runtime.texts import Forms, warn_of_unknown_words
from ..tasks.calibration import Calibration
from .classifier_trainer import ClassifierTrainer
from .corpus import Corpus
from .distillation.targets import teacher_targets
from .output import OutputFolder
from .preparing import Prepared
from .votes import add_votes, fit_votes
from .weights import round_tables

logger = logging.getLogger(__name__)

# What the network's and the votes' logits are multiplied by, before validation data has its say.
_USUAL_WEIGHTS = (0.7, 1.0)


@dataclass(frozen=True)
class Fitted:
    """How a run went.

    Attributes:
        temperature: What the network's logits were divided by.
        vote_weight: What the votes were multiplied by; None without votes.
        teacher: How the teacher did, and how often the student agrees with it.
    """

    examples: int
    best_step: int
    temperature: float
    vote_weight: float | None
    teacher: dict[str, Any] | None
    validation: Evaluation
    history: list[dict[str, float]]
    accelerator: Accelerator


def fit(student: TorchPredictor, prepared: Prepared, folder: OutputFolder) -> Fitted:
    """Change the student's model in place. `folder` holds the checkpoints while this runs."""
    model, corpus, labels, seed = (
        student.model,
        prepared.corpus,
        prepared.labels,
        prepared.options.seed,
    )
    held_out = [student.reader.forms_within_limits(each.text)[0] for each in prepared.held_out]
    task = prepared.task
    truth = task.truth_of(prepared.held_out, labels)
    warn_of_unknown_words(student.reader, held_out)

    answers, taught = {"labels": task.truth_of(prepared.examples, labels)}, None
    if prepared.options.teacher is not None:
        taught = teacher_targets(prepared, student, folder)
        answers = {"labels": taught.labels, "targets": taught.probabilities}
        corpus.add(taught.made_texts)
    corpus.look_up(student.reader)
    set_seed(seed)
    trainer = ClassifierTrainer(
        student, corpus, answers, held_out, truth, prepared.recipe.training, folder.work, seed
    )
    logger.info(
        "Training on %d texts with %d labels; validating on %d.",
        len(corpus),
        len(labels),
        len(truth),
    )
    identity = [prepared.recipe, prepared.options, model.config.vector_source, len(corpus)]
    history = trainer.fit(
        folder, [*identity, *prepared.examples, *prepared.unlabelled, *prepared.held_out]
    )

    weights = _add_votes_and_calibrate(
        student, prepared, corpus, answers["labels"], held_out, truth
    )
    round_tables(model)
    logits = student.logits(held_out)
    return Fitted(
        examples=len(corpus),
        best_step=trainer.kept.best_step,
        temperature=1 / weights[0],
        vote_weight=weights[1] if len(weights) > 1 else None,
        teacher=taught.record(student.labels, logits, truth) if taught else None,
        validation=task.score(student.labels.probabilities(logits), truth, student.labels),
        history=history,
        accelerator=trainer.accelerator,
    )


@torch.no_grad()
def _add_votes_and_calibrate(
    student: TorchPredictor,
    prepared: Prepared,
    corpus: Corpus,
    answers: np.ndarray,
    held_out: Sequence[Forms],
    truth: np.ndarray,
) -> list[float]:
    """Fold the weights into the model, so that every way of running it is calibrated."""
    model, settings = student.model, prepared.recipe.training
    parts, votes = [student.logits(held_out)], None
    if longest := prepared.recipe.model.get("vote_ngrams"):
        votes = fit_votes(corpus, answers, len(prepared.labels), longest, settings)
        parts.append(votes.logits([text["vote_ids"] for text in student.inputs(held_out)]))
    usual = _USUAL_WEIGHTS if votes else (1.0,)
    found = Calibration([1.0] * len(parts), np.zeros(len(prepared.labels)), 0.5)
    if settings.calibrate:
        found = prepared.task.calibrate(parts, truth, usual)
    for values in (*model.classifier.parameters(), *_inherited_votes(student)):
        values.mul_(found.weights[0])
    model.classifier.bias += torch.from_numpy(found.bias).to(model.classifier.bias)
    if votes:
        add_votes(model, votes, found.weights[1], settings.vote_megabytes)
    if student.labels.is_multi_label:
        model.config.thresholds = dict.fromkeys(prepared.labels, found.threshold)
    return found.weights


def _inherited_votes(student: TorchPredictor) -> list[torch.Tensor]:
    """Those of a `--from` model, which have been trained on with the network."""
    votes = getattr(student.model, "votes", None)
    return [] if votes is None else [votes.weight]
