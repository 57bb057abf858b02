"""Opening and running other people's transformers, without running any code that they carry."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    BatchEncoding,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME, cached_file

from ..core.batching import batches_by_length
from ..core.errors import first_line, listing


def pretrained(auto_class: Any, source: str, **options: Any) -> Any:
    """A config, a tokenizer or a model. What is wrong with it raises `OSError` or `ValueError`."""
    try:
        return _loaded(auto_class, source, **options)
    except Exception as error:  # The Hub client's network errors have no base class of their own.
        if not type(error).__module__.startswith(("httpx", "httpcore")):
            raise
        raise OSError(f"Its download failed: {first_line(error)}") from error


def _loaded(auto_class: Any, source: str, **options: Any) -> Any:
    if auto_class.__name__.startswith("AutoModel"):
        # Left to itself, transformers would ask a service to convert them, in a pull request.
        names, options["use_safetensors"] = (SAFE_WEIGHTS_NAME, SAFE_WEIGHTS_INDEX_NAME), True
        if not any(
            cached_file(source, n, _raise_exceptions_for_missing_entries=False) for n in names
        ):
            raise OSError("It has no safetensors weights, and other formats can run code.")
    return auto_class.from_pretrained(source, trust_remote_code=False, **options)


@torch.inference_mode(False)
def sequence_classifier(source: str, dtype: str) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    model, report = pretrained(
        AutoModelForSequenceClassification,
        source,
        dtype=dtype,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
    )
    if missing := sorted(
        [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]
    ):
        raise ValueError(f"It is no trained classifier: it lacks {listing(missing, 2)}.")
    tokenizer = pretrained(AutoTokenizer, source)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("Its tokenizer's files are missing. Save the tokenizer beside it.")
    return model, tokenizer


def piece_limit(config: PreTrainedConfig, tokenizer: PreTrainedTokenizerBase) -> int:
    # Some models keep two of their positions for themselves.
    positions = max(getattr(config, "max_position_embeddings", 0) or 0, 0) or 10**9  # XLNet has −1.
    return tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2


def pieces_of(
    texts: Sequence[str],
    config: PreTrainedConfig,
    tokenizer: PreTrainedTokenizerBase,
    **options: Any,
) -> BatchEncoding:
    """As much of each text as the model can read, without padding."""
    # A model that adds nothing round a text cannot run on an empty one.
    blank = "" if tokenizer.num_special_tokens_to_add() else tokenizer.eos_token or " "
    encodable = [text.encode(errors="replace").decode() or blank for text in texts]
    options = {"truncation": True, "max_length": piece_limit(config, tokenizer)} | options
    return tokenizer(encodable, **options)


def sorted_batches(
    model: nn.Module, tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], **options: Any
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Run a classifier on batches of like length, and give each one's indices and logits."""
    encoded, device = (
        pieces_of(texts, model.config, tokenizer, **options),
        next(model.parameters()).device,
    )
    # A decoder finds a text's end by its config's padding, and XLNet reads the last position.
    pad_id, side = getattr(model.config, "pad_token_id", None), tokenizer.padding_side
    reads_last = getattr(model.config, "summary_type", None) == "last"
    pads = (
        pad_id is not None
        and pad_id == tokenizer.pad_token_id
        and side == "right"
        and not reads_last
    )
    for batch in batches_by_length(list(map(len, encoded["input_ids"])), 256 if pads else 1, 1024):
        rows = {name: [column[index] for index in batch] for name, column in encoded.items()}
        inputs = tokenizer.pad(rows, padding=pads, padding_side="right", return_tensors="pt")
        with torch.no_grad():
            logits = model(**inputs.to(device)).logits
        yield batch, logits.float().cpu().numpy()
