"""What calibration gives, and the prior that holds it where there are few texts."""

import math
from typing import NamedTuple

import numpy as np

LOG_WEIGHT_BOUNDS = (math.log(0.02), math.log(10))
# The standard deviation of a weight's logarithm about its usual value, before any data is seen.
PRIOR_SPREAD = 0.7


class Calibration(NamedTuple):
    """The calibrated logits are the weighted sum of some parts, plus `bias`, `(labels,)`.

    Attributes:
        threshold: The probability from which a label applies, if labels stand alone.
    """

    weights: list[float]
    bias: np.ndarray
    threshold: float | None
