"""A task's part in training. Only training imports it, and each task's own `objective.py`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC
from torch import Tensor

from ..core.labels import Labels

if TYPE_CHECKING:
    from ..training.recipes import ClassifierTraining

# From logits and what is wanted of them to each text's loss.
Loss = Callable[[Tensor, Tensor], Tensor]
LOG_WEIGHT_BOUNDS = (math.log(0.02), math.log(10))
# The standard deviation of a weight's logarithm about its usual value, before any data is seen.
PRIOR_SPREAD = 0.7
# The power of a label's frequency by which each scheme of `class_weights` divides.
POWERS = {"none": 0.0, "sqrt": 0.5, "balanced": 1.0}


class Calibration(NamedTuple):
    """The calibrated logits are the weighted sum of some parts, plus `bias`, `(labels,)`.

    Attributes:
        threshold: The probability from which a label applies, if one was fitted.
    """

    weights: list[float]
    bias: np.ndarray
    threshold: float | None


class Validation(NamedTuple):
    """A `score` to maximise, its standard error, what breaks ties, and the figures to log."""

    score: float
    standard_error: float
    tie_breaker: float
    figures: dict[str, float]


class Dispute(NamedTuple):
    """How a model's outputs differ from some texts' truth.

    Attributes:
        scores: Higher where the truth is likelier to be wrong, `(texts,)`.
        contrasts: The weight of each label's margin in the case for a change, `(texts, labels)`;
            zeros where there is none to make.
    """

    scores: np.ndarray
    contrasts: np.ndarray


class Objective(ABC):
    """All truths here are in the units of `scaling`.

    Attributes:
        loss: From the training truth, the number of labels, and the recipe's `class_weights`,
            `prior_adjustment` and `label_smoothing`.
    """

    loss: Callable[..., Loss]

    def recipe_loss(self, truth: np.ndarray, labels: int, settings: "ClassifierTraining") -> Loss:
        own = settings.class_weights, settings.prior_adjustment, settings.label_smoothing
        return self.loss(truth, labels, *own)

    def scaling(self, truth: np.ndarray) -> tuple[float, float] | None:
        """A centre and a unit to train in. The saved model gives the truth's own units again."""
        return None

    def initial_bias(self, truth: np.ndarray) -> Tensor | None:
        return None

    @abstractmethod
    def validate(self, logits: np.ndarray, truth: np.ndarray, labels: Labels) -> Validation: ...

    @abstractmethod
    def calibrate(
        self,
        parts: Sequence[np.ndarray],
        truth: np.ndarray,
        usual: Sequence[float],
        learnt: np.ndarray,
        scheme: str,
    ) -> Calibration:
        """Weights for the network's logits and the votes', which stay near the `usual` ones.

        Args:
            truth: That of the held-out texts, or their probabilities if the data gives those.
            learnt: The same of the training texts.
            scheme: The recipe's `class_weights`.
        """

    def uncalibrated(self, usual: Sequence[float], labels: int) -> Calibration:
        return Calibration(list(usual), np.zeros(labels), None)

    @abstractmethod
    def indicators(self, truth: np.ndarray, labels: int) -> sparse.csr_array:
        """The classes by which an n-gram is judged to be informative, `(texts, classes)`."""

    @abstractmethod
    def fit_linear(
        self,
        features: sparse.csr_array,
        truth: np.ndarray,
        weights: np.ndarray,
        labels: int,
        scheme: str,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The votes' weights, `(features, labels)`, and their bias."""

    @abstractmethod
    def dispute(self, outputs: np.ndarray, truth: np.ndarray) -> Dispute: ...

    def teacher_fault(self, theirs: Labels | None) -> str | None:
        """Why a model with these outputs, or with none a plain encoder, cannot be the teacher."""
        return None

    def decide(self, logits: np.ndarray) -> np.ndarray:
        """The truth that a teacher's logits claim."""
        raise NotImplementedError


def linear_svm() -> LinearSVC:
    return LinearSVC(C=0.5, dual=True, tol=1e-2, max_iter=100, random_state=0)


def binomial_error(share: float, texts: int) -> float:
    return (share * (1 - share) / texts) ** 0.5
