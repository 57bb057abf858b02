"""From texts to padded tensors, and from a torch model's outputs back to the texts' order."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from hf_rnn.core.batching import batches_by_length
from hf_rnn.core.word_reader import WordInputs

# A forked process lacks the threads of its parent's pool, and torch would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))

T = TypeVar("T")
Batch = dict[str, Tensor]

# More texts add padding, and fewer words leave the longest texts too few to a step.
_BATCH_TEXTS, _BATCH_WORDS = 128, 16384


def pad(texts: Sequence[WordInputs]) -> Batch:
    """Right-padded tensors and their `attention_mask`. The padding of every input is 0."""
    lengths = np.array([len(text["input_ids"]) for text in texts])
    mask = np.arange(max(lengths.max(), 1)) < lengths[:, None]
    batch = {"attention_mask": torch.from_numpy(mask)}
    for key, first in texts[0].items():
        padded = np.zeros(mask.shape + first.shape[1:], dtype=np.int64)
        padded[mask] = np.concatenate([text[key] for text in texts])
        batch[key] = torch.from_numpy(padded)
    return batch


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """No dropout and no gradients inside; the model's own mode comes back afterwards.

    A caller's inference mode is lifted, since explainers may turn gradients on again.
    """
    was_training = model.training
    if was_training:
        model.eval()
    try:
        with torch.inference_mode(False), torch.no_grad():
            yield
    finally:
        if was_training:
            model.train()


def map_batches(
    model: nn.Module,
    texts: Sequence[WordInputs],
    run: Callable[[Batch, list[int]], Iterable[T]],
    max_texts: int = _BATCH_TEXTS,
) -> list[T]:
    """Call `run` on each batch and its texts' indices, and return its results in their order."""
    results: list[Any] = [None] * len(texts)
    lengths, device = [len(text["input_ids"]) for text in texts], next(model.parameters()).device
    with evaluating(model):
        for group in batches_by_length(lengths, max_texts, _BATCH_WORDS):
            indices = group.tolist()
            batch = {key: rows.to(device) for key, rows in pad([texts[i] for i in indices]).items()}
            for index, result in zip(indices, run(batch, indices), strict=True):
                results[index] = result
    return results


def logits_of(model: nn.Module, texts: Sequence[WordInputs]) -> np.ndarray:
    """`(texts, labels)`. There must be at least one text."""
    return np.stack(map_batches(model, texts, lambda batch, _: to_numpy(model(**batch).logits)))


def to_numpy(values: Tensor) -> np.ndarray:
    """NumPy has no bfloat16, so half precision is widened."""
    return values.detach().to("cpu", torch.promote_types(values.dtype, torch.float32)).numpy()


def without_padding(values: Tensor, mask: Tensor) -> list[np.ndarray]:
    """`(batch, words)` to one array a text."""
    return [row[:size] for row, size in zip(to_numpy(values), mask.sum(1).tolist(), strict=True)]


def joined(texts: Iterable[np.ndarray]) -> np.ndarray:
    """The texts' per-word values, one text after another."""
    return np.concatenate([np.empty(0, np.float32), *texts])
