"""Training for a number, in standard deviations from the mean, so that any scale works alike."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge
from torch import Tensor

from ...core.labels import Labels
from ..objective import Calibration, Dispute, Objective, Validation
from .task import errors_of

_UNITS = 2.0  # To a standard deviation. The penalties were chosen for logits, which spread as far.
_RIDGE = 3.0
_PRIOR_TEXTS = 20  # In calibration, the usual weights count as so many texts.


class SquaredError:
    def __init__(self, *_: object) -> None:
        """The recipe's settings for classes have no say here."""

    def __call__(self, logits: Tensor, wanted: Tensor) -> Tensor:
        return (logits[:, 0].float() - wanted.float()).square() / _UNITS**2


class RegressionObjective(Objective):
    loss = SquaredError

    def scaling(self, truth: np.ndarray) -> tuple[float, float]:
        return float(truth.mean()), (float(truth.std()) or 1) / _UNITS

    def validate(self, logits: np.ndarray, truth: np.ndarray, labels: Labels) -> Validation:
        """The error is the share of the variance that is left."""
        squares = np.square((logits[:, 0] - truth) / _UNITS)
        figures = {
            "unexplained": float(squares.mean()),
            "pearson": errors_of(logits[:, 0], truth).pearson or 0,
        }
        return Validation(-squares.mean(), squares.std() / len(truth) ** 0.5 / 2, 0, figures)

    def calibrate(
        self,
        parts: Sequence[np.ndarray],
        truth: np.ndarray,
        usual: Sequence[float],
        learnt: np.ndarray,
        scheme: str,
    ) -> Calibration:
        """Least squares, drawn towards equal shares and no bias, which suit parts that each predict
        the whole value."""
        columns = np.column_stack([*parts, np.ones(len(truth))]).astype(float)
        centre = np.append(np.full(len(parts), 1 / len(parts)), 0)
        spread = columns.T @ columns + _PRIOR_TEXTS * _UNITS**2 * np.eye(len(centre))
        found = centre + np.linalg.solve(spread, columns.T @ (truth - columns @ centre))
        return Calibration(found[:-1].clip(0.02).tolist(), found[-1:], None)

    def uncalibrated(self, usual: Sequence[float], labels: int) -> Calibration:
        return Calibration([1 / len(usual)] * len(usual), np.zeros(1), None)

    def indicators(self, truth: np.ndarray, labels: int) -> sparse.csr_array:
        return sparse.csr_array(np.column_stack([truth < 0, truth >= 0]), dtype=float)

    def fit_linear(
        self,
        features: sparse.csr_array,
        truth: np.ndarray,
        weights: np.ndarray,
        labels: int,
        scheme: str,
    ) -> tuple[np.ndarray, np.ndarray]:
        model = Ridge(_RIDGE).fit(features, truth, weights)
        return model.coef_[:, None], np.array([model.intercept_])

    def dispute(self, outputs: np.ndarray, truth: np.ndarray) -> Dispute:
        """A gap of one standard deviation scores a half, and only a larger one is disputed."""
        gaps = (outputs - truth[:, None]) / _UNITS
        return Dispute((gaps**2 / (1 + gaps**2))[:, 0], np.sign(gaps) * (np.abs(gaps) > 1))

    def teacher_fault(self, theirs: Labels | None) -> str:
        return "cannot teach a number. Leave out --teacher, or --regression."


OBJECTIVE = RegressionObjective()
