"""Training for several labels a text, selected on micro-F1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from ...core.labels import Labels
from ..calibration import Calibration
from ..objective import Dispute, Objective, Validation, binomial_error, linear_svm
from .calibration import best_threshold, calibrate
from .loss import TaskLoss
from .scores import score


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
        found = score(probabilities, truth, replace(labels, thresholds=thresholds))
        figures = {"micro_f1": found.micro_f1, "macro_f1": found.macro_f1, "brier": found.brier}
        return Validation(
            found.micro_f1, binomial_error(found.micro_f1, len(truth)), -found.brier, figures
        )

    def calibrate(
        self, parts: Sequence[np.ndarray], truth: np.ndarray, usual: Sequence[float]
    ) -> Calibration:
        return calibrate(parts, truth, usual)

    def uncalibrated(self, parts: int, labels: int) -> Calibration:
        return Calibration([1.0] * parts, np.zeros(labels), 0.5)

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
