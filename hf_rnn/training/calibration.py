"""Allowances for rare classes, and temperature scaling (Guo et al. 2017)."""

import math

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

_POWERS = {"none": 0.0, "sqrt": 0.5, "balanced": 1.0}


def class_weights(truth: np.ndarray, classes: int, scheme: str) -> Tensor:
    """One weight per class, with a mean of 1 over the examples."""
    weights = np.maximum(np.bincount(truth, minlength=classes), 1) ** -_POWERS[scheme]
    return torch.tensor(weights / weights[truth].mean(), dtype=torch.float32)


def log_priors(truth: np.ndarray, classes: int) -> Tensor:
    """The log of each class's count. Added to the logits in training (Menon et al. 2021), it
    makes a rare class win by a wider margin, which helps even once every example is learnt."""
    return torch.from_numpy(np.maximum(np.bincount(truth, minlength=classes), 1)).log()


def fit_temperature(logits: Tensor, truth: np.ndarray) -> float:
    """The T that makes `softmax(logits / T)` fit the truth best.

    The targets are softened by one example's worth, as in Platt scaling. Otherwise a small
    validation set with no mistakes would drive T to zero.
    """
    labels, smoothing = torch.from_numpy(truth), 2 / (len(truth) + 2)

    def loss(log_temperature: float) -> float:
        scaled = logits.double() / math.exp(log_temperature)
        return torch.nn.functional.cross_entropy(scaled, labels, label_smoothing=smoothing).item()

    return math.exp(minimize_scalar(loss, bounds=(math.log(0.2), math.log(5)), method="bounded").x)


@torch.no_grad()
def apply_temperature(output_layer: torch.nn.Linear, temperature: float) -> None:
    """Fold T into the weights, so that every way of running the model is calibrated."""
    output_layer.weight.div_(temperature)
    output_layer.bias.div_(temperature)
