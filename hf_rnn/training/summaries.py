"""Reading a bounded sample of texts with the network as it stands."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..core.texts import Forms
from ..predictors.torch_models import TorchPredictor

_MOST_WORDS, _MOST_TEXTS = 300_000, 15_000
_UNLABELLED_WORDS, _UNLABELLED_TEXTS = 150_000, 5_000


def summaries_of(student: TorchPredictor, texts: Sequence[Forms]) -> Tensor:
    """On the CPU, and zero for a text with no words."""
    has_words = torch.tensor([len(text) > 0 for text in texts], dtype=torch.bool)
    return torch.from_numpy(student.summaries(texts)) * has_words.unsqueeze(1)


def sampled_rows(lengths: Sequence[int], truth: np.ndarray, share: float = 1.0) -> np.ndarray:
    """Rows within `share` of the budget, in ascending order. Each class has at least one."""
    order = np.random.default_rng(0).permutation(len(lengths))
    rows = order[np.take(lengths, order).cumsum() <= share * _MOST_WORDS][
        : int(share * _MOST_TEXTS)
    ]
    if truth.dtype.kind == "f":
        return np.union1d(rows, order[:1])
    firsts = truth[order].argmax(0) if truth.ndim == 2 else np.unique(truth[order], True)[1]
    return np.union1d(rows, order[firsts])


def sample_of(student: TorchPredictor, texts: Sequence[str]) -> list[Forms]:
    """The words of some of the unlabelled texts."""
    sample, words = list[Forms](), 0
    for index in np.random.default_rng(0).permutation(len(texts)).tolist():
        if len(sample) == _UNLABELLED_TEXTS or words > _UNLABELLED_WORDS:
            break
        if forms := student.reader.forms_within_limits(texts[index])[0]:
            sample.append(forms)
            words += len(forms)
    return sample
