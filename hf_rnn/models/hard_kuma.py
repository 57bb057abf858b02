"""The stretched and rectified Kumaraswamy distribution (Tutek 2022, eqs. 4.5 to 4.8)."""

import math

import torch
from torch import Tensor

LEFT, RIGHT = -0.1, 1.1
_TINY = 1e-6


def sample(a: Tensor, b: Tensor) -> Tensor:
    """Eq. 4.7: invert the CDF, stretch to (−0.1, 1.1), and cut to [0, 1]."""
    # 1 − u is as uniform as u, so eq. 4.5 is (1 − u^(1/b))^(1/a).
    uniform = torch.rand_like(a).clamp(_TINY, 1 - _TINY)
    kuma = ((-torch.expm1(uniform.log() / b)).log() / a).exp()
    return (LEFT + (RIGHT - LEFT) * kuma).clamp(0, 1)


def log_probability_of_nonzero(a: Tensor, b: Tensor) -> Tensor:
    """log P(z ≠ 0) = b · log(1 − t^a), where t is the point that stretches to 0. Eq. 4.8 sums P."""
    return b * (-torch.expm1(a * math.log(-LEFT / (RIGHT - LEFT)))).log()
