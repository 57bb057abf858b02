"""A model in training, held in memory with the features of every text that it has met."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
from transformers import set_seed

from ..models.torch_predictor import TorchPredictor
from ..tasks.examples import Example
from .data import splits
from .data.reading import TrainingData
from .data.rows import Answers, Rows
from .data.splits import Split
from .distillation.targets import Taught, teach
from .features import Features
from .finishing import Finished, apply_calibration, calibrated, finish
from .job import Job
from .loop.devices import processes
from .name_checks import check_names
from .options import Options
from .output import OutputFolder
from .plan import FOLDS, Facts, Plan, Scoring, Strategy, make_plan
from .recipes import DataSize, Recipe
from .starts.building import build
from .starts.settings import recipe_for
from .strategies.head import fit_head
from .strategies.tuning import tune

logger = logging.getLogger(__name__)

# Below so many texts, a multi-label model gains more from a fitted output layer than from a slope.
_FEW_TEXTS = 1000


class Learner:
    """
    Attributes:
        job: Its data, plan and model as they now are.
        taught: What any teacher did.
    """

    def __init__(self, data: TrainingData, options: Options) -> None:
        recipe, plan, rows = _planned(data, options)
        own, final = _splits(rows, plan, recipe, options.seed)
        counts = rows.corpus.counts(final)
        set_seed(options.seed)
        predictor = build(data, recipe, counts)
        predictor.model.to(processes().device).eval()
        rows.corpus.look_up(predictor.reader)
        features = Features(predictor)
        self.job = Job(options, data, recipe, plan, rows, own, final, counts, predictor, features)
        self.taught: Taught | None = None
        self._start = deepcopy(
            (predictor.model.classifier, getattr(predictor.model, "votes", None))
        )

    @classmethod
    def for_picking(cls, data: TrainingData, options: Options) -> "Learner":
        """A default model whose network stays as it is, so that `refit` can follow each answer."""
        own = Options(
            settings={"tune": "never"}, seed=options.seed, ignored_words=options.ignored_words
        )
        return cls(data.for_default_model(own), own)

    def fit(self, folder: OutputFolder) -> Finished:
        """Carry out the plan. `folder` holds the checkpoints of any tuning."""
        job = self.job
        check_names(job)
        logger.info("%s", job.plan)
        if job.plan.strategy in (Strategy.HEAD, Strategy.ADD_LABELS):
            return finish(job, fit_head(job))
        if job.options.teacher:
            self.taught = teach(job, folder)
        if named := [label for label in job.data.named_labels if job.data.labels[label]]:
            job.learn_also([job.data.labels[label] for label in named], _with_names(job, named))
        return finish(job, tune(job, folder))

    def refit(self, examples: Sequence[Example]) -> TorchPredictor:
        """Fit the output layer and the votes again, to these examples in place of the earlier.

        This is quick: no text goes through the network twice, the vocabulary stays, and nothing is
        scored. The network must not have been tuned.
        """
        job = self.job
        data = replace(job.data, examples=list(examples))
        options = replace(job.options, settings=job.options.settings | {"tune": "never"})
        recipe, plan, rows = _planned(data, options)
        rows.corpus.look_up(job.predictor.reader)
        final, counts = rows.training, rows.corpus.counts(rows.training)
        known = job.predictor, job.features
        self.job = Job(options, data, recipe, plan, rows, [], final, counts, *known)
        self.job.unlabelled = job.unlabelled
        self.restart()
        fit_head(job := self.job)
        found = calibrated(job, [], False).calibration
        apply_calibration(job, job.predictor.model, job.votes(final), found)
        return job.predictor

    def restart(self) -> None:
        """Put back the output layer and the votes that the model started with."""
        model, (classifier, votes) = self.job.predictor.model, deepcopy(self._start)
        model.classifier = classifier
        if hasattr(model, "votes"):
            model.votes, model.config.vote_rows = votes, 0 if votes is None else len(votes.keys)


def _planned(data: TrainingData, options: Options) -> tuple[Recipe, Plan, Rows]:
    task, start, source = data.task, data.start, data.vector_source
    settings = recipe_for(options, task, start, source, DataSize()).training
    rows = Rows(data, settings.max_copies, bool(options.teacher))
    learnt = np.append(rows.training, rows.taught)
    words = int(np.take(rows.corpus.lengths, learnt).sum()) if len(learnt) else 0
    size = DataSize(len(learnt) or 1, words, len(data.labels) * task.steps_for_each_label)
    recipe = recipe_for(options, task, start, source, size)
    is_few = size.texts < _FEW_TEXTS or data.named_labels or data.unlabelled
    if (
        is_few
        and not (options.teacher or data.inherited_labels)
        and data.has_pretrained_network(recipe)
    ):
        recipe = recipe_for(options, task, start, source, size, fits_head=True)
    facts = Facts(
        task=task,
        labels=len(data.labels),
        texts=len(np.unique(rows.groups[rows.training])),
        new_texts=len(rows.scorable(rows.training)),
        lone_texts=rows.lone_texts() if task.labels.compete else 0,
        validation_texts=len(rows.validation),
        named_labels=data.named_labels,
        kept_labels=data.kept_labels,
        inherits=bool(data.inherited_labels),
        adds_labels=len(data.inherited_labels) < len(data.labels),
        can_keep=bool(start and start.predictor.config["mean_count"]),
        is_pretrained=data.has_pretrained_network(recipe),
        has_unlabelled=bool(data.unlabelled),
        has_sample=data.random_sample is not None,
    )
    return recipe, make_plan(options, recipe, facts), rows


def _splits(rows: Rows, plan: Plan, recipe: Recipe, seed: int) -> tuple[list[Split], np.ndarray]:
    """The plan's splits, and the rows that the finished model learns from."""
    settings, is_frozen = recipe.training, plan.strategy in (Strategy.HEAD, Strategy.ADD_LABELS)
    if plan.scoring == Scoring.GIVEN:
        found = [Split(rows.training, rows.validation)]
    elif plan.scoring == Scoring.HOLD_OUT:
        found = splits.hold_out(rows, settings.valid_share, seed)
    else:  # Folds that cannot give a score can still give the familiarity.
        found = (
            splits.folds(rows, FOLDS, seed) if is_frozen or plan.scoring == Scoring.FOLDS else []
        )
    stays_out = plan.scoring == Scoring.HOLD_OUT and found and not settings.final_share
    final = found[0].learnt if stays_out else rows.training
    scored = np.concatenate([rows.validation, *(split.scored for split in found)])
    taught = rows.taught[~np.isin(rows.groups[rows.taught], rows.groups[scored])]
    found = [Split(np.append(learnt, taught), own) for learnt, own in found]
    return found, np.append(final, taught)


def _with_names(job: Job, labels: Sequence[str]) -> Answers:
    """The answers of all rows, and then those of some labels' names."""
    answers, every = job.rows.answers, list(job.data.labels)
    flags = np.eye(len(every), dtype=np.float32)[list(map(every.index, labels))]
    truth = flags.argmax(1) if answers.truth.ndim == 1 else flags > 0
    targets = None if answers.targets is None else np.concatenate([answers.targets, flags])
    weights = np.pad(answers.weights, (0, len(truth)), constant_values=1)
    return Answers(np.concatenate([answers.truth, truth]), weights, targets)
