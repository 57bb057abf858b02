"""`hf_rnn.export`: a classifier in a form that runs without torch."""

import importlib
import os
import shutil
import tempfile
from pathlib import Path

from ..core.errors import InputError, first_line, listing
from ..predictors.locating import locate_own
from .credits import write_notice

# Each format's module, which has `write(model, folder)` and is imported only when it is used.
FORMATS = {"onnx": ".onnx_export", "numpy": ".numpy_export"}


def export(
    model: str | os.PathLike[str], *, out: str | os.PathLike[str], format: str = "onnx"
) -> None:
    """Write a classifier to a new folder.

    Args:
        format: `onnx` writes `model.onnx`, the config and the tokenizer. `numpy` writes a Python
            package whose `load()` gives a classifier with `predict` and `explain`.
    """
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". Choose from: {listing(FORMATS)}.')
    locate_own(str(model), "exported")
    folder = Path(out).expanduser()
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{out} already exists. Name a new folder with --out.")
    try:
        # A refusal or a failure must not leave half an export behind.
        with tempfile.TemporaryDirectory() as scratch:
            draft = Path(scratch, folder.resolve().name)
            draft.mkdir()
            importlib.import_module(FORMATS[format], __package__).write(str(model), draft)
            write_notice(draft)
            shutil.copytree(draft, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    except OSError as error:
        raise InputError(f"Could not write to {out}: {first_line(error)}") from error
