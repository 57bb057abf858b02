"""`hf_rnn.load`: from a folder, a starter or a Hub id to the object that runs it."""

import json
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal, overload

from .classifier import Classifier
from .errors import InputError, first_line, listing
from .runtime.checkpoint import CONFIG_FILE, Checkpoint, NotServedError

if TYPE_CHECKING:
    from .senses.tagger import SenseTagger

STARTERS = Path(__file__).parent / "starters"
# No code and no pickle is ever fetched.
_DOWNLOADED = ["*.json", "*.txt", "*.safetensors", "*.model", "*.toml", "*.md", "training.png"]


@overload
def load(model: Literal["sentiment", "sentiment-iram"]) -> Classifier: ...
@overload
def load(model: Literal["senses"]) -> "SenseTagger": ...
@overload
def load(model: str | os.PathLike[str]) -> "Classifier | SenseTagger": ...
def load(model: str | os.PathLike[str]) -> "Classifier | SenseTagger":
    """Load a folder, a bundled starter or a Hub model, looked for in that order.

    It may be one of ours, or any Hugging Face sequence classifier with safetensors weights. No
    code that it carries is run.

    Returns:
        A `Classifier`, or a `SenseTagger` for a sense model that has no classifier on top.
    """
    folder = locate(str(model))
    try:
        return Classifier._on_runtime(Checkpoint.read(folder))
    except NotServedError:
        pass  # transformers either opens it, or finds out what is wrong with it.
    from .predictors.torch_loading import foreign_classifier, from_folder
    from .senses.tagger import SenseTagger

    if _is_foreign_classifier(folder / CONFIG_FILE):
        return Classifier(*foreign_classifier(folder, str(model)))
    network, tokenizer = from_folder(folder, str(model))
    return (Classifier if hasattr(network, "classifier") else SenseTagger)(network, tokenizer)


def locate_own(model: str, action: str) -> Path:
    """`locate`, for what can be done only with our own models."""
    if _is_foreign_classifier((folder := locate(model)) / CONFIG_FILE):
        raise InputError(
            f"{model} is not an hf_rnn model, so cannot be {action}. To make one that imitates "
            f"it, run: hf-rnn train DATA --teacher {model} --out DIR"
        )
    return folder


def _is_foreign_classifier(config_file: Path) -> bool:
    try:
        config = json.loads(config_file.read_bytes())
        names = [] if "format_version" in config else config["architectures"]
        return any(name.endswith("ForSequenceClassification") for name in names)
    except (OSError, ValueError, KeyError, TypeError):
        return False


def load_classifier(model: str | os.PathLike[str]) -> Classifier:
    if not isinstance(loaded := load(model), Classifier):
        raise InputError(
            f"{model} tags senses and has no labels. Use `hf-rnn senses`, or put a classifier on "
            f"it with `hf-rnn train DATA --from {model}`."
        )
    return loaded


def load_tagger(model: str | os.PathLike[str]) -> "SenseTagger":
    if isinstance(loaded := load(model), Classifier):
        raise InputError(f"{model} is a classifier. Name a sense model, such as senses.")
    return loaded


def locate(model: str) -> Path:
    """A model's folder, which for a Hub id is its copy in the cache."""
    path = Path(model).expanduser()
    starters = sorted(folder.name for folder in STARTERS.glob("*/"))
    if (path / CONFIG_FILE).is_file():
        return path
    if model in starters:
        return STARTERS / model
    if path.exists():
        raise InputError(
            f"{model} is not a model: it has no config.json. Name a folder that `train` wrote."
        )
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) and not path.parent.exists():
        return _downloaded(model)
    raise InputError(
        f"There is no model {model}. Name a folder, a Hub id or a starter ({listing(starters)})."
    )


def _downloaded(repo_id: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # A model that is no classifier may be huge, and its config is enough to refuse it.
        config = Path(hf_hub_download(repo_id, CONFIG_FILE))
        if "format_version" in json.loads(config.read_bytes()) or _is_foreign_classifier(config):
            snapshot_download(repo_id, allow_patterns=_DOWNLOADED, ignore_patterns="*/*")
        return config.parent
    except (OSError, ValueError) as error:
        raise InputError(f"Could not load {repo_id}: {first_line(error)}") from error
