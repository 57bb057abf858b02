"""The explanation methods, and which models each one suits."""

from typing import Any

from ..errors import InputError, listing
from . import gradients, intrinsic, perturbation, propagation
from .case import Explainer

METHODS: dict[str, Explainer] = {
    "contribution": intrinsic.contribution,
    "attention": intrinsic.attention,
    "gradient": gradients.gradient_norm,
    "input_x_gradient": gradients.input_x_gradient,
    "integrated_gradients": gradients.integrated_gradients,
    "deeplift": propagation.deeplift,
    "lrp": propagation.lrp,
    "lime": perturbation.lime,
    "leave_one_out": perturbation.leave_one_out,
    "random": perturbation.random_scores,
}

# The audit finds rolled-back attention weak on IRAM, and leave-one-out is quadratic in length.
_DEFAULTS = {
    "regularized-rnn": "contribution",
    "iram": "integrated_gradients",
    "sense-autoencoder": "contribution",
}
_UNSUPPORTED = {
    "regularized-rnn": {},
    "sense-autoencoder": dict.fromkeys(
        ("deeplift", "lrp"), "its choice of senses passes no relevance on"
    ),
    "iram": {
        "contribution": "its output is not linear in the words' states",
        "deeplift": "there are no rules here for its highways, controller and maxout",
        "lrp": "there are no rules here for its highways, controller and maxout",
    },
}


def supported_methods(config: Any) -> list[str]:
    return [name for name in METHODS if name not in _UNSUPPORTED[config.model_type]]


def choose_method(config: Any, name: str | None) -> tuple[str, Explainer]:
    """The named method, or the model's default, if the model supports it."""
    name = name or _DEFAULTS[config.model_type]
    choices = listing(supported_methods(config))
    if name not in METHODS:
        raise InputError(f'There is no method "{name}". Choose from: {choices}.')
    if reason := _UNSUPPORTED[config.model_type].get(name):
        raise InputError(
            f"{name} cannot explain this {config.model_type} model: {reason}. Choose "
            f"from: {choices}."
        )
    return name, METHODS[name]
