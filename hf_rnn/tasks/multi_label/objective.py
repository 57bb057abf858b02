"""Training for several labels a text, selected on micro-F1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from ...core.labels import Labels
from .. import MULTI_LABEL
from ..objective import (
    LOG_WEIGHT_BOUNDS,
    POWERS,
    PRIOR_SPREAD,
    Calibration,
    Dispute,
    Objective,
    Validation,
    binomial_error,
    linear_svm,
)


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


# The standard deviations of the bias that all labels share, and of each label's own, a priori.
_SHARED_SPREAD, _OWN_SPREAD = 3.0, 0.3
_THRESHOLDS = np.arange(5, 96) / 100
_THRESHOLD_BLUR = 0.04


def best_threshold(probabilities: np.ndarray, truth: np.ndarray) -> float:
    """The threshold with the best micro-F1, on a curve that is smoothed against noise.

    One threshold serves all labels: that is best for calibrated probabilities (Lipton et al.
    2014), and a rare label has too few texts to fit its own.
    """
    given, right = (
        len(values) - np.sort(values).searchsorted(_THRESHOLDS)
        for values in (probabilities.ravel(), probabilities[truth])
    )
    f1 = 2 * right / np.maximum(given + truth.sum(), 1)
    kernel = np.exp(-(((_THRESHOLDS[:, None] - _THRESHOLDS) / _THRESHOLD_BLUR) ** 2) / 2)
    smoothed = kernel @ f1 / kernel.sum(1)
    best = _THRESHOLDS[smoothed >= smoothed.max() - 1e-4]
    return float(best[np.abs(best - 0.5).argmin()])


class MultiLabelObjective(Objective):
    loss = TaskLoss

    def initial_bias(self, truth: np.ndarray) -> Tensor:
        """Each label's log-odds. From zero, training would spend its start on learning them."""
        counts = truth.sum(0)
        return torch.tensor(np.log((counts + 1) / (len(truth) - counts + 1))).float()

    def validate(self, logits: np.ndarray, truth: np.ndarray, labels: Labels) -> Validation:
        probabilities = labels.outputs(logits)
        # F1 depends on the threshold, which is not fitted yet.
        thresholds = [best_threshold(probabilities, truth)] * len(labels.names)
        found = MULTI_LABEL.score(probabilities, truth, replace(labels, thresholds=thresholds))
        figures = {"micro_f1": found.micro_f1, "macro_f1": found.macro_f1, "brier": found.brier}
        return Validation(
            found.micro_f1, binomial_error(found.micro_f1, len(truth)), -found.brier, figures
        )

    def calibrate(
        self,
        parts: Sequence[np.ndarray],
        truth: np.ndarray,
        usual: Sequence[float],
        learnt: np.ndarray,
        scheme: str,
    ) -> Calibration:
        """Platt scaling, and the threshold with the best F1."""
        stacked, count, labels = np.stack(parts, -1).astype(float), len(parts), truth.shape[1]
        # Softened by one example's worth, or a set with no mistakes would drive the weights up.
        positives, negatives = truth.sum(), truth.size - truth.sum()
        targets = truth * (positives + 1) / (positives + 2) + (1 - truth) / (negatives + 2)
        centre = np.concatenate([np.log(usual), np.zeros(1 + labels)])
        spreads = np.array([PRIOR_SPREAD] * count + [_SHARED_SPREAD] + [_OWN_SPREAD] * labels)

        def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
            weights, distances = np.exp(values[:count]), (values - centre) / spreads
            logits = stacked @ weights + values[count] + values[count + 1 :]
            errors = expit(logits) - targets
            slopes = [np.tensordot(errors, stacked, 2) * weights, [errors.sum()], errors.sum(0)]
            loss = (np.logaddexp(0, logits) - targets * logits).sum() + distances @ distances / 2
            return loss, np.concatenate(slopes) + distances / spreads

        bounds = [LOG_WEIGHT_BOUNDS] * count + [(-np.inf, np.inf)] * (1 + labels)
        found = minimize(loss_and_gradient, centre, jac=True, bounds=bounds).x
        weights, bias = np.exp(found[:count]), found[count] + found[count + 1 :]
        threshold = best_threshold(expit(stacked @ weights + bias), truth >= 0.5)
        return Calibration(weights.tolist(), bias, threshold)

    def indicators(self, truth: np.ndarray, labels: int) -> sparse.csr_array:
        return sparse.csr_array(truth, dtype=float)

    def fit_linear(
        self,
        features: sparse.csr_array,
        truth: np.ndarray,
        weights: np.ndarray,
        labels: int,
        scheme: str,
    ) -> tuple[np.ndarray, np.ndarray]:
        """One linear SVM per label, but for a label that every text has."""
        weight, bias = np.zeros((features.shape[1], labels)), np.zeros(labels)
        for label in np.flatnonzero(truth.any(0) & ~truth.all(0)):
            model = linear_svm().fit(features, truth[:, label], weights)
            weight[:, label], bias[label] = model.coef_[0], model.intercept_[0]
        return weight, bias

    def dispute(self, outputs: np.ndarray, truth: np.ndarray) -> Dispute:
        """The score is the probability that the most doubtful of a text's flags is wrong."""
        return Dispute(np.abs(outputs - truth).max(1), (outputs >= 0.5) - truth.astype(float))

    def teacher_fault(self, theirs: Labels | None) -> str | None:
        if theirs and not theirs.several_may_apply:
            return "is not a multi-label classifier. Name one that is, or a plain encoder."
        return None

    def decide(self, logits: np.ndarray) -> np.ndarray:
        return logits >= 0


OBJECTIVE = MultiLabelObjective()
