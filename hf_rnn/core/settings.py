"""The checkpoint format's constants, types for settings, and the check that holds to them."""

import dataclasses
import math
from typing import Annotated, Any, Literal, get_args, get_origin

FORMAT_VERSION = 4
REGULARIZED_RNN = "regularized-rnn"
# An n-gram's key is its word ids as the digits of one number in this base, so three fit 64 bits.
NGRAM_KEY_BASE = 2**21 - 1
# Familiarity has so many quantiles, and counts so many usual words in with a text's own.
FAMILIARITY_STEPS, USUAL_WORDS = 400, 2

# Each type carries its description for error messages, and the half-open range that it allows.
Positive = Annotated[int, "a whole number from 1 up", 1, math.inf]
Count = Annotated[int, "a whole number from 0 up", 0, math.inf]
Weight = Annotated[float, "a number from 0 up", 0, math.inf]
AboveZero = Annotated[float, "a number above 0", math.nextafter(0, 1), math.inf]
Share = Annotated[float, "a number from 0 to below 1", 0, 1]
Probability = Annotated[float, "a number from 0 to 1", 0, math.nextafter(1, 2)]

# The regularized RNN's choices.
Cell = Literal["rnn", "gru", "lstm"]
Attention = Literal["additive", "dot"]
Variant = Literal["base", "concat", "residual", "tying", "mlm", "lookup"]
Pooling = Literal["softmax", "gates"]


def check_settings(settings: Any, *, skip: frozenset[str] = frozenset()) -> None:
    """Raise `ValueError` for the first field whose value its annotation rules out."""
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if field.name not in skip and (wanted := _unmet(field.type, value)):
            raise ValueError(f"{field.name} must be {wanted}, not {value!r}.")


def _unmet(annotation: Any, value: object) -> str | None:
    if annotation is bool:
        return None if isinstance(value, bool) else "true or false"
    if annotation is str:
        return None if isinstance(value, str) else "a name"
    if get_origin(annotation) is Literal:
        choices = get_args(annotation)
        return None if value in choices else "one of " + ", ".join(choices)
    if get_origin(annotation) is Annotated:
        kind, wording, low, high = get_args(annotation)
        is_number = isinstance(value, (int, kind)) and not isinstance(value, bool)
        return None if is_number and low <= value < high else wording
    return None
