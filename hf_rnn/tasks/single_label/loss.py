"""The cross-entropy, with allowances for rare classes."""

import numpy as np
import torch
from torch import Tensor

POWERS = {"none": 0.0, "sqrt": 0.5, "balanced": 1.0}


def class_weights(truth: np.ndarray, classes: int, scheme: str) -> np.ndarray:
    """One weight per class, with a mean of 1 over the examples."""
    weights = _counts(truth, classes) ** -POWERS[scheme]
    return weights / weights[truth].mean()


class TaskLoss:
    """
    Args:
        prior_adjustment: How much of each class's log count is added to the logits in training
            (Menon et al. 2021). That makes a rare class win by a wider margin, which helps even
            once every example is learnt.
    """

    def __init__(
        self,
        truth: np.ndarray,
        classes: int,
        scheme: str = "none",
        prior_adjustment: float = 0.0,
        smoothing: float = 0.0,
    ) -> None:
        self._smoothing = smoothing
        self._weights = torch.tensor(class_weights(truth, classes, scheme), dtype=torch.float32)
        self._offsets = prior_adjustment * torch.from_numpy(_counts(truth, classes)).log()

    def __call__(self, logits: Tensor, wanted: Tensor) -> Tensor:
        """`wanted` holds label indices, `(batch,)`, or probabilities, `(batch, labels)`."""
        weights, offsets = self._weights.to(logits.device), self._offsets.to(logits.device)
        return torch.nn.functional.cross_entropy(
            logits + offsets, wanted, weights, reduction="none", label_smoothing=self._smoothing
        )


def _counts(truth: np.ndarray, classes: int) -> np.ndarray:
    return np.maximum(np.bincount(truth, minlength=classes), 1)
