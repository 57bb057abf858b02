"""Replacing the model in a folder, so that the old one or the new one is always whole.

The new model first arrives in one rename, as a sub-folder that loading prefers. Its files are then
copied up, with config.json last, so no other program can load a mixture either.
"""

import re
import shutil
from pathlib import Path

from ..core.checksums import CHECKED_FILES, CONFIG_FILE
from .writing import replacing

_INCOMING, _DISCARDED = ".incoming", ".discarded"
_PACKAGE = Path(__file__).parent.parent
SEEN_FILE = "seen_texts.bin"
DATA_FILES = (
    *CHECKED_FILES,
    *("added_tokens.json", "special_tokens_map.json"),
    *("README.md", "recipe.toml", "training.json", "training.png", SEEN_FILE),
)


def current_model(folder: Path) -> Path:
    return folder / _INCOMING if (folder / _INCOMING).is_dir() else folder


def model_files(folder: Path) -> list[Path]:
    """The files in a folder that have the name of one that a model may have, its config first."""
    names = dict.fromkeys([CONFIG_FILE, *DATA_FILES, *_code_files()])
    return [folder / name for name in names if (folder / name).exists()]


def _code_files() -> set[str]:
    """The models' files, and those of the core that they import."""
    found, waiting = set[str](), list((_PACKAGE / "models").glob("[a-z]*.py"))
    while waiting:
        found.add((file := waiting.pop()).name)
        package = "" if file.parent.name == "core" else "hf_rnn.core"
        imported = re.findall(
            rf"^from {package}\.(\w+) import", file.read_text("utf-8"), re.MULTILINE
        )
        waiting += [
            _PACKAGE / "core" / f"{name}.py" for name in imported if f"{name}.py" not in found
        ]
    return found


def holds_own_model(folder: Path) -> bool:
    config = folder / CONFIG_FILE
    is_ours = config.is_file() and b'"format_version"' in config.read_bytes()
    return is_ours or (folder / "tokenization_word.py").exists()


def replace_model(folder: Path, draft: Path) -> None:
    """Put the model in `draft`, which is on the same disk, in place of any in `folder`."""
    draft.rename(folder / _INCOMING)
    finish_replacing(folder)


def finish_replacing(folder: Path) -> None:
    """Complete a replacement, if one was begun."""
    if (incoming := folder / _INCOMING).is_dir():
        for file in model_files(folder):
            file.unlink()
        for file in incoming.iterdir():
            if file.name != CONFIG_FILE:
                shutil.copyfile(file, folder / file.name)
        with replacing(folder / CONFIG_FILE) as config:
            shutil.copyfile(incoming / CONFIG_FILE, config)
        discard(incoming)


def discard(folder: Path) -> None:
    """Remove a folder, which keeps its name only while it is whole."""
    shutil.rmtree(folder.with_name(_DISCARDED), ignore_errors=True)
    shutil.rmtree(folder.rename(folder.with_name(_DISCARDED)))
