"""Static vectors from a transformer encoder: its mean state for each word on its own."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from transformers import AutoModel, AutoTokenizer, PreTrainedTokenizerBase
from transformers.utils import cached_file

from ...core.errors import InputError, first_line
from ...predictors.pretrained import pretrained
from ...progress import tracked
from .picking import Vectors, pick
from .word_lists import script_of

logger = logging.getLogger(__name__)

_MAX_PIECES, _BATCH_PIECES = 24, 1024

Texts = Callable[[Sequence[str]], list[list[str]]]


def fetch(source: str, words: Sequence[str], extra: int) -> Vectors:
    tokenizer = load_pretrained(AutoTokenizer, source)
    common = pick(((word, None) for word in _whole_words(tokenizer, words)), words, extra)
    found = cached(source, [*common, *words], lambda some: [[f" {word}"] for word in some])
    return {word: vector.astype(np.float32) for word, vector in found.items() if vector.any()}


def cached(
    source: str, words: Sequence[str], texts_of: Texts, name: str = "", job: str = "Word vectors"
) -> Vectors:
    """The encoder's mean state for each word, in half precision; zero if it cannot spell it.

    Args:
        texts_of: Gives the texts that may stand for each word. The likeliest is encoded.
        name: Tells the cache of these texts from others.
    """
    file = cached_assets_path("hf_rnn", "vectors") / f"{cache_key(source)}{name}.npz"
    with FileLock(file.with_suffix(".lock")):  # Of several processes, one does the work.
        known: Vectors = {}
        if file.exists():
            with np.load(file) as stored:
                listed = stored["words"].tobytes().decode().split("\n")
                known = dict(zip(listed, stored["vectors"], strict=True))
        if missing := [word for word in dict.fromkeys(words) if word not in known]:
            logger.info(f"{job}: deriving {len(missing):,} from {source}. They are cached.")
            try:
                for index, vector in _encoded(source, texts_of(missing), job):
                    known[missing[index]] = vector
            finally:  # A run that is interrupted keeps what it has done.
                _store(file, known)
    return {word: known[word] for word in words}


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
    scripts = {script_of(word) for word in words if word.isalpha()}
    pieces = [tokenizer.decode([index]).strip() for index in range(len(tokenizer))]
    candidates = [piece for piece in pieces if piece.isalpha() and script_of(piece) in scripts]
    if candidates:
        spaced = [f" {piece}" for piece in candidates]
        encoded = tokenizer(spaced, add_special_tokens=False)["input_ids"]
        yield from (piece for piece, ids in zip(candidates, encoded, strict=True) if len(ids) == 1)


@torch.inference_mode()
def _encoded(source: str, choices: list[list[str]], job: str) -> Iterator[tuple[int, np.ndarray]]:
    tokenizer, model = load_pretrained(AutoTokenizer, source), load_pretrained(AutoModel, source)
    encoder = (model.get_encoder() if model.config.is_encoder_decoder else model).float()
    texts = list(chain.from_iterable(choices))
    every = iter(tokenizer(texts, truncation=True, max_length=_MAX_PIECES)["input_ids"])
    # Pieces are listed by frequency, so the likeliest text has the fewest and the earliest.
    pieces = [min(islice(every, len(own)), key=lambda ids: (len(ids), sum(ids))) for own in choices]
    lengths, special = np.array(list(map(len, pieces))), set(tokenizer.all_special_ids)
    batches = [  # Batches of one length need no padding.
        batch
        for length in np.unique(lengths)
        for alike in [np.flatnonzero(lengths == length)]
        for batch in np.array_split(alike, 1 + len(alike) * length // _BATCH_PIECES)
    ]
    for batch in tracked(batches, [lengths[batch].sum() for batch in batches], job):
        ids = torch.tensor([pieces[index] for index in batch])
        means = encoder(input_ids=ids).last_hidden_state.mean(1).half().numpy()
        for index, mean in zip(batch, means, strict=True):
            yield index, mean * (not special.issuperset(pieces[index]))


def cache_key(source: str) -> str:
    """A name that changes with the weights: a Hub snapshot's folder, or a local folder's dates."""
    folder = Path(str(cached_file(source, "config.json"))).parent
    dates = sorted(file.stat().st_mtime_ns for file in folder.glob("*.safetensors"))
    key = f"{folder}{dates if os.path.isdir(source) else ''}"
    return hashlib.sha256(key.encode()).hexdigest()[:16]


def _store(cache: Path, vectors: Vectors) -> None:
    if not vectors:
        return
    draft = cache.with_suffix(".draft.npz")
    words = np.frombuffer("\n".join(vectors).encode(), np.uint8)
    np.savez(draft, words=words, vectors=np.stack(list(vectors.values())))
    draft.replace(cache)
