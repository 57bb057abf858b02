"""Training for one label a text, selected on macro-F1."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from torch import Tensor

from ...core.labels import Labels
from .. import SINGLE_LABEL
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

_SHIFT_SPREAD = 0.5  # A priori, of the share of the labels' log frequencies that is taken away.


def class_weights(truth: np.ndarray, classes: int, scheme: str) -> np.ndarray:
    """One weight per class, with a mean of 1 over the examples."""
    weights = _counts(truth, classes) ** -POWERS[scheme]
    return weights / (weights[truth] if truth.ndim == 1 else truth @ weights).mean()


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
    """Of label indices, or of probabilities."""
    return np.maximum(np.bincount(truth, minlength=classes) if truth.ndim == 1 else truth.sum(0), 1)


class SingleLabelObjective(Objective):
    loss = TaskLoss

    def validate(self, logits: np.ndarray, truth: np.ndarray, labels: Labels) -> Validation:
        found = SINGLE_LABEL.score(labels.outputs(logits), truth, labels)
        figures = {"accuracy": found.accuracy, "macro_f1": found.macro_f1, "brier": found.brier}
        return Validation(
            found.macro_f1, binomial_error(found.accuracy, len(truth)), -found.brier, figures
        )

    def calibrate(
        self,
        parts: Sequence[np.ndarray],
        truth: np.ndarray,
        usual: Sequence[float],
        learnt: np.ndarray,
        scheme: str,
    ) -> Calibration:
        """Temperature scaling (Guo et al. 2017), and a shift towards the rare labels.

        A model soon knows a rare label's few texts by heart, so class weights in its loss do little
        for new ones. Here they weigh held-out texts. The targets are softened by one example's
        worth, as in Platt scaling, or a set with no mistakes would drive the weights to infinity.
        """
        stacked, smoothing = np.stack(parts, -1), 2 / (len(truth) + 2)
        rarity = -np.log(_counts(learnt, count := stacked.shape[1]))
        wanted = np.eye(count)[truth] if truth.ndim == 1 else truth
        rarity, weights = rarity - rarity.mean(), wanted @ class_weights(learnt, count, scheme)
        centre = np.append(np.log(usual), 0)
        spreads = np.append([PRIOR_SPREAD] * len(parts), _SHIFT_SPREAD)

        def loss(values: np.ndarray) -> float:
            logs = log_softmax(stacked @ np.exp(values[:-1]) + values[-1] * rarity, axis=1)
            fit = (1 - smoothing) * (wanted * logs).sum(1) + smoothing * logs.mean(1)
            return np.square((values - centre) / spreads).sum() / 2 - fit @ weights / weights.mean()

        shift = (0.0, 3.0 * bool(POWERS[scheme]))
        found = minimize(loss, centre, bounds=[*[LOG_WEIGHT_BOUNDS] * len(parts), shift]).x
        return Calibration(np.exp(found[:-1]).tolist(), found[-1] * rarity, None)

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
