"""What programs may rely on. A line of interface.txt may gain an optional part, and lose none."""

import dataclasses
import inspect
import typing
from pathlib import Path

import typer.main
from transformers import PreTrainedConfig

import hf_rnn
from hf_rnn.cli.app import app
from hf_rnn.senses import results as senses
from tests.support import ROOT


def signature(name, function):
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(bare)}"


def results_in(kind):
    """The dataclasses that a type holds, at any depth."""
    if dataclasses.is_dataclass(kind):
        yield kind
    parts = typing.get_type_hints(kind).values() if dataclasses.is_dataclass(kind) else ()
    for part in (*parts, *typing.get_args(kind)):
        yield from results_in(part)


def python_names():
    stock = {field.name for field in dataclasses.fields(PreTrainedConfig)}
    for name in hf_rnn.__all__:
        offered = getattr(hf_rnn, name)
        if name.endswith("Config"):
            own = [field for field in dataclasses.fields(offered) if field.name not in stock]
            yield f"{name}({', '.join(f'{field.name}={field.default!r}' for field in own)})"
        elif hasattr(offered, "forward"):
            yield signature(f"{name}.forward", offered.forward)
        elif not dataclasses.is_dataclass(offered):
            yield signature(name, offered)
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for kind in (hf_rnn.Classifier, hf_rnn.SenseTagger):
        for name, method in inspect.getmembers(kind, inspect.isfunction):
            if not name.startswith("_") and f"{name}(" in reference:
                yield signature(f"{kind.__name__}.{name}", method)


def result_keys():
    roots = [getattr(hf_rnn, name) for name in hf_rnn.__all__ if not name.endswith("Config")]
    roots += [kind for _, kind in inspect.getmembers(senses, inspect.isclass)]
    for kind in {kind for root in roots for kind in results_in(root)}:
        keys = (field.name for field in dataclasses.fields(kind) if not field.name.startswith("_"))
        yield f"{kind.__name__}: {' '.join(keys)}"


def commands(name, command):
    for word, below in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", below)
    if command.params:
        yield " ".join([name, *(option for each in command.params for option in each.opts)])


def interface():
    program = commands("hf-rnn", typer.main.get_command(app))
    return [line for part in (python_names(), result_keys(), program) for line in sorted(part)]


def test_names_signatures_keys_and_flags_are_as_pinned():
    assert interface() == (Path(__file__).parent / "interface.txt").read_text("utf-8").splitlines()
