"""`hf-rnn push` and `hf-rnn export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..hub import exporting, pushing
from . import options


def push(
    model: options.Model,
    repo_id: Annotated[
        str, Argument(metavar="REPO_ID", help="USER/NAME on the Hub. It is created if need be.")
    ],
    private: Annotated[bool, Option("--private", help="Keep the repository private.")] = False,
) -> None:
    """Upload a model, its code and its card to the Hugging Face Hub."""
    print(pushing.push(model, repo_id, private=private))


def export(
    model: options.Model,
    out: Annotated[
        Path, Option(metavar="DIR", help="A new folder for model.onnx and the tokenizer.")
    ],
) -> None:
    """Write a classifier as ONNX."""
    exporting.export(model, out=out)
