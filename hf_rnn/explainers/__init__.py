"""The explanation methods, each offered to the predictors that can do what it needs."""

import importlib
from dataclasses import dataclass

from ..errors import InputError, listing
from ..predictors.protocol import Ability, Predictor
from .interface import Explainer


@dataclass(frozen=True)
class Method:
    """The function is named and not imported, since most of them bring in torch."""

    module: str
    function: str
    needs: Ability

    @property
    def explainer(self) -> Explainer:
        return getattr(importlib.import_module(f".{self.module}", __package__), self.function)


METHODS = {
    "contribution": Method("intrinsic", "contribution", Ability.CONTRIBUTIONS),
    "attention": Method("intrinsic", "attention", Ability.ATTENTION),
    "gradient": Method("gradients", "gradient_norm", Ability.GRADIENTS),
    "input_x_gradient": Method("gradients", "input_x_gradient", Ability.GRADIENTS),
    "integrated_gradients": Method("gradients", "integrated_gradients", Ability.GRADIENTS),
    "deeplift": Method("propagation", "deeplift", Ability.RELEVANCE_PROPAGATION),
    "lrp": Method("propagation", "lrp", Ability.RELEVANCE_PROPAGATION),
    "lime": Method("sampling", "lime", Ability.OUTPUTS),
    "leave_one_out": Method("deletion", "leave_one_out", Ability.OUTPUTS),
    "random": Method("sampling", "random_scores", Ability.OUTPUTS),
}

# The default is the first of these that a predictor supports. The audit finds attention weak where
# there is no exact split, and leave-one-out is quadratic in length.
_PREFERRED = ("contribution", "integrated_gradients", "leave_one_out")


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f'There is no method "{name}". Choose from: {listing(METHODS)}.')
    return METHODS[name]


def supported_methods(predictor: Predictor) -> list[str]:
    return [name for name, method in METHODS.items() if method.needs not in predictor.lacks]


def choose_method(predictor: Predictor, name: str | None) -> str:
    """The named method if the predictor supports it, or without a name, its default."""
    if not name:
        return next(each for each in _PREFERRED if METHODS[each].needs not in predictor.lacks)
    if reason := predictor.lacks.get(method_named(name).needs):
        raise InputError(
            f"{name} cannot explain this {predictor.name} model: {reason}. Choose "
            f"from: {listing(supported_methods(predictor))}."
        )
    return name
