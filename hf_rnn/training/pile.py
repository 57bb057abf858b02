"""Unlabelled texts in memory, from which a learner picks again and again."""

import random
from collections.abc import Container, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.copies import copy_groups
from .learner import Learner
from .picking import doubts_of, picks
from .starts.pretrained import metric_for

# Of a larger pile, a random sample is considered.
_MOST_TEXTS, _MOST_WORDS = 20_000, 1_500_000
# A pick is judged by what it does for so many texts. Each draw of candidates gives a few picks.
_JUDGES, _CANDIDATES, _FINALISTS, _PICKS_A_DRAW = 6_000, 2_000, 300, 25
_WIDTH = 0.3  # A text stands for another by exp((cosine − 1) / width).


class Pile:
    """Near-copies count as one text."""

    def __init__(self, learner: Learner, texts: Sequence[str], seed: int = 0) -> None:
        self._learner, self._texts, forms, words = learner, list[str](), [], 0
        reader = learner.job.predictor.reader
        for text in random.Random(seed).sample(texts, min(len(texts), _MOST_TEXTS)):
            if words <= _MOST_WORDS and (own := reader.forms_within_limits(text)[0]):
                self._texts.append(text)
                forms.append(own)
                words += len(own)
        self._groups, self._embeddings = copy_groups(forms), learner.job.features.embeddings(forms)
        self._metric, self._generator = metric_for(learner.job.recipe), np.random.default_rng(seed)
        self._centre = normalize(self._embeddings @ self._metric).mean(0)
        self._points = self._placed(self._embeddings)

    @torch.no_grad()
    def picks(self, count: int, taken: Container[str], hunted: int | None = None) -> list[str]:
        """What is most worth labelling, by the learner's output layer as it now is."""
        is_taken = np.fromiter((text in taken for text in self._texts), bool, len(self._texts))
        free, job = np.setdiff1d(self._groups, self._groups[is_taken]), self._learner.job
        if not len(free):
            return []
        model, labels, embeddings = (
            job.predictor.model,
            job.predictor.labels,
            self._embeddings[free],
        )
        outputs = labels.outputs(model.classifier(embeddings.to(model.device)).cpu().numpy())
        if hunted is None:
            learnt = self._placed(job.features.embeddings(job.forms(job.final)))
            chosen = self._herded(self._points[free], doubts_of(labels, outputs), learnt, count)
        else:
            chosen = picks(embeddings.numpy(), outputs, labels, count, hunted)[0].tolist()
        return [self._texts[index] for index in free[chosen].tolist()]

    def _placed(self, embeddings: Tensor) -> Tensor:
        return normalize(normalize(embeddings @ self._metric) - self._centre)

    def _herded(self, points: Tensor, doubts: np.ndarray, learnt: Tensor, count: int) -> list[int]:
        """Uncertainty herding (Bae et al. 2025): each pick is the text that stands for the most
        doubtful texts which no labelled text or earlier pick stands for yet."""
        judges, weights = points[:_JUDGES], torch.from_numpy(doubts[:_JUDGES]).float()

        def likeness(some: Tensor) -> Tensor:
            return (some @ judges.T).sub_(1).div_(_WIDTH).exp_()

        covered, chosen = torch.zeros(len(judges)), list[int]()
        for part in learnt.split(_CANDIDATES) if len(learnt) else ():
            covered = torch.maximum(covered, likeness(part).amax(0))
        while len(chosen) < min(count, len(points)):
            left = np.setdiff1d(np.arange(len(points)), chosen)
            drawn = self._generator.choice(
                left,
                min(_CANDIDATES, len(left)),
                replace=False,
                p=doubts[left] / doubts[left].sum(),
            )
            found = likeness(points[drawn])
            best = ((found - covered).relu_() @ weights).argsort(descending=True)[:_FINALISTS]
            found, finalists = found[best], drawn[best.numpy()].tolist()
            is_free = torch.ones(len(finalists), dtype=torch.bool)
            for _ in range(min(_PICKS_A_DRAW, count - len(chosen), len(finalists))):
                place = ((found - covered).relu_() @ weights).where(is_free, -1).argmax()
                covered, is_free[place] = torch.maximum(covered, found[place]), False
                chosen.append(finalists[place])
        return chosen
