"""Sentence vectors from a transformer encoder, cached under runs/."""

import hashlib
import html
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from pretrained import E5, MINILM
from transformers import AutoModel, AutoTokenizer

from hf_rnn.core.batching import batches_by_length

from .glosses import glossed

_PREFIXES = {E5: "query: ", MINILM: ""}
_CACHE, _MAX_PIECES = Path("runs", "vectors"), 64


def encoded(encoder: str, texts: Sequence[str]) -> torch.Tensor:
    """The encoder's mean state for each text, `(texts, width)`."""
    texts = [_PREFIXES[encoder] + glossed(html.unescape(text)) for text in texts]
    path = _CACHE / f"{hashlib.sha256(ascii([encoder, texts]).encode()).hexdigest()[:16]}.npy"
    if not path.exists():
        _CACHE.mkdir(parents=True, exist_ok=True)
        np.save(path, _mean_states(encoder, texts))
    return torch.from_numpy(np.load(path)).float()


@torch.inference_mode()
def _mean_states(encoder: str, texts: list[str]) -> np.ndarray:
    model = AutoModel.from_pretrained(encoder, dtype=torch.bfloat16)
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    pieces = tokenizer(texts, truncation=True, max_length=_MAX_PIECES)["input_ids"]
    lengths = np.array(list(map(len, pieces)))
    means = np.empty((len(texts), model.config.hidden_size), np.float16)
    for length in np.unique(lengths):  # Batches of one length need no padding.
        alike = np.flatnonzero(lengths == length)
        for batch in batches_by_length([length] * len(alike), 1024, 1024):
            ids = torch.tensor([pieces[index] for index in alike[batch]])
            means[alike[batch]] = model(input_ids=ids).last_hidden_state.float().mean(1).numpy()
    return means
