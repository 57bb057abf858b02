"""Printing a command's results."""

import dataclasses
import json
import sys
from collections.abc import Callable
from typing import Any

from rich.console import Console, RenderableType


def report(result: Any, view: Callable[[Any], RenderableType], as_json: bool) -> None:
    """Print a result's fields as one line of JSON, or the result as `view` draws it."""
    if as_json:
        print(json.dumps(result, default=_fields))
    elif isinstance(drawn := view(result), str):
        print(drawn)
    else:
        # A pipe has no width, and Rich's guess of 80 columns would fold tables.
        Console(width=None if sys.stdout.isatty() else 120).print(drawn)


def _fields(result: Any) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
