"""Running the larger teachers over millions of texts, which is a job for a GPU."""

import functools
import html
import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader
from transformers import AutoModel, AutoTokenizer

from hf_rnn.core.batching import batches_by_length

from .glosses import glossed

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_MAX_PIECES = 160


class Pieces(torch.utils.data.Dataset):
    """A teacher's inputs for a batch of texts. A long text keeps its end, where verdicts are."""

    def __init__(self, teacher: str, texts: Sequence[str]) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(teacher, truncation_side="left")
        self._texts, self._prefix = texts, "query: " * teacher.startswith("intfloat/e5")

    def __getitem__(self, rows: np.ndarray) -> tuple[np.ndarray, dict[str, Tensor]]:
        texts = [self._prefix + glossed(html.unescape(self._texts[row])) for row in rows]
        found = self._tokenizer(texts, padding=True, truncation=True, max_length=_MAX_PIECES)
        return rows, {name: torch.tensor(found[name]) for name in ("input_ids", "attention_mask")}

    def batches(self, size: int, shuffled: bool = False) -> Iterable[Any]:
        lengths = np.minimum(list(map(len, self._texts)), 5 * _MAX_PIECES)
        order = batches_by_length(lengths, size, 100 * size)
        if shuffled:
            order = [order[index] for index in np.random.default_rng(0).permutation(len(order))]
        workers = min(len(order) // 8, (os.cpu_count() or 1) - 1)
        return DataLoader(self, None, sampler=order, num_workers=workers)


def mean_state(model: Any, batch: dict[str, Tensor]) -> Tensor:
    batch = {name: values.to(DEVICE) for name, values in batch.items()}
    mask = batch["attention_mask"].unsqueeze(-1)
    return (model(**batch).last_hidden_state * mask).sum(1, dtype=torch.float32) / mask.sum(1)


@functools.cache
def _encoder(teacher: str) -> Any:
    return AutoModel.from_pretrained(teacher, dtype=torch.bfloat16).to(DEVICE).eval()


@torch.no_grad()
def read(teacher: str, texts: Sequence[str], model: Any = None) -> Tensor:
    """The mean of its last states, or those of its fine-tuned `model`, `(texts, width)`."""
    model = model or _encoder(teacher)
    found = torch.empty(len(texts), model.config.hidden_size, device=DEVICE)
    for rows, batch in Pieces(teacher, texts).batches(2048):
        found[rows] = mean_state(model, batch)
    return found
