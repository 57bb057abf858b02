"""Opening a checkpoint, without running any code that it carries."""

import os
import re
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoModelForSequenceClassification, PreTrainedConfig

from ..errors import InputError, first_line, listing
from ..models.configuration_iram import IRAMConfig
from ..models.configuration_regularized_rnn import RegularizedRNNConfig
from ..models.configuration_sense_autoencoder import SenseAutoencoderConfig
from ..models.tokenization_word import WordTokenizer
from .classifier import Classifier
from .tagger import SenseTagger

STARTERS = Path(__file__).parent.parent / "starters"
FAMILIES: dict[str, Any] = {
    config.model_type: config
    for config in (RegularizedRNNConfig, IRAMConfig, SenseAutoencoderConfig)
}


def load(model: str | os.PathLike[str]) -> Any:
    """Load a folder, a bundled starter or a Hub model, looked for in that order.

    Returns:
        A `Classifier`, or a `SenseTagger` for a sense model that has no classifier on top.
    """
    location = locate(str(model))
    try:
        settings, _ = PreTrainedConfig.get_config_dict(location)
        family = FAMILIES.get(settings.get("model_type", ""))
        if family is None:
            raise InputError(
                f"{model} is not an hf_rnn model. Train one with: hf-rnn train DATA --out DIR"
            )
        config = family.from_dict(settings)
        classifies = any(name.endswith("Classification") for name in config.architectures or ())
        is_tagger = family is SenseAutoencoderConfig and not classifies
        network, report = (
            AutoModel if is_tagger else AutoModelForSequenceClassification
        ).from_pretrained(
            location,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
        )
        tokenizer = WordTokenizer.from_pretrained(location)
    except InputError:
        raise
    except SafetensorError as error:
        raise InputError(
            f"The weights of {model} are cut short or damaged. Copy or download it again."
        ) from error
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"Could not load {model}: {first_line(error)}") from error
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{model} is not a whole model: it lacks {listing(missing, 3)}.")
    if len(tokenizer) != config.vocab_size:
        raise InputError(
            f"The vocab.txt of {model} is missing or does not match its weights. Copy it again."
        )
    return (SenseTagger if is_tagger else Classifier)(network, tokenizer)


def load_classifier(model: str) -> Classifier:
    if not isinstance(loaded := load(model), Classifier):
        raise InputError(
            f"{model} tags senses and has no labels. Use `hf-rnn senses`, or put a classifier on "
            f"it with `hf-rnn train DATA --from {model}`."
        )
    return loaded


def load_tagger(model: str) -> SenseTagger:
    if not isinstance(loaded := load(model), SenseTagger):
        raise InputError(f"{model} is a classifier. Name a sense model, such as senses.")
    return loaded


def locate(model: str) -> str:
    """A model's folder, or its id if it can only be on the Hub."""
    path = Path(model).expanduser()
    starters = sorted(folder.name for folder in STARTERS.glob("*/"))
    if (path / "config.json").is_file():
        return str(path)
    if model in starters:
        return str(STARTERS / model)
    if path.exists():
        raise InputError(
            f"{model} is not a model: it has no config.json. Name a folder that `train` wrote."
        )
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) and not path.parent.exists():
        return model
    raise InputError(
        f"There is no model {model}. Name a folder, a Hub id or a starter ({listing(starters)})."
    )
