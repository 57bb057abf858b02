"""The third step of training where the network stays as it is: few rows, none, or added labels."""

import logging

import numpy as np
import torch
from torch import Tensor

from ..predictors.torch_models import TorchPredictor
from ..tasks.calibration import Calibration
from . import familiarity
from .cross_validation import cross_validated, dealt, in_order, share_left_out, usual_weights
from .devices import processes
from .finishing import Fitted, answers_of, finish, forms_of, measured
from .head import HeadFitter
from .output import OutputFolder
from .prepared import Prepared
from .summaries import sample_of, summaries_of
from .votes import votes_for

logger = logging.getLogger(__name__)

_FOLDS = 10
# A fold that takes more of its texts' labels than this says little about the finished model.
_MOST_LEFT_OUT = 0.67


def fit_few_rows(student: TorchPredictor, prepared: Prepared, folder: OutputFolder) -> Fitted:
    """Fit the output layer and the votes to every row. Without validation data, cross-validate."""
    if processes().is_main_process:
        folder.begin([prepared.recipe, prepared.options, *prepared.examples])
    student.model.to(processes().device).eval()
    prepared.corpus.look_up(student.reader)
    task, rows, answers = prepared.task, np.arange(len(prepared.examples)), answers_of(prepared)
    if len(rows):
        logger.info("Fitting the output layer to %d texts. The network stays as it is.", len(rows))
    fitter, folds = HeadFitter(student, prepared, rows, answers), dealt(prepared, _FOLDS)
    head, is_new = fitter.fit(rows), not prepared.inherited_labels
    votes = votes_for(student, prepared, answers, rows) if is_new else None
    head.put_in(student)

    left_out, crossed = share_left_out(prepared, folds), list[np.ndarray]()
    if folds.any():
        crossed = in_order(list(cross_validated(student, prepared, fitter, answers, folds)))
    scored, parts = task.within(prepared.held_out, prepared.labels), []
    if is_crossed := bool(crossed) and not scored and left_out <= _MOST_LEFT_OUT:
        scored, parts = prepared.examples, crossed
    elif scored:
        texts = forms_of(student, scored)
        parts = [student.logits(texts)]
        parts += [votes.logits([t["vote_ids"] for t in student.inputs(texts)])] if votes else []
    usual = usual_weights(len(prepared.labels))[: 1 + bool(votes)] if is_new else [1.0]
    found = Calibration(usual, np.zeros(len(prepared.labels)), None)
    if parts and is_new and prepared.recipe.training.calibrate:
        found = task.objective.calibrate(parts, task.truth_of(scored, prepared.labels), usual)
    finish(student.model, prepared, votes, found, None)
    if crossed:
        logits = np.stack(crossed, -1) @ np.array(found.weights)
    else:
        logits = student.logits(forms_of(student, prepared.examples))
    _learn_familiarity(student, prepared, fitter, answers["labels"], logits, folds)

    validation = estimate = None
    if is_crossed:
        validation, estimate = measured(
            prepared, student.labels, logits, scored, left_out, is_crossed=True
        )
    elif prepared.held_out:
        logits = student.logits(forms_of(student, prepared.held_out))
        validation, estimate = measured(prepared, student.labels, logits, prepared.held_out, 0)
    return Fitted(
        examples=len(rows),
        learnt_held_out=False,
        best_step=0,
        temperature=1 / found.weights[0],
        vote_weight=found.weights[1] if votes else None,
        teacher=None,
        validation=validation,
        estimate=estimate,
        folds=len(np.unique(folds)) if is_crossed else None,
        history=[],
    )


def _learn_familiarity(
    student: TorchPredictor,
    prepared: Prepared,
    fitter: HeadFitter,
    truth: np.ndarray,
    logits: np.ndarray,
    folds: np.ndarray,
) -> None:
    """Each text's signs come from Gaussians fitted without its fold, as its `logits` do."""
    flags = torch.eye(len(prepared.labels))
    summaries, table = fitter.summaries, familiarity.word_signs(student)
    # A word in just enough texts for a vote would have none without any one of them.
    ids, least, without_own = student.reader.ids, prepared.recipe.training.min_texts, table.clone()
    barely = [word for word, count in prepared.counts.texts.items() if count == least]
    without_own[[ids[word] for word in barely if word in ids], 0] = 1
    of_words = familiarity.of_words(student, forms_of(student, prepared.examples), without_own)
    if len(truth) < 3 * len(flags) and (more := sample_of(student, prepared.untaught)):
        summaries = torch.cat([summaries, summaries_of(student, more)])
        of_words = torch.cat([of_words, familiarity.of_words(student, more, table)])
        logits = np.concatenate([logits, student.logits(more)])
        truth = np.concatenate([truth, logits[len(truth) :].argmax(1)])
        folds = np.concatenate([folds, np.arange(len(more)) % _FOLDS])
    labels = torch.from_numpy(truth).long()

    def with_stand_ins(kept: Tensor) -> tuple[Tensor, Tensor]:
        """Any rehearsed summaries join the texts', and so does the name of a label with neither."""
        drawn = fitter.rehearsed or (summaries[:0], labels[:0])
        own = torch.cat([summaries[kept], drawn[0]]), flags[torch.cat([labels[kept], drawn[1]])]
        absent = ~own[1].any(0) & fitter.names.any(1)
        return torch.cat([own[0], fitter.names[absent]]), torch.cat([own[1], flags[absent]])

    everything = with_stand_ins(torch.ones(len(labels), dtype=torch.bool))
    if prepared.start and prepared.kept_labels:
        found = familiarity.with_more_labels(prepared.start.model.familiarity, *everything)
        familiarity.keep(student, found, None)
        student.model.config.has_familiarity = prepared.start.model.config.has_familiarity
        return
    signs, given = list[Tensor](), (summaries, torch.from_numpy(logits), of_words)
    for fold in np.unique(folds) if len(set(folds)) > 1 else ():
        is_out = torch.from_numpy(folds == fold)
        without = familiarity.gaussians(*with_stand_ins(~is_out))
        signs.append(without.signs(*(each[is_out] for each in given)))
    familiarity.keep(
        student, familiarity.gaussians(*everything), torch.cat(signs) if signs else None
    )
