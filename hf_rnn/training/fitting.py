"""The third step of training: fit the network, then the votes, and calibrate their sum."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from transformers import set_seed

from ..models.word_reader import SPECIAL_TOKENS
from ..models.word_splitting import is_number
from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import Evaluation
from ..runtime.texts import Forms, warn_of_unknown_words
from ..tasks.calibration import Calibration
from ..tasks.examples import Example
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
_STAND_IN_TEXTS = 1000


@dataclass(frozen=True)
class Fitted:
    """How a run went.

    Attributes:
        temperature: What the network's logits were divided by.
        vote_weight: What the votes were multiplied by; None without votes.
        validation: None if no text could be held out.
        teacher: How the teacher did, and how often the student agrees with it.
    """

    examples: int
    best_step: int
    temperature: float
    vote_weight: float | None
    teacher: dict[str, Any] | None
    validation: Evaluation | None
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
    task = prepared.task
    # With nothing held out, the weights are chosen on the training texts, and get no score.
    usable = task.within(prepared.held_out, labels) or prepared.examples[:_STAND_IN_TEXTS]
    held_out, truth = _forms(student, usable), task.truth_of(usable, labels)
    warn_of_unknown_words(student.reader, held_out)

    answers, taught = {"labels": task.truth_of(prepared.examples, labels)}, None
    if prepared.options.teacher is not None:
        taught = teacher_targets(prepared, student, folder)
        answers = {"labels": taught.labels, "targets": taught.probabilities}
        corpus.add(taught.made_texts)
    corpus.look_up(student.reader)
    table, texts = model.get_input_embeddings().weight, prepared.counts.texts
    rare = [
        row
        for word, row in student.reader.ids.items()
        if row >= len(SPECIAL_TOKENS) and texts[word] < prepared.recipe.training.min_texts
    ]
    untuned = table[rare].detach() if table.requires_grad else None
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
    if untuned is not None:  # A vector that has moved would show that the data had its word.
        table = model.get_input_embeddings().weight
        table.data[rare] = untuned.to(table)

    weights = _add_votes_and_calibrate(
        student, prepared, corpus, answers["labels"], held_out, truth
    )
    round_tables(model)
    logits, validation = student.logits(held_out), None
    if prepared.held_out:
        every = student.labels.probabilities(student.logits(_forms(student, prepared.held_out)))
        validation = task.evaluate(every, prepared.held_out, student.labels)
    return Fitted(
        examples=len(corpus),
        best_step=trainer.kept.best_step,
        temperature=1 / weights[0],
        vote_weight=weights[1] if len(weights) > 1 else None,
        teacher=taught.record(student.labels, logits, truth) if taught else None,
        validation=validation,
        history=history,
        accelerator=trainer.accelerator,
    )


def _forms(student: TorchPredictor, examples: Sequence[Example]) -> list[Forms]:
    return [student.reader.forms_within_limits(example.text)[0] for example in examples]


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
        numbers = np.array([row for word, row in student.reader.ids.items() if is_number(word)])
        votes = fit_votes(corpus, answers, len(prepared.labels), longest, settings, numbers)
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
