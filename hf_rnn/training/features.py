"""The pooled embeddings of texts under a network that does not change, each computed once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..core.texts import Forms
from ..core.word_reader import WordReader
from ..models.torch_predictor import TorchPredictor
from ..predictors.runtime import compiled

_MOST_WORDS, _MOST_TEXTS = 300_000, 15_000
_UNLABELLED_WORDS, _UNLABELLED_TEXTS = 150_000, 5_000


class Features:
    """It runs on the kernel where it can. Make a new one once the network has changed."""

    def __init__(self, predictor: TorchPredictor) -> None:
        self._network, self._width = compiled(predictor), predictor.model.classifier.in_features
        self._known: dict[tuple[str, ...], np.ndarray] = {(): np.zeros(self._width, np.float32)}

    def embeddings(self, texts: Sequence[Forms]) -> Tensor:
        """`(texts, width)`, on the CPU, and zero for a text with no words."""
        keys = list(map(tuple, texts))
        if new := [key for key in dict.fromkeys(keys) if key not in self._known]:
            self._known.update(zip(new, self._network.summaries(new), strict=True))
        rows = np.array([self._known[key] for key in keys], np.float32)
        return torch.from_numpy(rows.reshape(-1, self._width))

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        return self._network.logits(texts)


def sampled_rows(
    rows: np.ndarray, lengths: Sequence[int], truth: np.ndarray, share: float = 1.0
) -> np.ndarray:
    """As many of the rows as `share` of a budget allows. Each class keeps at least one."""
    order = np.random.default_rng(0).permutation(rows)
    kept = order[np.take(lengths, order).cumsum() <= share * _MOST_WORDS][
        : int(share * _MOST_TEXTS)
    ]
    if len(kept) == len(rows) or truth.dtype.kind == "f":
        return np.union1d(kept, order[:1])
    firsts = truth[order].argmax(0) if truth.ndim == 2 else np.unique(truth[order], True)[1]
    return np.union1d(kept, order[firsts])


def sample_of(reader: WordReader, texts: Sequence[str]) -> list[Forms]:
    """The words of some of the unlabelled texts."""
    sample, words = list[Forms](), 0
    for index in np.random.default_rng(0).permutation(len(texts)).tolist():
        if len(sample) == _UNLABELLED_TEXTS or words > _UNLABELLED_WORDS:
            break
        if forms := reader.forms_within_limits(texts[index])[0]:
            sample.append(forms)
            words += len(forms)
    return sample
