"""The binary cross-entropy of each label."""

import numpy as np
import torch
from torch import Tensor

from ..single_label.loss import POWERS


class TaskLoss:
    """It is summed over the labels, which keeps the scale that the penalties were chosen for.

    Args:
        scheme: How much more a rare label's own texts count.
        prior_adjustment: Unused, since each label has a threshold.
        smoothing: The share of a true label's target that is spread over all labels.
    """

    def __init__(
        self,
        truth: np.ndarray,
        labels: int,
        scheme: str = "none",
        prior_adjustment: float = 0.0,
        smoothing: float = 0.0,
    ) -> None:
        counts = np.maximum(truth.sum(0), 1)
        weights = counts ** -POWERS[scheme]
        self._weights = torch.tensor(weights * counts.sum() / (weights @ counts)).float()
        self._smoothing = smoothing

    def __call__(self, logits: Tensor, wanted: Tensor) -> Tensor:
        """`wanted` holds flags or probabilities, `(batch, labels)`."""
        wanted = wanted.float()
        losses = torch.nn.functional.binary_cross_entropy_with_logits(
            logits.float(),
            wanted.lerp(wanted.mean(1, keepdim=True), self._smoothing),
            pos_weight=self._weights.to(logits.device),
            reduction="none",
        )
        return losses.sum(1)
