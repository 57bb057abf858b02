"""Explanations that are read off the model's own forward pass."""

from ..runtime.results import Attribution
from .interface import ExplainerInput


def contribution(given: ExplainerInput) -> Attribution:
    assert given.inspection.contributions is not None
    return given.inspection.contributions


def attention(given: ExplainerInput) -> Attribution:
    assert given.inspection.attention is not None
    return Attribution(given.inspection.attention)
