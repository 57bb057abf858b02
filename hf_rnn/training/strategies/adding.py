"""Changing an inherited output layer for only those labels that have rows or are new.

To keep the old labels, we sample embeddings from their stored means, and train the layer to give
the old probabilities on those samples.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..familiarity import rehearsal
from ..job import Job
from .linear import Frame, Head, Problem, correction

# An old label is rehearsed as much as a label of the data is read, and as at least so many rows.
_REHEARSED_ROWS, _PENALTY = 12, 0.3
_TWIN_ROWS = 3  # What each of `_twins` counts as.
# A new label's name counts as so many rows, if it has rows and if it has none. A name is more
# pointed than a text, so it is taken only this far from the old texts' centre.
_NAME_ROWS, _NAME_REACH = (1.25, 12.0), 0.5


class InheritedHead:
    def __init__(self, job: Job) -> None:
        assert job.data.start is not None
        self._job, self._old = job, len(job.data.inherited_labels)
        self._start = Head(
            *(w.detach().cpu().clone() for w in job.predictor.model.classifier.parameters())
        )
        self._rehearsed = rehearsal(job.data.start.predictor)
        # The inherited votes' part of each labelled text's logits.
        texts = job.forms(np.arange(len(job.rows.corpus)))
        self._embeddings = job.features.embeddings(texts)
        self._votes = torch.tensor(job.features.logits(texts)).float() - self._start(
            self._embeddings
        )

    def logits(self, head: Head, rows: np.ndarray) -> np.ndarray:
        return (head(self._embeddings[rows]) + self._votes[rows]).numpy()

    def fit(self, rows: np.ndarray) -> Head:
        job, old, count = self._job, self._old, len(self._job.data.labels)
        answers, flags, members = job.rows.answers.of(rows), torch.eye(count), job.members(rows)
        own, has_rows = self._embeddings[rows], members.any(0)
        wanted = members if answers.targets is None else torch.from_numpy(answers.targets)
        named = [label for label in range(old, count) if job.names[label].any()]
        parts = [
            (own, wanted, torch.from_numpy(answers.weights)),
            (self._names_as_texts(named), flags[named], torch.where(has_rows[named], *_NAME_ROWS)),
        ]
        if (drawn := self._rehearsed) is not None:
            each = max(len(rows) / max(int(has_rows.sum()), 1), _REHEARSED_ROWS)
            parts.append(self._kept(drawn.embeddings, each * old))
            if len(twins := self._twins(own, members)):
                parts.append(self._kept(twins, _TWIN_ROWS * len(twins)))
        if job.unlabelled and old == count:
            parts.append(self._kept(job.features.embeddings(job.unlabelled), _REHEARSED_ROWS * old))
        embeddings, wanted, weights = map(torch.cat, zip(*parts, strict=True))
        frame, logits = Frame.round(embeddings), self._start(embeddings)
        logits[: len(rows)] += self._votes[rows]
        problem = Problem(frame(embeddings), logits, wanted, weights)
        loss = job.objective.loss(np.eye(count, dtype=np.float32), count)
        penalty = (job.recipe.training.head_penalty or 1) * _PENALTY
        changes = has_rows | (torch.arange(count) >= old)
        # Only a linear output can be corrected on pooled embeddings.
        changes &= torch.tensor(getattr(job.predictor.model.config, "slopes", [1.0])) == 1
        return self._start.plus(frame.on_embeddings(correction(problem, loss, penalty, 0, changes)))

    def _kept(self, embeddings: Tensor, weight: float) -> tuple[Tensor, Tensor, Tensor]:
        """Embeddings that are to keep their old probabilities, and that share a total weight."""
        logits = self._start(embeddings)
        logits[:, self._old :] = -torch.inf
        wanted = logits.softmax(1) if self._job.data.task.labels.compete else logits.sigmoid()
        return embeddings, wanted, torch.full((len(logits),), weight / len(logits))

    def _twins(self, embeddings: Tensor, members: Tensor) -> Tensor:
        """The rows of old labels, each moved to an old label that has no rows.

        Without them, all that is new in the rows, such as their subject, would be taken as a sign
        of their label.
        """
        assert self._rehearsed is not None
        flags = torch.eye(self._old)[self._rehearsed.labels]
        means = flags.T @ self._rehearsed.embeddings / flags.sum(0).unsqueeze(1)
        members = members[:, : self._old]
        is_old, absent = members.any(1), (~members.any(0)).nonzero()[:, 0]
        if not len(absent):
            return embeddings[:0]
        others = absent[torch.arange(int(is_old.sum())) % len(absent)]
        return embeddings[is_old] - members[is_old] @ means + means[others]

    def _names_as_texts(self, labels: list[int]) -> Tensor:
        """Their names' embeddings, moved from among the other names to among the old texts."""
        names = self._job.names
        others = names[names.any(1)]
        if self._rehearsed is None or len(others) < 3:
            return names[labels]
        texts = self._rehearsed.embeddings
        apart = normalize(names[labels]) - normalize(others).mean(0)
        return texts.mean(0) + _NAME_REACH * texts.norm(dim=1).mean() * apart
