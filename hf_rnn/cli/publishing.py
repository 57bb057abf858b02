"""`hf-rnn push`, `hf-rnn export` and `hf-rnn serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import __version__
from ..classifier import Classifier
from ..hub import exporting
from ..predictors.locating import locate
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


def serve(
    model: options.Model,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. By default, on this machine alone.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="With 0, it takes a free one.")] = 8000,
    device: options.Device = None,
) -> None:
    """Answer requests over HTTP. If HF_RNN_API_KEY is set, each must bring that key."""
    from ..serving import server

    server.serve(Classifier.named(model, device), locate(model), __version__, host, port)
