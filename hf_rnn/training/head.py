"""Fitting the output layer alone, on the frozen network's summaries.

With few texts that is all of training. With more it comes first, since from a random layer the
first steps would bend the pretrained network towards noise (Kumar et al. 2022).
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from ..data.vectors import bundled
from ..predictors.torch_models import TorchPredictor
from ..tasks import SINGLE_LABEL
from ..tasks.objective import Loss
from .familiarity import rehearsal
from .prepared import Prepared
from .prototypes import prototypes
from .summaries import sample_of, summaries_of

_ITERATIONS = 40
_LABEL_POWER = 0.8  # With more labels, each has fewer texts to outweigh the penalty.
# From prototypes, the fit starts at this multiple of them, and its penalty is so many times larger.
_PROTOTYPE_SCALE, _PROTOTYPE_PENALTY, _BIAS_PENALTY = 10.0, 4.0, 3.0
# From so many rows a label, a network that is then tuned reads negation better from a plain start.
_PROTOTYPE_ROWS = 100
# In the texts' centre, the general one counts as so many rows, and so do all unlabelled texts.
_CENTRE_ROWS = 10
# An old label is rehearsed as much as a label of the data is read, and as at least so many rows.
_REHEARSED_ROWS, _INHERITED_PENALTY = 12, 0.3
# A new label's name counts as so many rows, if it has rows and if it has none. A name is more
# pointed than a text, so it is taken only this far from the old texts' centre.
_NEW_NAME_ROWS, _NAME_REACH = (1.25, 12.0), 0.5


class Head(NamedTuple):
    weight: Tensor
    bias: Tensor

    def __call__(self, summaries: Tensor) -> Tensor:
        return summaries @ self.weight.T + self.bias

    def plus(self, other: "Head") -> "Head":
        return Head(self.weight + other.weight, self.bias + other.bias)

    def put_in(self, student: TorchPredictor) -> None:
        student.model.classifier.load_state_dict(self._asdict())


class _Frame(NamedTuple):
    """The space that the penalty is measured in, where summaries have a norm of about 1."""

    matrix: Tensor
    centre: Tensor

    def __call__(self, summaries: Tensor) -> Tensor:
        return summaries @ self.matrix - self.centre

    def on_summaries(self, head: Head) -> Head:
        return Head(head.weight @ self.matrix.T, head.bias - head.weight @ self.centre)


class HeadFitter:
    """Fits an output layer to any of some texts, which it reads only once.

    Args:
        rows: The texts of the corpus that it may be asked to fit.
        answers: The `labels` of all texts, and perhaps their `targets` and their `weights`.

    Attributes:
        summaries: Those of `rows`, by whose order `fit` and `logits` know them.
    """

    def __init__(
        self,
        student: TorchPredictor,
        prepared: Prepared,
        rows: np.ndarray,
        answers: dict[str, np.ndarray],
    ) -> None:
        self._prepared, self._settings = prepared, prepared.recipe.training
        texts = [prepared.corpus.forms(row) for row in rows]
        self.summaries = summaries_of(student, texts)
        self._truth, count = answers["labels"][rows], len(prepared.labels)
        self._wanted = torch.from_numpy(answers.get("targets", answers["labels"])[rows])
        self._weights = torch.ones(len(rows))
        if "weights" in answers:
            self._weights = torch.from_numpy(answers["weights"][rows])
        names = [student.reader.forms_within_limits(text)[0] for text in prepared.label_texts]
        self.names = summaries_of(student, names)
        self._unlabelled = summaries_of(student, sample_of(student, prepared.untaught))
        layer = student.model.classifier
        self._start = Head(layer.weight.detach().cpu().clone(), layer.bias.detach().cpu().clone())
        self._votes = torch.zeros(len(rows), count)
        self.rehearsed = rehearsal(prepared.start) if prepared.inherited_labels else None
        if prepared.inherited_labels:
            logits = torch.from_numpy(student.logits(texts)).float()
            self._votes = logits - self._start(self.summaries)
        is_few = len(prepared.examples) < _PROTOTYPE_ROWS * count or not prepared.tunes_network
        self._has_prototypes = prepared.task is SINGLE_LABEL and prepared.knows_words and is_few
        is_pretrained = prepared.is_pretrained and self._has_prototypes
        self._metric = torch.from_numpy(bundled.metric()) if is_pretrained else None

    def logits(self, head: Head, places: np.ndarray) -> np.ndarray:
        """With the votes that the model came with."""
        return (head(self.summaries[places]) + self._votes[places]).numpy()

    def fit(self, places: np.ndarray) -> Head:
        if self._prepared.inherited_labels:
            return self._changed(places)
        summaries, weights = self.summaries[places], self._weights[places]
        frame, count = self._frame(summaries), len(self._prepared.labels)
        start = Head(torch.zeros(count, summaries.size(1)), torch.zeros(count))
        penalty, bias_penalty = self._settings.head_penalty, 0.0
        if self._has_prototypes:
            members = (
                one_hot(torch.from_numpy(self._truth[places]).long(), count) * weights[:, None]
            )
            points, others = (self._points(frame, each) for each in (summaries, self._unlabelled))
            found = prototypes(points, members, self.names @ frame.matrix, others)
            start = Head(_PROTOTYPE_SCALE * found, start.bias)
            penalty, bias_penalty = penalty * _PROTOTYPE_PENALTY, _BIAS_PENALTY
        if len(places):
            loss = self._prepared.task.objective.recipe_loss(
                self._truth[places], count, self._settings
            )
            points = frame(summaries)
            rows = _Rows(points, start(points), self._wanted[places], weights)
            start = start.plus(_correction(rows, loss, penalty, bias_penalty))
        return frame.on_summaries(start)

    def _frame(self, summaries: Tensor) -> _Frame:
        if self._metric is None:
            known = summaries if len(summaries) > 1 else torch.cat([self._unlabelled, self.names])
            spread = (known - known.mean(0)).square().sum(1).mean().sqrt().clamp(min=1e-3)
            return _Frame(torch.eye(known.size(1)) / spread, known.mean(0) / spread)
        labelled, others, names = (
            each @ self._metric for each in (summaries, self._unlabelled, self.names)
        )
        known = torch.cat([labelled, others]) if len(labelled) + len(others) else names
        share = min(_CENTRE_ROWS / max(len(others), 1), 1)
        total = normalize(labelled).sum(0) + share * normalize(others).sum(0)
        return _Frame(
            self._metric / known.norm(dim=1).mean().clamp(min=1e-3),
            total / (len(labelled) + share * len(others) + _CENTRE_ROWS),
        )

    def _points(self, frame: _Frame, summaries: Tensor) -> Tensor:
        """Centred. Under the metric, a long text's summary is first brought to a short one's."""
        if self._metric is None:
            return frame(summaries)
        return normalize(summaries @ frame.matrix) - frame.centre

    def _as_texts(self, labels: list[int]) -> Tensor:
        """Their names' summaries, moved from among the other names to among the old texts."""
        others = self.names[self.names.any(1)]
        if self.rehearsed is None or len(others) < 3:
            return self.names[labels]
        texts = self.rehearsed.summaries
        apart = normalize(self.names[labels]) - normalize(others).mean(0)
        return texts.mean(0) + _NAME_REACH * texts.norm(dim=1).mean() * apart

    def _changed(self, places: np.ndarray) -> Head:
        """The inherited layer, changed for only those labels that have rows or are new.

        Summaries drawn from the old labels' Gaussians stand in for the old data, and are to keep
        the probabilities that they had.
        """
        labels, old = self._prepared.labels, len(self._prepared.inherited_labels)
        flags, truth = torch.eye(len(labels)), torch.from_numpy(self._truth[places]).long()
        wanted = self._wanted[places] if self._wanted.dim() == 2 else flags[truth]
        named = [row for row in range(old, len(labels)) if self.names[row].any()]
        summaries = [self.summaries[places], self._as_texts(named)]
        answers = [wanted, flags[named]]
        weights = [
            self._weights[places],
            torch.where(flags[truth][:, named].any(0), *_NEW_NAME_ROWS),
        ]
        if (drawn := self.rehearsed) is not None:
            each = max(len(truth) / max(len(truth.unique()), 1), _REHEARSED_ROWS)
            summaries.append(drawn.summaries)
            answers.append(self._start(drawn.summaries)[:, :old].softmax(1) @ flags[:old])
            weights.append(torch.full((len(drawn.labels),), each * old / len(drawn.labels)))
        together = torch.cat(summaries)
        frame, logits = self._frame(together), self._start(together)
        logits[: len(places)] += self._votes[places]
        changes = flags[truth].any(0) | (torch.arange(len(labels)) >= old)
        rows = _Rows(frame(together), logits, torch.cat(answers), torch.cat(weights))
        loss = SINGLE_LABEL.objective.loss(np.arange(len(labels)), len(labels))
        penalty = (self._settings.head_penalty or 1) * _INHERITED_PENALTY
        return self._start.plus(frame.on_summaries(_correction(rows, loss, penalty, 0, changes)))


class _Rows(NamedTuple):
    """What to fit: `logits` is what each row gets before the correction."""

    points: Tensor
    logits: Tensor
    wanted: Tensor
    weights: Tensor


@torch.enable_grad()
def _correction(
    rows: _Rows, loss: Loss, penalty: float, bias_penalty: float, changes: Tensor | None = None
) -> Head:
    """Minimise the loss plus an L2 penalty. Only the labels that `changes` flags get weights."""
    count = rows.logits.size(1)
    mask = torch.ones(count) if changes is None else changes.float()
    head = Head(torch.zeros(count, rows.points.size(1)), torch.zeros(count))
    optimizer = torch.optim.LBFGS(
        [each.requires_grad_() for each in head],
        max_iter=_ITERATIONS,
        history_size=10,
        line_search_fn="strong_wolfe",
    )
    decay = penalty / count**_LABEL_POWER / 2

    def objective() -> Tensor:
        optimizer.zero_grad()
        total = rows.weights @ loss(rows.logits + mask * head(rows.points), rows.wanted)
        total += decay * (head.weight.square().sum() + bias_penalty * head.bias.square().sum())
        total.backward()
        return total

    optimizer.step(objective)
    return Head(head.weight.detach(), head.bias.detach())
