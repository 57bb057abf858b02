"""Fitting the output layer alone, on the frozen network's pooled embeddings.

That may be all of training. Otherwise it comes first, since from a random layer the first steps
would bend the pretrained network towards noise (Kumar et al. 2022).
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..job import Job, Trained
from ..plan import Strategy
from ..starts.pretrained import metric_for
from .adding import InheritedHead
from .against_the_rest import against_the_rest
from .linear import Frame, Head, Problem, correction
from .prototypes import prototypes

# From prototypes, the fit starts at this multiple of them, and its penalty is so many times larger.
_PROTOTYPE_SCALE, _PROTOTYPE_PENALTY, _BIAS_PENALTY = 10.0, 4.0, 3.0
# From so many rows a label, a network that is then tuned reads negation better from a plain start.
_PROTOTYPE_ROWS = 100
# In the texts' centre, the general one counts as so many rows, and so do all unlabelled texts.
_CENTRE_ROWS = 10
# A catch-all is taken to hold this share of the texts, until more than a few rows say otherwise.
_CATCH_ALL_SHARE, _CATCH_ALL_ROWS = 0.9, 2


def fit_head(job: Job) -> Trained:
    fitter, folds = head_fitter(job), []
    for split in job.splits:
        logits = fitter.logits(fitter.fit(split.learnt), split.scored)
        folds.append(job.fold(split, job.features, logits))
    job.predictor.model.classifier.load_state_dict(fitter.fit(job.final)._asdict())
    return Trained(folds)


def head_fitter(job: Job) -> "NewHead | InheritedHead":
    return InheritedHead(job) if job.data.inherited_labels else NewHead(job)


class NewHead:
    """Logistic or ridge regression. Where it can, it starts from each label's mean and name."""

    def __init__(self, job: Job) -> None:
        self._job, count = job, len(job.data.labels)
        is_few = len(job.final) < _PROTOTYPE_ROWS * count or job.plan.strategy == Strategy.HEAD
        self._has_prototypes = (
            job.data.task.has_names
            and job.data.has_pretrained_network(job.recipe)
            and (is_few or bool(job.unlabelled))
        )
        is_bundled = self._has_prototypes and job.data.start is None
        self._metric = metric_for(job.recipe) if is_bundled else None
        self._unlabelled = job.features.embeddings(job.unlabelled)
        if self._metric is not None:
            self._unlabelled = self._unlabelled @ self._metric

    def logits(self, head: Head, rows: np.ndarray) -> np.ndarray:
        return head(self._job.features.embeddings(self._job.forms(rows))).numpy()

    def fit(self, rows: np.ndarray) -> Head:
        job, settings, count = self._job, self._job.recipe.training, len(self._job.data.labels)
        embeddings, answers = job.features.embeddings(job.forms(rows)), job.rows.answers.of(rows)
        frame, labelled, others = self._frame(embeddings)
        weights = torch.from_numpy(answers.weights)
        start = Head(torch.zeros(count, embeddings.size(1)), torch.zeros(count))
        penalty, bias_penalty = settings.head_penalty, 0.0
        if self._has_prototypes:
            members = (
                job.members(rows) if answers.targets is None else torch.tensor(answers.targets)
            )
            start = self._start(frame, embeddings, members * weights[:, None], labelled, others)
            if answers.targets is not None and job.data.task.labels.compete and len(rows):
                # The start is as sure as plain labels are, and soft ones may be far less so.
                first, second = members.topk(2).values.mean(0)
                start = Head(*(part * (first - second) for part in start))
            penalty, bias_penalty = penalty * _PROTOTYPE_PENALTY, _BIAS_PENALTY
        if len(rows):
            points, loss = (
                frame(embeddings),
                job.objective.recipe_loss(job.rows.frequencies(rows), count, settings),
            )
            problem = Problem(points, start(points), torch.from_numpy(answers.wanted), weights)
            start = start.plus(correction(problem, loss, penalty, bias_penalty))
        return frame.on_embeddings(start)

    def _start(
        self, frame: Frame, embeddings: Tensor, members: Tensor, labelled: Tensor, others: Tensor
    ) -> Head:
        job, names = self._job, self._job.names @ frame.matrix
        compete = job.data.task.labels.compete
        is_named = torch.tensor([label != job.data.catch_all for label in job.data.labels])
        weight, bias, share = torch.zeros_like(names), torch.zeros(len(names)), float(not compete)
        if job.data.catch_all:
            # A catch-all that the rows show to be small is more like any other label.
            rows, own = members.sum().item(), members[:, ~is_named].sum().item()
            share = min((own + _CATCH_ALL_ROWS) / (_CATCH_ALL_SHARE * rows + _CATCH_ALL_ROWS), 1)
        if share:
            unlabelled = frame(job.features.embeddings(job.unlabelled))
            weight[is_named], bias[is_named] = against_the_rest(
                frame(embeddings), members[:, is_named], names[is_named], unlabelled, compete
            )
        if share < 1:
            found = _PROTOTYPE_SCALE * prototypes(labelled, members, names, others)
            weight = found.lerp(weight, share)
        return Head(weight, share * bias)

    def _frame(self, embeddings: Tensor) -> tuple[Frame, Tensor, Tensor]:
        """The frame, and the labelled and the unlabelled texts about its centre."""
        others, names = self._unlabelled, self._job.names
        if self._metric is None:
            frame = Frame.round(embeddings if len(embeddings) > 1 else torch.cat([others, names]))
            return frame, frame(embeddings), frame(others)
        labelled = embeddings @ self._metric
        known = (
            torch.cat([labelled, others]) if len(labelled) + len(others) else names @ self._metric
        )
        # A long text's embedding is first brought to a short one's size.
        labelled, others = normalize(labelled), normalize(others)
        share = min(_CENTRE_ROWS / max(len(others), 1), 1)
        total = len(labelled) + share * len(others) + _CENTRE_ROWS
        centre = (labelled.sum(0) + share * others.sum(0)) / total
        frame = Frame(self._metric / known.norm(dim=1).mean().clamp(min=1e-3), centre)
        return frame, labelled - centre, others - centre
