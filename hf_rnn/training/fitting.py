"""The third step of training: tune the network, fit the votes, calibrate, and measure."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from transformers import set_seed

from ..core.texts import Forms
from ..core.word_reader import SPECIAL_TOKENS
from ..models.familiarity import Familiarity
from ..predictors.torch_models import TorchPredictor
from ..tasks import SINGLE_LABEL
from ..tasks.calibration import Calibration
from . import familiarity
from .classifier_trainer import ClassifierTrainer
from .distillation.targets import mixed_targets, teacher_targets
from .finishing import Fitted, answers_of, finish, forms_of, measured
from .head import HeadFitter
from .output import OutputFolder
from .prepared import Prepared
from .summaries import sampled_rows, summaries_of
from .votes import FittedVotes, votes_for

logger = logging.getLogger(__name__)

Answers = dict[str, np.ndarray]

# What the network's and the votes' logits are multiplied by, before validation data has its say.
_USUAL_WEIGHTS = (0.7, 1.0)
_STAND_IN_TEXTS, _MORE_READINGS = 1000, 2
_GAUSSIAN_SHARE = 0.4  # Of the texts and words that the output layer is fitted on.


def fit(student: TorchPredictor, prepared: Prepared, folder: OutputFolder) -> Fitted:
    """Change the student's model in place. `folder` holds the checkpoints while this runs."""
    corpus, task, labels = prepared.corpus, prepared.task, prepared.labels
    settings, seed = prepared.recipe.training, prepared.options.seed
    # With nothing held out, the weights are chosen on the training texts, and get no score.
    usable = task.within(prepared.held_out, labels) or prepared.examples[:_STAND_IN_TEXTS]
    held_out, more = forms_of(student, usable), answers_of(prepared, usable)
    answers, taught = answers_of(prepared), None
    if scaling := task.objective.scaling(answers["labels"]):
        student.model.config.value_spread = float(answers["labels"].std())
        for each in (answers, more):
            each["labels"] = ((each["labels"] - scaling[0]) / scaling[1]).astype(np.float32)
    truth = more["labels"]
    if prepared.options.teacher is not None:
        taught = teacher_targets(prepared, student, folder)
        added = len(taught.labels) - len(answers["labels"])
        weights = np.pad(answers["weights"], (0, added), constant_values=1)
        answers = {"labels": taught.labels, "targets": taught.probabilities, "weights": weights}
        corpus.add(taught.made_texts)
    corpus.look_up(student.reader)

    with _sparing_rare_words(student, prepared):
        set_seed(seed)
        trainer = ClassifierTrainer(
            student, corpus, answers, (held_out, truth), settings, folder.work, seed
        )
        logger.info("Training on %d texts; validating on %d.", len(corpus), len(truth))
        _fit_head(student, prepared, answers)
        identity = [prepared.recipe, prepared.options, student.config["vector_source"], len(corpus)]
        history = trainer.fit(
            folder, [*identity, *prepared.examples, *prepared.unlabelled, *prepared.held_out]
        )
    votes = votes_for(student, prepared, answers)
    found = _calibration(student, prepared, votes, held_out, truth)

    # The figures are those of the model as it stands now, which has not read the held-out texts.
    goes_on = bool(settings.final_share and prepared.is_cut and prepared.held_out)
    first = TorchPredictor(deepcopy(student.model), student.tokenizer) if goes_on else student
    finish(first.model, prepared, votes, found, scaling)
    logits = first.logits(forms_of(student, prepared.held_out))
    gaussians, signs = _gaussians(first, prepared, answers["labels"]), None
    validation = estimate = None
    if prepared.held_out:
        left_out = goes_on * len(prepared.held_out) / (len(corpus) + len(prepared.held_out))
        validation, estimate = measured(prepared, first.labels, logits, prepared.held_out, left_out)
        texts = [text for text in held_out if text][:_STAND_IN_TEXTS]
        signs = familiarity.signs_of(first, gaussians, texts)
    if goes_on:
        if taught:
            more["targets"] = mixed_targets(student.labels, taught.answers, truth, settings)
        answers = {key: np.concatenate([answers[key], more[key]]) for key in answers}
        _learn_from_all(student, prepared, answers, trainer.state.max_steps, folder)
        votes = votes_for(student, prepared, answers)
        finish(student.model, prepared, votes, found, scaling)
        gaussians = _gaussians(student, prepared, answers["labels"])
    familiarity.keep(student, gaussians, signs)
    return Fitted(
        examples=len(corpus),
        learnt_held_out=goes_on,
        best_step=trainer.kept.best_step,
        temperature=1 / found.weights[0],
        vote_weight=found.weights[1] if votes else None,
        teacher=taught.record(first.labels, logits, prepared.held_out) if taught else None,
        validation=validation,
        estimate=estimate,
        folds=None,
        history=history,
    )


def _fit_head(student: TorchPredictor, prepared: Prepared, answers: Answers) -> None:
    """If the output layer is new, or has rows for new labels."""
    old = len(prepared.inherited_labels)
    is_needed = not old or (prepared.task is SINGLE_LABEL and old < len(prepared.labels))
    if is_needed and prepared.recipe.training.head_penalty and student.name == "regularized-rnn":
        rows = sampled_rows(prepared.corpus.lengths, answers["labels"])
        HeadFitter(student, prepared, rows, answers).fit(np.arange(len(rows))).put_in(student)


def _gaussians(student: TorchPredictor, prepared: Prepared, truth: np.ndarray) -> Familiarity:
    rows = sampled_rows(prepared.corpus.lengths, truth, _GAUSSIAN_SHARE)
    members = prepared.task.objective.indicators(truth[rows], len(prepared.labels)).toarray()
    summaries = summaries_of(student, [prepared.corpus.forms(row) for row in rows])
    return familiarity.gaussians(summaries, torch.from_numpy(members).float())


def _learn_from_all(
    student: TorchPredictor,
    prepared: Prepared,
    answers: Answers,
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
