"""From the name of a folder, a starter or a Hub model to a folder whose files are checked."""

import json
import os
import re
from pathlib import Path

from ..core.checksums import CONFIG_FILE, check_seal
from ..core.errors import InputError, first_line, listing
from ..files.model_folders import current_model

STARTERS = Path(__file__).parent.parent / "starters"
# No code and no pickle is ever fetched.
_DOWNLOADED = [
    "*.json",
    "*.txt",
    "*.safetensors",
    "*.model",
    "*.codes",
    "*.toml",
    "*.md",
    "training.png",
]


def locate(model: str) -> Path:
    """A model's folder, which for a Hub id is its copy in the cache, once its files are checked."""
    folder = _folder_of(model)
    try:
        check_seal(folder)
    except ValueError as error:
        raise InputError(f"Could not load {model}. {error}") from error
    return folder


def _folder_of(model: str) -> Path:
    path = current_model(Path(model).expanduser())
    starters = sorted(folder.name for folder in STARTERS.glob("*/"))
    if (path / CONFIG_FILE).is_file():
        return path
    if model in starters:
        return STARTERS / model
    if path.exists():
        raise InputError(
            f"{model} is not a model: it has no config.json. Name a folder that `train` wrote."
        )
    hub_id = re.fullmatch(r"((\w[\w.-]*)/\w[\w.-]*)(?:@(\S+))?", model)
    if hub_id and not os.path.exists(hub_id[2]):
        return _downloaded(hub_id[1], hub_id[3])
    raise InputError(
        f"There is no model {model}. Name a folder, a Hub id or a starter ({listing(starters)})."
    )


def _downloaded(repo_id: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import GatedRepoError

    try:
        # A model that is no classifier may be huge, and its config is enough to refuse it.
        config = Path(hf_hub_download(repo_id, CONFIG_FILE, revision=revision))
        if "format_version" in json.loads(config.read_bytes()) or is_foreign_classifier(config):
            try:
                snapshot_download(
                    repo_id, revision=revision, allow_patterns=_DOWNLOADED, ignore_patterns="*/*"
                )
            except OSError:  # Offline, a cache that transformers filled lacks what it did not need.
                if not any(config.parent.glob("*.safetensors")):
                    raise
        return config.parent
    except GatedRepoError as error:
        raise InputError(
            f"{repo_id} is gated. Ask for access on its page on the Hub, and log in with "
            "`hf auth login`."
        ) from error
    except Exception as error:  # The client's network errors have no base class of their own.
        raise InputError(f"Could not load {repo_id}: {first_line(error)}") from error


def locate_own(model: str, action: str) -> Path:
    """`locate`, for what can be done only with our own models."""
    if is_foreign_classifier((folder := locate(model)) / CONFIG_FILE):
        raise InputError(
            f"{model} is not an hf_rnn model, so cannot be {action}. To make one that imitates "
            f"it, run: hf-rnn train DATA --teacher {model} --out DIR"
        )
    return folder


def is_foreign_classifier(config_file: Path) -> bool:
    try:
        config = json.loads(config_file.read_bytes())
        names = [] if "format_version" in config else config["architectures"]
        return any(name.endswith("ForSequenceClassification") for name in names)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False
