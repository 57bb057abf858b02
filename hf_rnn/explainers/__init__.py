"""The explanation methods, each offered to the predictors that can do what it needs."""

import importlib
from dataclasses import dataclass

from ..core.errors import InputError, listing
from ..core.explaining import Explainer
from ..core.predictor import Ability, Predictor


@dataclass(frozen=True)
class Method:
    """The function is named and not imported, since most of them bring in torch.

    Attributes:
        passes: Through the model for one text, with a backward pass as two; None for one a word.
    """

    module: str
    function: str
    needs: Ability
    passes: int | None = 1

    def cost(self, words: int) -> int:
        """The words that the model reads to explain a text of this many."""
        return words * (self.passes or words)

    @property
    def explainer(self) -> Explainer:
        return getattr(importlib.import_module(f".{self.module}", __package__), self.function)


METHODS = {
    "shapley": Method(".core.explaining", "shapley", Ability.CONTRIBUTIONS, 16),
    "contribution": Method(".core.explaining", "contribution", Ability.CONTRIBUTIONS),
    "attention": Method(".core.explaining", "attention", Ability.ATTENTION),
    "gradient": Method("gradients", "gradient_norm", Ability.GRADIENTS, 3),
    "input_x_gradient": Method("gradients", "input_x_gradient", Ability.GRADIENTS, 3),
    "integrated_gradients": Method("gradients", "integrated_gradients", Ability.GRADIENTS, 150),
    "deeplift": Method("propagation", "deeplift", Ability.RELEVANCE_PROPAGATION, 20),
    "lrp": Method("propagation", "lrp", Ability.RELEVANCE_PROPAGATION, 20),
    "lime": Method("sampling", "lime", Ability.OUTPUTS, 500),
    "leave_one_out": Method("deletion", "leave_one_out", Ability.OUTPUTS, None),
    "random": Method("sampling", "random_scores", Ability.OUTPUTS),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f'There is no method "{name}". Choose from: {listing(METHODS)}.')
    return METHODS[name]


def supported_methods(predictor: Predictor) -> list[str]:
    return [name for name, method in METHODS.items() if method.needs not in predictor.lacks]


def choose_method(predictor: Predictor, name: str | None) -> str:
    """The named method if the predictor supports it, or without a name, its default."""
    if not name:
        return next(filter(supported_methods(predictor).__contains__, predictor.preferred_methods))
    if reason := predictor.lacks.get(method_named(name).needs):
        raise InputError(
            f"{name} cannot explain this {predictor.name} model: {reason}. Choose "
            f"from: {listing(supported_methods(predictor))}."
        )
    return name
