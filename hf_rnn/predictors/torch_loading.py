"""Opening a checkpoint folder with transformers, without running any code that it carries."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoModelForSequenceClassification, PreTrainedConfig

from ..core.checkpoint import Checkpoint
from ..core.checksums import TOKENIZER_FILE
from ..core.errors import InputError, first_line, listing
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from .families import FAMILIES, SENSES
from .pretrained import sequence_classifier


@torch.inference_mode(False)
def from_folder(folder: Path, name: str) -> tuple[WordPreTrainedModel, WordTokenizer]:
    """A classifier, or a sense model that has no classifier on top.

    Args:
        name: What the user called it.
    """
    with _naming_faults(name):
        settings, _ = PreTrainedConfig.get_config_dict(folder)
        if (model_type := settings.get("model_type")) not in FAMILIES:
            raise InputError(
                f"{name} is not an hf_rnn model or a sequence classifier. Train one with: "
                "hf-rnn train DATA --out DIR"
            )
        if not (folder / TOKENIZER_FILE).is_file():
            raise InputError(f"{name} is not a whole model: it lacks {TOKENIZER_FILE}.")
        config = FAMILIES[model_type].config.from_dict(settings)
        classifies = any(each.endswith("Classification") for each in config.architectures or ())
        is_tagger = model_type == SENSES and not classifies
        auto_class = AutoModel if is_tagger else AutoModelForSequenceClassification
        model, report = auto_class.from_pretrained(
            str(folder),
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            use_safetensors=True,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # They are refused below, in plainer words.
        )
        tokenizer = WordTokenizer.from_pretrained(str(folder))
    _check_whole(report, name)
    if len(tokenizer) != config.vocab_size:
        raise InputError(
            f"The vocab.txt of {name} is missing or does not match its weights. Copy it again."
        )
    return model, tokenizer


def checked_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).tolist()
    except Exception as error:  # Each backend fails in its own way.
        raise InputError(
            f'--device "{name}" cannot be used here: {first_line(error)}\n'
            "Choose cpu, or an accelerator that this machine has, such as cuda or mps."
        ) from error
    return device


def foreign_classifier(folder: Path, name: str) -> tuple[Any, Any]:
    with _naming_faults(name):
        return sequence_classifier(str(folder), "float32")


@contextmanager
def _naming_faults(name: str) -> Iterator[None]:
    """What is wrong with a model's files. Any other error is not the user's to mend."""
    try:
        yield
    except InputError:
        raise
    except SafetensorError as error:
        raise InputError(
            f"The weights of {name} are cut short or damaged. Copy or download it again."
        ) from error
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Could not load {name}: {first_line(error)}") from error


def _check_whole(report: dict[str, Any], name: str) -> None:
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{name} is not a whole model: it lacks {listing(missing, 3)}.")
    if misshapen := sorted(key for key, *_ in report["mismatched_keys"]):
        raise InputError(
            f"Could not load {name}: its config.json does not match {listing(misshapen, 3)}."
        )


def from_checkpoint(checkpoint: Checkpoint) -> tuple[WordPreTrainedModel, WordTokenizer]:
    """The model that NumPy has been running, even if its folder has changed since."""
    if checkpoint.is_still_on_disk():
        return from_folder(Path(checkpoint.folder), checkpoint.folder)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        checkpoint.write(Path(scratch))
        model, tokenizer = from_folder(Path(scratch), str(checkpoint.folder))
    model.name_or_path = model.config.name_or_path = tokenizer.name_or_path = str(checkpoint.folder)
    return model, tokenizer
