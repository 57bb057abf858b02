"""Training for one label a text, selected on macro-F1."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ...core.labels import Labels
from ..calibration import Calibration
from ..objective import Dispute, Objective, Validation, binomial_error, linear_svm
from .calibration import calibrate
from .loss import TaskLoss, class_weights
from .scores import score


class SingleLabelObjective(Objective):
    loss = TaskLoss

    def validate(self, logits: np.ndarray, truth: np.ndarray, labels: Labels) -> Validation:
        found = score(labels.outputs(logits), truth, labels)
        figures = {"accuracy": found.accuracy, "macro_f1": found.macro_f1, "brier": found.brier}
        return Validation(
            found.macro_f1, binomial_error(found.accuracy, len(truth)), -found.brier, figures
        )

    def calibrate(
        self, parts: Sequence[np.ndarray], truth: np.ndarray, usual: Sequence[float]
    ) -> Calibration:
        return calibrate(parts, truth, usual)

    def indicators(self, truth: np.ndarray, labels: int) -> sparse.csr_array:
        places = np.arange(len(truth)), truth
        return sparse.csr_array((np.ones(len(truth)), places), (len(truth), labels))

    def fit_linear(
        self,
        features: sparse.csr_array,
        truth: np.ndarray,
        weights: np.ndarray,
        labels: int,
        scheme: str,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A label with no texts gets no votes, and the others' mean bias."""
        weight, bias, present = (
            np.zeros((features.shape[1], labels)),
            np.zeros(labels),
            np.unique(truth),
        )
        if len(present) > 1:
            weights = weights * class_weights(truth, labels, scheme)[truth]
            model = linear_svm().fit(features, truth, weights)
            # Of two, scikit-learn fits only the second's side.
            sides = [-1, 1] if len(present) == 2 else 1
            weight[:, present], bias[:] = model.coef_.T * sides, np.mean(model.intercept_ * sides)
            bias[present] = model.intercept_ * sides
        return weight, bias

    def dispute(self, outputs: np.ndarray, truth: np.ndarray) -> Dispute:
        """The score is the best other label's share of its probability and the given one's."""
        count = outputs.shape[1]
        given = np.eye(count)[truth]
        own, other = (outputs * given).sum(1), (outputs * (1 - given)).max(1)
        contrasts = (np.eye(count)[outputs.argmax(1)] - given) * (count - 1) / count
        return Dispute(other / (own + other), contrasts)

    def teacher_fault(self, theirs: Labels | None) -> str | None:
        if theirs and not theirs.compete:
            return "does not choose one label of several. Use another teacher."
        return None

    def decide(self, logits: np.ndarray) -> np.ndarray:
        return logits.argmax(1)


OBJECTIVE = SingleLabelObjective()
