"""The program: its commands, its messages, and its exit status."""

import importlib
import logging
import os
import sys
from collections import Counter
from types import ModuleType
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand
from wrapt import register_post_import_hook

from .. import __version__
from ..core.errors import InputError
from ..kernel.library import chosen
from ..progress import is_main_process
from ..reports.safe_text import printable
from ..senses import cli as senses
from . import labelling, predicting, publishing, scoring, training


class _Command(TyperCommand):
    """Given an option twice, a command would take the last and drop the first in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(args=list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise InputError(f"{option.opts[0]} is given {count} times, and takes one value.")
        return super().parse_args(ctx, args)


app = typer.Typer(
    help="Small text classifiers that show which words decided each prediction.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # The boxed help shows flags as if they took a value.
)
for command in (
    training.train,
    predicting.predict,
    predicting.explain,
    scoring.evaluate,
    scoring.audit,
    labelling.label,
    labelling.review,
    labelling.suggest,
    publishing.push,
    publishing.export,
    publishing.serve,
):
    app.command(cls=_Command)(command)
app.add_typer(senses.app, name="senses")


@app.callback(invoke_without_command=True)
def _program(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version and kernel.")
    ] = False,
) -> None:
    if version:
        print(f"hf-rnn {__version__}\nkernel: {chosen()}")
        raise typer.Exit


class _Messages(logging.Handler):
    """A file is read in chunks, each of which would give the same warning again."""

    _last_warning = ""

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.levelno < logging.WARNING:
            print(message, file=sys.stderr)
        elif message != self._last_warning:
            self._last_warning = message
            print(f"Warning: {message}", file=sys.stderr)


def _silence_transformers(_: ModuleType) -> None:
    messages = importlib.import_module("transformers.utils.logging")
    messages.set_verbosity_error()
    messages.disable_progress_bar()


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. A user's mistake ends with its message and status 2."""
    logger, handler = logging.getLogger("hf_rnn"), _Messages()
    # Under `accelerate launch`, only the main process prints messages.
    logger.setLevel(logging.INFO if is_main_process() else logging.ERROR)
    logger.addHandler(handler)
    register_post_import_hook(_silence_transformers, "transformers")
    if hasattr(sys.stdout, "reconfigure"):  # Redirected on Windows, it has only 256 characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app(arguments, prog_name="hf-rnn")
        finally:
            sys.stdout.flush()
    except InputError as error:
        _fail(error.message)
    except OSError as error:
        if error.errno is None:
            raise
        _drop_unwritable_output()
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(f"{error.strerror}{f': {error.filename}' if error.filename else ''}.")
    finally:
        logger.removeHandler(handler)


def _drop_unwritable_output() -> None:
    """Or Python would try again, as it exits, to write what is left."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> NoReturn:
    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(2)
