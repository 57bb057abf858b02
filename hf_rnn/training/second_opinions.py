"""Judging each labelled row by an output layer and votes that were fitted without it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..models.torch_predictor import TorchPredictor
from ..tasks.objective import Dispute
from .data.splits import Split
from .finishing import apply_calibration, calibrated
from .learner import Learner
from .strategies.head import head_fitter

# The second round does not learn from a row whose score in the first was above this.
_SURELY_WRONG = 0.99


class Opinion(NamedTuple):
    """What one fold's model, which is `predictor` until the next is asked for, makes of `rows`."""

    predictor: TorchPredictor
    rows: np.ndarray
    outputs: np.ndarray
    dispute: Dispute


def second_opinions(learner: Learner) -> Iterator[Opinion]:
    job, fitter = learner.job, head_fitter(learner.job)
    groups, truth = job.rows.groups[: len(job.data.examples)], job.rows.answers.truth
    # A run scores one text of each group of copies, but here every row needs an opinion.
    judged = [np.flatnonzero(np.isin(groups, groups[split.scored])) for split in job.splits]
    trusted, labels = np.arange(len(groups)), job.predictor.labels
    for _ in range(2):
        learnt = [np.intersect1d(split.learnt, trusted) for split in job.splits]
        learnt = [
            own if len(own) else split.learnt for own, split in zip(learnt, job.splits, strict=True)
        ]
        heads = list(map(fitter.fit, learnt))
        folds = [
            job.fold(Split(own, rows), job.features, fitter.logits(head, rows))
            for own, rows, head in zip(learnt, judged, heads, strict=True)
        ]
        found = calibrated(job, folds, False, np.intersect1d(trusted, job.final))
        dispute = job.objective.dispute(labels.outputs(found.logits), truth[found.rows])
        trusted = found.rows[dispute.scores <= max(_SURELY_WRONG, np.median(dispute.scores))]
    centre, unit = job.rows.scaling or (0, 1)
    for fold, head in zip(folds, heads, strict=True):
        learner.restart()
        job.predictor.model.classifier.load_state_dict(head._asdict())
        apply_calibration(job, job.predictor.model, job.votes(fold.split.learnt), found.calibration)
        own = np.isin(found.rows, fold.split.scored)
        outputs = labels.outputs(found.logits[own] * unit + centre)
        yield Opinion(
            job.predictor, found.rows[own], outputs, Dispute(*(each[own] for each in dispute))
        )
