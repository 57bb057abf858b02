"""Static vectors from a transformer encoder: its mean state for each word on its own."""

import hashlib
import logging
import os
import re
import unicodedata
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import cached_assets_path
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase
from transformers.utils import cached_file

from ...core.batching import batches_by_length
from ...core.errors import InputError, first_line
from ...predictors.pretrained import pretrained
from .picking import Vectors, pick

logger = logging.getLogger(__name__)

_MAX_PIECES = 16


def fetch(source: str, words: Sequence[str], extra: int) -> Vectors:
    tokenizer = load_pretrained(AutoTokenizer, source)
    common = pick(((word, None) for word in _whole_words(tokenizer, words)), words, extra)
    wanted = list(dict.fromkeys([*common, *words]))
    cache = cached_assets_path("hf_rnn", "vectors") / f"{cache_key(source)}.npz"
    known: Vectors = {}
    if cache.exists():
        with np.load(cache) as stored:
            known = dict(
                zip(stored["words"].tobytes().decode().split("\n"), stored["vectors"], strict=True)
            )
    if missing := [word for word in wanted if word not in known]:
        logger.info(
            "Deriving %s word vectors from %s; they are cached.", f"{len(missing):,}", source
        )
        known |= _encode(load_pretrained(AutoModel, source), tokenizer, missing)
        _store(cache, known)
    return {word: known[word].astype(np.float32) for word in wanted if known[word].any()}


def load_pretrained(auto_class: Any, source: str, **options: Any) -> Any:
    """An encoder or its tokenizer, or a message that says why not."""
    is_file_name = Path(source).suffix.lower() in (".txt", ".vec", ".gz", ".zip", ".bin")
    if not os.path.isdir(source) and (is_file_name or Path(source).is_absolute()):
        raise InputError(f"The vector source {source} does not exist. Check the path.")
    if not os.path.isdir(source) and re.fullmatch(r"[a-z]{2,3}_[a-z]+_[a-z]+_(sm|md|lg)", source):
        raise InputError(
            f"The spaCy model {source} is not installed. Run: python -m spacy download {source}"
        )
    try:
        return pretrained(auto_class, source, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not get word vectors from {source}: {first_line(error)}\n"
            "Check the name and the network, or use --vectors random, which needs no download."
        ) from error


def _whole_words(tokenizer: PreTrainedTokenizerBase, words: Sequence[str]) -> Iterator[str]:
    """The encoder's one-piece words, in the scripts of `words`. Pieces are listed by frequency."""
    scripts = {_script(word) for word in words if word.isalpha()}
    pieces = [tokenizer.decode([index]).strip() for index in range(len(tokenizer))]
    candidates = [piece for piece in pieces if piece.isalpha() and _script(piece) in scripts]
    if candidates:
        spaced = [f" {piece}" for piece in candidates]
        encoded = tokenizer(spaced, add_special_tokens=False)["input_ids"]
        yield from (piece for piece, ids in zip(candidates, encoded, strict=True) if len(ids) == 1)


def _script(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]


@torch.inference_mode()
def _encode(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, words: list[str]
) -> Vectors:
    """Half-precision vectors, as the cache holds them; zero for a word the encoder cannot spell."""
    encoder = (model.get_encoder() if model.config.is_encoder_decoder else model).float()
    spaced = [f" {word}" for word in words]
    pieces = tokenizer(spaced, truncation=True, max_length=_MAX_PIECES)["input_ids"]
    special = set(tokenizer.all_special_ids)
    vectors = {}
    # Batches of one length need no padding.
    for length in set(map(len, pieces)):
        alike = [index for index, ids in enumerate(pieces) if len(ids) == length]
        for batch in batches_by_length([length] * len(alike), 512, 2048):
            chosen = [alike[position] for position in batch]
            ids = torch.tensor([pieces[index] for index in chosen])
            means = encoder(input_ids=ids).last_hidden_state.mean(1).half().numpy()
            for index, mean in zip(chosen, means, strict=True):
                vectors[words[index]] = mean * (not special.issuperset(pieces[index]))
    return vectors


def cache_key(source: str) -> str:
    """A name that changes with the weights: a Hub snapshot's folder, or a local folder's dates."""
    folder = Path(str(cached_file(source, "config.json"))).parent
    dates = sorted(file.stat().st_mtime_ns for file in folder.glob("*.safetensors"))
    key = f"{folder}{dates if os.path.isdir(source) else ''}"
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def _store(cache: Path, vectors: Vectors) -> None:
    draft = cache.with_name(f"{uuid.uuid4().hex}.npz")
    words = np.frombuffer("\n".join(vectors).encode(), np.uint8)
    np.savez(draft, words=words, vectors=np.stack(list(vectors.values())))
    draft.replace(cache)
