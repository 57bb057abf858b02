"""Tuning the whole network, and keeping as much of the change as validation bears out.

The weights between the start and the end of tuning are often better than both (Wortsman et al.
2022), so a comparison tries those too.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from accelerate.utils import broadcast_object_list
from torch import Tensor
from transformers import set_seed

from ...core.word_reader import SPECIAL_TOKENS
from ..data.splits import Split
from ..features import Features
from ..finishing import held_out_losses
from ..job import Fold, Job, Trained
from ..loop.classifier_trainer import ClassifierTrainer
from ..output import OutputFolder
from ..plan import Scoring, Strategy
from ..recipes import ClassifierTraining
from .head import fit_head, head_fitter

logger = logging.getLogger(__name__)

Weights = dict[str, Tensor]

_SHARES = (0.0, 0.5, 1.0)
# Folds are tuned until so many texts are scored, or until tuning is behind on the first number.
_TEXTS_TO_GIVE_UP, _ENOUGH_TEXTS = 150, 400
_MORE_READINGS = 2


def tune(job: Job, folder: OutputFolder) -> Trained:
    tuner, is_crossed = _Tuner(job), job.plan.scoring == Scoring.FOLDS
    shares = _SHARES if job.plan.strategy == Strategy.COMPARE and job.splits else (1.0,)
    folds, share = {each: list[Fold]() for each in shares}, 1.0
    for split in job.splits:
        first, last = tuner.from_start(split.learnt, None if is_crossed else (folder, split.scored))
        for each in shares:
            tuner.set(first, last, each)
            features = Features(job.predictor) if each else job.features
            logits = features.logits(job.forms(split.scored)) if each else tuner.head_logits(split)
            folds[each].append(job.fold(split, features, logits))
        if len(shares) > 1:
            # Every process must choose alike.
            (share,) = broadcast_object_list([_best_share(job, folds)])
        scored = sum(len(fold.split.scored) for fold in folds[share])
        if scored >= (_ENOUGH_TEXTS if share else _TEXTS_TO_GIVE_UP):
            break
    if not share:
        logger.info("Tuning did no better, so the network stays as it was.")
        tuner.set(tuner.start, tuner.start, 0)
        return fit_head(job)
    if is_crossed or not job.splits:
        first, last = tuner.from_start(job.final, (folder, np.empty(0, int)))
    elif len(new := np.setdiff1d(job.final, job.splits[0].learnt)):
        last = tuner.further(last, new, folder.stage("all-texts"))
    tuner.set(first, last, share)
    return Trained(folds[share], share, tuner.best_step, tuner.history)


def _best_share(job: Job, folds: dict[float, list[Fold]]) -> float:
    """Tuned word vectors soon overfit, and the best of several noisy passes flatters them. So
    with those, it is the least share whose loss is within a standard error of the lowest."""
    losses = {share: held_out_losses(job, own, share > 0) for share, own in folds.items()}
    best = min(losses, key=lambda share: losses[share].mean())
    if job.recipe.model["freeze_embeddings"]:
        return best
    gaps = {share: own - losses[best] for share, own in losses.items()}
    return min(share for share, gap in gaps.items() if gap.mean() <= gap.std() / len(gap) ** 0.5)


class _Tuner:
    def __init__(self, job: Job) -> None:
        self._job, self._model, self._settings = job, job.predictor.model, job.recipe.training
        self._fitter = head_fitter(job) if job.plan.fits_head else None
        self.start, self.best_step, self._steps = self._weights(), 0, 0
        self.history: Sequence[dict[str, float]] = ()

    def from_start(
        self, rows: np.ndarray, saving: tuple[OutputFolder, np.ndarray] | None
    ) -> tuple[Weights, Weights]:
        """The weights once the output layer is fitted to the rows, and once all is tuned on them.

        Args:
            saving: Where checkpoints go, and the rows by which the best weights are chosen.
        """
        job, settings = self._job, self._settings
        self.set(self.start, self.start, 0)
        if self._fitter:
            self._head = self._fitter.fit(job.sample(rows, 1))
            self._model.classifier.load_state_dict(self._head._asdict())
        first, (folder, scored) = self._weights(), saving or (None, rows[:0])
        if folder:
            logger.info("Training on %d texts; validating on %d.", len(rows), len(scored))
        trainer = self._trainer(
            rows, scored, settings if len(scored) else _unvalidated(settings), folder
        )
        source, examples = job.predictor.config["vector_source"], job.rows.examples
        identity = [job.recipe, job.options, source, len(rows), *examples, *job.data.unlabelled]
        self.history = trainer.fit(identity)
        self.best_step, self._steps = trainer.kept.best_step, trainer.state.max_steps
        return first, self._tuned_weights()

    def further(self, weights: Weights, new: np.ndarray, folder: OutputFolder) -> Weights:
        """Train a little longer on all the texts, reading the `new` ones most often."""
        steps = math.ceil(self._settings.final_share * self._steps)
        settings = replace(_unvalidated(self._settings), epochs=0, min_steps=steps)
        logger.info("Learning from all %d texts.", len(self._job.final))
        self.set(weights, weights, 0)
        rows = np.concatenate([self._job.final, *[new] * _MORE_READINGS])
        self._trainer(rows, new[:0], settings, folder).fit([])
        return self._tuned_weights()

    def head_logits(self, split: Split) -> np.ndarray:
        assert self._fitter is not None
        return self._fitter.logits(self._head, split.scored)

    @torch.no_grad()
    def set(self, first: Weights, last: Weights, share: float) -> None:
        for name, values in first.items():
            own = self._model.get_parameter(name)
            own.copy_(values.to(own).lerp(last[name].to(own), share))

    def _trainer(
        self,
        rows: np.ndarray,
        scored: np.ndarray,
        settings: ClassifierTraining,
        folder: OutputFolder | None,
    ) -> ClassifierTrainer:
        job = self._job
        set_seed(job.options.seed)
        return ClassifierTrainer(
            job.predictor, job.rows, rows, job.known(scored), settings, folder, job.options.seed
        )

    def _weights(self) -> Weights:
        every = self._model.named_parameters()
        return {name: values.detach().clone() for name, values in every if values.requires_grad}

    def _tuned_weights(self) -> Weights:
        """With rare words' vectors put back: one that has moved would show that the data had it."""
        weights, job, name = self._weights(), self._job, "model.embeddings.weight"
        if name in weights:
            ids, texts = job.predictor.reader.ids.items(), job.counts.texts
            least, first = self._settings.min_texts, len(SPECIAL_TOKENS)
            rare = [row for word, row in ids if row >= first and texts[word] < least]
            weights[name][rare] = self.start[name][rare].to(weights[name])
        return weights


def _unvalidated(settings: ClassifierTraining) -> ClassifierTraining:
    return replace(settings, evaluations=1)
