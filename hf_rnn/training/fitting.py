"""The third step of training: fit the network and the votes, calibrate, and measure."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from accelerate import Accelerator
from transformers import set_seed

from ..core.texts import Forms, warn_of_unknown_words
from ..core.word_reader import SPECIAL_TOKENS
from ..core.word_splitting import is_number
from ..models.modeling_base import WordPreTrainedModel
from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import AnyEvaluation
from ..tasks.calibration import Calibration
from ..tasks.examples import Example
from .classifier_trainer import ClassifierTrainer
from .distillation.targets import mixed_targets, teacher_targets
from .head import fit_head
from .output import OutputFolder
from .preparing import Prepared
from .votes import FittedVotes, add_votes, fit_votes
from .weights import rescale_output, round_tables

logger = logging.getLogger(__name__)

# What the network's and the votes' logits are multiplied by, before validation data has its say.
_USUAL_WEIGHTS = (0.7, 1.0)
_STAND_IN_TEXTS, _MORE_READINGS = 1000, 2


@dataclass(frozen=True)
class Fitted:
    """How a run went.

    Attributes:
        learnt_held_out: Whether it went on to learn from the validation texts, once measured.
        temperature: What the network's logits were divided by.
        vote_weight: What the votes were multiplied by; None without votes.
        validation: None if no text could be held out.
        teacher: How the teacher did, and how often the student agrees with it.
    """

    examples: int
    learnt_held_out: bool
    best_step: int
    temperature: float
    vote_weight: float | None
    teacher: dict[str, Any] | None
    validation: AnyEvaluation | None
    history: list[dict[str, float]]
    accelerator: Accelerator


def fit(student: TorchPredictor, prepared: Prepared, folder: OutputFolder) -> Fitted:
    """Change the student's model in place. `folder` holds the checkpoints while this runs."""
    corpus, task, labels = prepared.corpus, prepared.task, prepared.labels
    settings, seed = prepared.recipe.training, prepared.options.seed
    # With nothing held out, the weights are chosen on the training texts, and get no score.
    usable = task.within(prepared.held_out, labels) or prepared.examples[:_STAND_IN_TEXTS]
    held_out, truth = _forms(student, usable), task.truth_of(usable, labels)
    warn_of_unknown_words(student.reader, held_out)
    answers, taught = {"labels": task.truth_of(prepared.examples, labels)}, None
    if scaling := task.objective.scaling(answers["labels"]):
        student.model.config.value_spread = float(answers["labels"].std())
        answers["labels"], truth = (
            ((each - scaling[0]) / scaling[1]).astype(np.float32)
            for each in (answers["labels"], truth)
        )
    if prepared.options.teacher is not None:
        taught = teacher_targets(prepared, student, folder)
        answers = {"labels": taught.labels, "targets": taught.probabilities}
        corpus.add(taught.made_texts)
    corpus.look_up(student.reader)

    with _sparing_rare_words(student, prepared):
        set_seed(seed)
        trainer = ClassifierTrainer(
            student, corpus, answers, (held_out, truth), settings, folder.work, seed
        )
        logger.info("Training on %d texts; validating on %d.", len(corpus), len(truth))
        has_new_head = student.name == "regularized-rnn" and not prepared.inherited_labels
        if settings.head_penalty and has_new_head:
            wanted = answers.get("targets", answers["labels"])
            fit_head(student, corpus, wanted, trainer.task_loss, settings.head_penalty)
        identity = [prepared.recipe, prepared.options, student.config["vector_source"], len(corpus)]
        history = trainer.fit(
            folder, [*identity, *prepared.examples, *prepared.unlabelled, *prepared.held_out]
        )
    votes = _votes(student, prepared, answers["labels"])
    found = _calibration(student, prepared, votes, held_out, truth)

    # The figures are those of the model as it stands now, which has not read the held-out texts.
    goes_on = bool(settings.final_share and prepared.is_cut and prepared.held_out)
    measured = TorchPredictor(deepcopy(student.model), student.tokenizer) if goes_on else student
    _finish(measured.model, prepared, votes, found, scaling)
    logits, validation = measured.logits(_forms(student, prepared.held_out)), None
    if prepared.held_out:
        outputs = measured.labels.outputs(logits)
        validation = task.evaluate(outputs, prepared.held_out, measured.labels)
    if goes_on:
        more = {"labels": truth}
        if taught:
            more["targets"] = mixed_targets(student.labels, taught.answers, truth, settings)
        answers = {key: np.concatenate([answers[key], more[key]]) for key in answers}
        _learn_from_all(student, prepared, answers, trainer.state.max_steps, folder)
        votes = _votes(student, prepared, answers["labels"])
        _finish(student.model, prepared, votes, found, scaling)
    return Fitted(
        examples=len(corpus),
        learnt_held_out=goes_on,
        best_step=trainer.kept.best_step,
        temperature=1 / found.weights[0],
        vote_weight=found.weights[1] if votes else None,
        teacher=taught.record(measured.labels, logits, prepared.held_out) if taught else None,
        validation=validation,
        history=history,
        accelerator=trainer.accelerator,
    )


def _learn_from_all(
    student: TorchPredictor,
    prepared: Prepared,
    answers: dict[str, np.ndarray],
    earlier_steps: int,
    folder: OutputFolder,
) -> None:
    """Add the held-out texts to the corpus and train a little longer, reading them most often."""
    corpus, settings, seed = prepared.corpus, prepared.recipe.training, prepared.options.seed
    new = range(len(corpus), len(corpus) + len(prepared.held_out))
    corpus.add(example.text for example in prepared.held_out)
    corpus.look_up(student.reader)
    steps = math.ceil(settings.final_share * earlier_steps)
    settings = replace(settings, epochs=0, min_steps=steps, evaluations=1)
    logger.info("Learning from all %d texts.", len(corpus))
    with _sparing_rare_words(student, prepared):
        set_seed(seed)
        stage, repeated = folder.stage("all-texts"), [*new] * _MORE_READINGS
        trainer = ClassifierTrainer(
            student, corpus, answers, None, settings, stage.work, seed, repeated
        )
        trainer.fit(stage, [])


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


def _votes(student: TorchPredictor, prepared: Prepared, truth: np.ndarray) -> FittedVotes | None:
    if not (longest := prepared.recipe.model.get("vote_ngrams")):
        return None
    numbers = [row for word, row in student.reader.ids.items() if is_number(word)]
    objective, count = prepared.task.objective, len(prepared.labels)
    settings = prepared.recipe.training
    return fit_votes(prepared.corpus, truth, objective, count, longest, settings, numbers)


def _calibration(
    student: TorchPredictor,
    prepared: Prepared,
    votes: FittedVotes | None,
    held_out: Sequence[Forms],
    truth: np.ndarray,
) -> Calibration:
    objective, parts = prepared.task.objective, [student.logits(held_out)]
    if votes:
        parts.append(votes.logits([text["vote_ids"] for text in student.inputs(held_out)]))
    if not prepared.recipe.training.calibrate:
        return objective.uncalibrated(len(parts), len(prepared.labels))
    return objective.calibrate(parts, truth, _USUAL_WEIGHTS if votes else (1.0,))


def _finish(
    model: WordPreTrainedModel,
    prepared: Prepared,
    votes: FittedVotes | None,
    found: Calibration,
    scaling: tuple[float, float] | None,
) -> None:
    """Fold everything into the weights, so that every way of running the model is calibrated."""
    rescale_output(model, found.weights[0], found.bias)
    if votes:
        add_votes(model, votes, found.weights[1], prepared.recipe.training.vote_megabytes)
    if found.threshold is not None:
        model.config.thresholds = dict.fromkeys(prepared.labels, found.threshold)
    if scaling:
        rescale_output(model, scaling[1], scaling[0])
    round_tables(model)
