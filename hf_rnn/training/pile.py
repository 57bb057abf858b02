"""Unlabelled texts in memory, from which a learner picks again and again."""

import random
from collections.abc import Container, Sequence

import numpy as np
import torch

from ..data.copies import copy_groups
from .learner import Learner
from .picking import picks

# Of a larger pile, a random sample is considered.
_MOST_TEXTS, _MOST_WORDS = 20_000, 1_500_000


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

    def picks(self, count: int, taken: Container[str], hunted: int | None = None) -> list[str]:
        """What is most worth labelling, by the learner's output layer as it now is."""
        is_taken = np.fromiter((text in taken for text in self._texts), bool, len(self._texts))
        free = np.setdiff1d(self._groups, self._groups[is_taken])
        if not len(free):
            return []
        predictor, embeddings = self._learner.job.predictor, self._embeddings[free]
        with torch.no_grad():
            logits = predictor.model.classifier(embeddings.to(predictor.model.device)).cpu().numpy()
        labels = predictor.labels
        has_rows = bool(self._learner.job.data.examples)
        chosen, _ = picks(
            embeddings.numpy(), labels.outputs(logits), labels, count, hunted, has_rows
        )
        return [self._texts[index] for index in free[chosen].tolist()]
