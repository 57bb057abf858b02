"""`hf-rnn push` and `hf-rnn export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..hub import exporting
from . import options


def push(
    model: options.Model,
    repo_id: Annotated[
        str, Argument(metavar="REPO_ID", help="USER/NAME on the Hub. It is created if need be.")
    ],
    private: Annotated[
        bool, Option("--private", help="Refuse a repository that is public.")
    ] = False,
    public: Annotated[
        bool, Option("--public", help="Make a new repository public. By default it is private.")
    ] = False,
) -> None:
    """Upload a model, its code and its card to the Hugging Face Hub."""
    from ..hub import pushing

    print(pushing.push(model, repo_id, private=private or None, public=public))


def export(
    model: options.Model,
    out: Annotated[Path, Option(metavar="DIR", help="A new folder to write to.")],
    format: Annotated[
        str,
        Option(
            metavar="onnx|numpy",
            help="An ONNX graph, or a Python package that needs only NumPy and safetensors.",
        ),
    ] = "onnx",
) -> None:
    """Write a classifier in a form that runs without torch."""
    exporting.export(model, out=out, format=format)
