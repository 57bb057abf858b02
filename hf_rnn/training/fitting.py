"""The third step of training: fit the network, then the votes, and calibrate their sum."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from accelerate import Accelerator
from transformers import set_seed

from ..core.texts import Forms, warn_of_unknown_words
from ..core.word_reader import SPECIAL_TOKENS
from ..core.word_splitting import is_number
from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import AnyEvaluation
from ..tasks.examples import Example
from .classifier_trainer import ClassifierTrainer
from .distillation.targets import teacher_targets
from .output import OutputFolder
from .preparing import Prepared
from .votes import add_votes, fit_votes
from .weights import rescale_output, round_tables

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
    validation: AnyEvaluation | None
    history: list[dict[str, float]]
    accelerator: Accelerator


def fit(student: TorchPredictor, prepared: Prepared, folder: OutputFolder) -> Fitted:
    """Change the student's model in place. `folder` holds the checkpoints while this runs."""
    model, corpus, task, labels = student.model, prepared.corpus, prepared.task, prepared.labels
    # With nothing held out, the weights are chosen on the training texts, and get no score.
    usable = task.within(prepared.held_out, labels) or prepared.examples[:_STAND_IN_TEXTS]
    held_out, truth = _forms(student, usable), task.truth_of(usable, labels)
    warn_of_unknown_words(student.reader, held_out)
    answers, taught = {"labels": task.truth_of(prepared.examples, labels)}, None
    values = answers["labels"]
    if scaling := task.objective.scaling(values):
        centre, unit = scaling
        answers["labels"], truth = (
            ((each - centre) / unit).astype(np.float32) for each in (values, truth)
        )
    if prepared.options.teacher is not None:
        taught = teacher_targets(prepared, student, folder)
        answers = {"labels": taught.labels, "targets": taught.probabilities}
        corpus.add(taught.made_texts)
    corpus.look_up(student.reader)

    with _sparing_rare_words(student, prepared):
        set_seed(seed := prepared.options.seed)
        settings = prepared.recipe.training
        trainer = ClassifierTrainer(
            student, corpus, answers, held_out, truth, settings, folder.work, seed
        )
        logger.info("Training on %d texts; validating on %d.", len(corpus), len(truth))
        identity = [prepared.recipe, prepared.options, model.config.vector_source, len(corpus)]
        history = trainer.fit(
            folder, [*identity, *prepared.examples, *prepared.unlabelled, *prepared.held_out]
        )
    weights = _add_votes_and_calibrate(student, prepared, answers["labels"], held_out, truth)
    if scaling:
        rescale_output(model, unit, centre)
        model.config.value_spread = float(values.std())
    round_tables(model)

    logits, validation = student.logits(_forms(student, prepared.held_out)), None
    if prepared.held_out:
        validation = task.evaluate(
            student.labels.outputs(logits), prepared.held_out, student.labels
        )
    return Fitted(
        examples=len(corpus),
        best_step=trainer.kept.best_step,
        temperature=1 / weights[0],
        vote_weight=weights[1] if len(weights) > 1 else None,
        teacher=taught.record(student.labels, logits, prepared.held_out) if taught else None,
        validation=validation,
        history=history,
        accelerator=trainer.accelerator,
    )


def _forms(student: TorchPredictor, examples: Sequence[Example]) -> list[Forms]:
    return [student.reader.forms_within_limits(example.text)[0] for example in examples]


@contextmanager
def _sparing_rare_words(student: TorchPredictor, prepared: Prepared) -> Iterator[None]:
    """Put their vectors back afterwards: one that has moved would show that the data had it."""
    embeddings, texts = student.model.get_input_embeddings(), prepared.counts.texts
    rare = [
        row
        for word, row in (student.reader.ids.items() if embeddings.weight.requires_grad else ())
        if row >= len(SPECIAL_TOKENS) and texts[word] < prepared.recipe.training.min_texts
    ]
    untuned = embeddings.weight[rare].detach()
    yield
    embeddings.weight.data[rare] = untuned.to(embeddings.weight)


def _add_votes_and_calibrate(
    student: TorchPredictor,
    prepared: Prepared,
    answers: np.ndarray,
    held_out: Sequence[Forms],
    truth: np.ndarray,
) -> list[float]:
    """Fold the weights into the model, so that every way of running it is calibrated."""
    model, settings, objective = student.model, prepared.recipe.training, prepared.task.objective
    parts, votes, count = [student.logits(held_out)], None, len(prepared.labels)
    if longest := prepared.recipe.model.get("vote_ngrams"):
        numbers = [row for word, row in student.reader.ids.items() if is_number(word)]
        votes = fit_votes(prepared.corpus, answers, objective, count, longest, settings, numbers)
        parts.append(votes.logits([text["vote_ids"] for text in student.inputs(held_out)]))
    found = objective.uncalibrated(len(parts), count)
    if settings.calibrate:
        found = objective.calibrate(parts, truth, _USUAL_WEIGHTS if votes else (1.0,))
    rescale_output(model, found.weights[0], found.bias)
    if votes:
        add_votes(model, votes, found.weights[1], settings.vote_megabytes)
    if found.threshold is not None:
        model.config.thresholds = dict.fromkeys(prepared.labels, found.threshold)
    return found.weights
