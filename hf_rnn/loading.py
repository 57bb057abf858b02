"""`hf_rnn.load`: from a folder, a starter or a Hub id to the object that runs it."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, overload

from .classifier import Classifier
from .core.checkpoint import Checkpoint, NotServedError
from .core.checksums import CONFIG_FILE, check_seal
from .core.errors import InputError, first_line, listing
from .core.word_reader import WordReader
from .data.copies import seen_texts
from .files.model_folders import current_model
from .predictors.runtime import RuntimePredictor

if TYPE_CHECKING:
    from .predictors.torch_models import TorchPredictor
    from .senses.tagger import SenseTagger

Name = str | os.PathLike[str]

STARTERS = Path(__file__).parent / "starters"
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


@overload
def load(
    model: Literal["sentiment", "sentiment-iram"], *, device: str | None = None
) -> Classifier: ...
@overload
def load(model: Literal["senses"], *, device: str | None = None) -> "SenseTagger": ...
@overload
def load(model: Name, *, device: str | None = None) -> "Classifier | SenseTagger": ...
def load(model: Name, *, device: str | None = None) -> "Classifier | SenseTagger":
    """Load a folder, a bundled starter or a Hub model, looked for in that order.

    It may be one of ours, or any Hugging Face sequence classifier with safetensors weights. No
    code that it carries is run. A Hub id may end in `@REVISION`: a branch, a tag or a commit.

    Args:
        device: Where to run it, such as `cuda` or `mps`. By default the CPU.

    Returns:
        A `Classifier`, or a `SenseTagger` for a sense model that has no classifier on top.
    """
    loaded = _open(folder := locate(str(model)), str(model), device)
    if isinstance(loaded, Classifier):
        loaded.seen_texts = seen_texts(folder)
    return loaded


def _open(folder: Path, model: str, device: str | None) -> "Classifier | SenseTagger":
    if device in (None, "cpu"):
        # If NumPy cannot run it, transformers either opens it or finds out what is wrong with it.
        with suppress(NotServedError):
            classifier = Classifier.from_predictor(
                runtime := RuntimePredictor(Checkpoint.read(folder))
            )
            _check_splitter(runtime.reader, model)
            return classifier
    from .predictors.torch_loading import checked_device, foreign_classifier, from_folder
    from .senses.tagger import SenseTagger

    place = checked_device(device or "cpu")
    if _is_foreign_classifier(folder / CONFIG_FILE):
        network, tokenizer = foreign_classifier(folder, model)
        return Classifier(network.to(place), tokenizer)
    network, tokenizer = from_folder(folder, model)
    _check_splitter(tokenizer.reader, model)
    kind = Classifier if hasattr(network, "classifier") else SenseTagger
    return kind(network.to(place), tokenizer)


def _check_splitter(reader: WordReader, model: str) -> None:
    try:
        reader.spans("1")
    except ImportError as error:
        raise InputError(
            f'{model} reads "{reader.language}", which needs a word splitter: {first_line(error)}'
        ) from error


def locate_own(model: str, action: str) -> Path:
    """`locate`, for what can be done only with our own models."""
    if _is_foreign_classifier((folder := locate(model)) / CONFIG_FILE):
        raise InputError(
            f"{model} is not an hf_rnn model, so cannot be {action}. To make one that imitates "
            f"it, run: hf-rnn train DATA --teacher {model} --out DIR"
        )
    return folder


def torch_predictor(model: Name) -> "TorchPredictor":
    """One of our own models, on torch."""
    from .predictors.torch_loading import from_folder
    from .predictors.torch_models import TorchPredictor

    return TorchPredictor(*from_folder(locate_own(str(model), "fine-tuned"), str(model)))


def _is_foreign_classifier(config_file: Path) -> bool:
    try:
        config = json.loads(config_file.read_bytes())
        names = [] if "format_version" in config else config["architectures"]
        return any(name.endswith("ForSequenceClassification") for name in names)
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False


def load_classifier(model: Name, device: str | None = None) -> Classifier:
    if not isinstance(loaded := load(model, device=device), Classifier):
        raise InputError(
            f"{model} tags senses and has no labels. Use `hf-rnn senses`, or put a classifier on "
            f"it with `hf-rnn train DATA --from {model}`."
        )
    return loaded


def load_tagger(model: Name, device: str | None = None) -> "SenseTagger":
    if isinstance(loaded := load(model, device=device), Classifier):
        raise InputError(f"{model} is a classifier. Name a sense model, such as senses.")
    return loaded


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
        if "format_version" in json.loads(config.read_bytes()) or _is_foreign_classifier(config):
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
    except (OSError, ValueError) as error:
        raise InputError(f"Could not load {repo_id}: {first_line(error)}") from error
