"""What every strategy ends with: the votes, the calibration, the score and the familiarity.

All but the votes come only from folds, whose texts the model in question never learnt from.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch

from ..core.labels import Labels
from ..metrics.bootstrap import estimate
from ..metrics.proportions import interval
from ..models.modeling_base import WordPreTrainedModel
from ..results.evaluation import AnyEvaluation, Estimate
from ..tasks.objective import Calibration
from .familiarity import fit_familiarity
from .job import Fold, Job, Trained
from .loop.weights import rescale_output, round_tables
from .plan import Scoring, Strategy
from .votes import FittedVotes, add_votes


class HeldOut(NamedTuple):
    """The scored rows of some folds, with their calibrated logits in the units of training."""

    rows: np.ndarray
    logits: np.ndarray
    calibration: Calibration


@dataclass(frozen=True)
class Finished:
    """
    Attributes:
        validation: None if there was nothing to measure on.
        estimate: The task's `measure` there, with the interval to expect on new texts.
    """

    trained: Trained
    held_out: HeldOut
    validation: AnyEvaluation | None
    estimate: Estimate | None


def finish(job: Job, trained: Trained) -> Finished:
    """Fold everything into the weights, so that every way of running the model is calibrated."""
    is_scored = job.plan.scoring != Scoring.NONE and bool(trained.folds)
    found, model = calibrated(job, trained.folds, bool(trained.tuned_share)), job.predictor.model
    apply_calibration(job, model, job.votes(job.final), found.calibration)
    round_tables(model)
    fit_familiarity(job, trained, found.logits)
    is_own = ~job.rows.is_sampled[found.rows]  # A teacher's labels give no accuracy.
    if not (is_scored and is_own.any()):
        return Finished(trained, found, None, None)
    own = HeldOut(found.rows[is_own], found.logits[is_own], found.calibration)
    return Finished(trained, found, *_measured(job, trained.folds, own))


def calibrated(
    job: Job, folds: Sequence[Fold], is_tuned: bool, trusted: np.ndarray | None = None
) -> HeldOut:
    """Weigh the network against each fold's own votes. Only `trusted` rows have a say in that."""
    count, settings, corpus = len(job.data.labels), job.recipe.training, job.rows.corpus
    rows = np.concatenate([np.empty(0, int), *(fold.split.scored for fold in folds)])
    has_votes = job.votes(folds[0].split.learnt if folds else job.final) is not None
    parts = [np.empty((0, count, 1 + has_votes))]
    for fold in folds:
        own = [fold.logits]
        if votes := job.votes(fold.split.learnt):
            own.append(votes.logits([corpus.text(row)["vote_ids"] for row in fold.split.scored]))
        parts.append(np.stack(own, -1))
    stacked = np.concatenate(parts)
    # What the network's and the votes' logits are multiplied by, before the data has its say.
    usual = [0.7, 1.0] if is_tuned else [0.8 * count**0.15, 0.7]
    if job.plan.strategy == Strategy.ADD_LABELS or (is_tuned and not has_votes):
        usual = [1.0]
    usual, judges = usual[: 1 + has_votes], np.isin(rows, job.known(rows))
    judges &= True if trusted is None else np.isin(rows, trusted)
    # Texts of only some labels would say that the others never occur.
    can_judge = job.plan.scoring == Scoring.GIVEN or not job.data.kept_labels
    if not settings.calibrate:
        found = job.objective.uncalibrated([1.0] * len(usual), count)
    elif not (judges.any() and can_judge and job.plan.scoring != Scoring.NONE):
        found = job.objective.uncalibrated(usual, count)
    else:
        own, truth = list(np.moveaxis(stacked[judges], -1, 0)), job.rows.stated[rows[judges]]
        learnt = job.rows.frequencies(job.final)
        found = job.objective.calibrate(own, truth, usual, learnt, settings.class_weights)
    return HeldOut(rows, stacked @ np.array(found.weights) + found.bias, found)


def held_out_losses(job: Job, folds: Sequence[Fold], is_tuned: bool) -> np.ndarray:
    """Each scored text's. Strategies are compared by these, which are less noisy than accuracy."""
    found = calibrated(job, folds, is_tuned)
    known, truth = np.isin(found.rows, job.known(found.rows)), job.rows.stated
    loss = job.objective.loss(
        job.rows.frequencies(job.final), len(job.data.labels), job.recipe.training.class_weights
    )
    logits = torch.from_numpy(found.logits[known]).float()
    return loss(logits, torch.from_numpy(truth[found.rows[known]])).numpy()


def apply_calibration(
    job: Job, model: WordPreTrainedModel, votes: FittedVotes | None, found: Calibration
) -> None:
    rescale_output(model, found.weights[0], found.bias)
    if votes:
        add_votes(model, votes, found.weights[1], job.recipe.training.vote_megabytes)
    if found.threshold is not None:
        model.config.thresholds = dict.fromkeys(job.data.labels, found.threshold)
    if scaling := job.rows.scaling:
        rescale_output(model, scaling[1], scaling[0])
        model.config.value_spread = float(job.rows.answers.truth[job.final].std() * scaling[1])


def outputs_of(job: Job, found: HeldOut) -> tuple[np.ndarray, Labels]:
    """The held-out rows' probabilities, or their values in the data's units, and their decoder."""
    labels, (centre, unit) = job.predictor.labels, job.rows.scaling or (0, 1)
    if (threshold := found.calibration.threshold) is not None:
        labels = replace(labels, thresholds=[threshold] * len(labels.names))
    return labels.outputs(found.logits * unit + centre), labels


def _measured(job: Job, folds: Sequence[Fold], found: HeldOut) -> tuple[AnyEvaluation, Estimate]:
    """The interval allows for two things.

    In cross-validation each text trains the models that score the others, so errors are correlated
    (Bates et al. 2021), and a text counts as half. And the finished model has learnt from more rows
    than the scored ones had, by which its errors fall at most with the square root.
    """
    task, (outputs, labels) = job.data.task, outputs_of(job, found)
    examples = [job.rows.examples[row] for row in found.rows]
    values = task.row_measures(outputs, examples, labels)
    mean, gain = float(values.mean()), _share_learnt(job, folds) ** 0.5
    share = 0.5 if job.plan.scoring == Scoring.FOLDS else 1.0
    if labels.are_probabilities:
        low, high = interval(mean * share * len(values), share * len(values))
        high = 1 - (1 - high) * gain
    else:
        drawn = estimate(lambda counts: counts @ values / len(values), len(values))
        low, high = (mean + (drawn[end] - mean) / share**0.5 for end in ("low", "high"))
        low = max(low, 0) * gain
    return task.evaluate(outputs, examples, labels), Estimate(mean, low, high, len(values))


def _share_learnt(job: Job, folds: Sequence[Fold]) -> float:
    """Of the finished model's rows of a scored text's label, those that its fold had learnt."""
    examples = job.rows.examples

    def counted(rows: np.ndarray) -> Counter[object]:
        return Counter(examples[row].labels[:1] for row in rows[rows < len(examples)].tolist())

    final, shares = counted(job.final), list[float]()
    for fold in folds:
        learnt, keys = counted(fold.split.learnt), counted(fold.split.scored).elements()
        shares += [learnt[key] / final[key] if final[key] else 1 for key in keys]
    return float(np.mean(shares))
