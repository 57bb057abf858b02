"""Doing a word's own work once, however often it occurs."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class DistinctWords(NamedTuple):
    """
    Attributes:
        first: Where each distinct word first stands in the flattened batch, `(distinct,)`.
        rows: Which of them stands at each position, `(batch, words)`.
    """

    first: Tensor
    rows: Tensor

    @classmethod
    def of(cls, input_ids: Tensor, *spellings: Tensor | None) -> "DistinctWords":
        """`spellings`, each `(batch, words, width)`, tell apart words that share an id."""
        keys = input_ids.flatten().long().cpu().numpy()
        if columns := [each.flatten(0, 1).cpu().numpy() for each in spellings if each is not None]:
            joined = np.column_stack([keys, *columns]).astype(np.int32, "C")
            keys = joined.view(f"V{joined.shape[1] * joined.itemsize}").ravel()
        found = np.unique(keys, return_index=True, return_inverse=True)[1:]
        first, rows = (torch.from_numpy(part).to(input_ids.device) for part in found)
        return cls(first, rows.view(input_ids.shape))

    def pick(self, values: Tensor) -> Tensor:
        """`(batch, words, width)` to `(distinct, width)`."""
        return values.flatten(0, 1).index_select(0, self.first)

    def spread(self, values: Tensor) -> Tensor:
        """`(distinct, width)` to `(batch, words, width)`."""
        return nn.functional.embedding(self.rows, values)


def distinct_words(
    model: nn.Module, input_ids: Tensor | None, *spellings: Tensor | None
) -> DistinctWords | None:
    """The batch's distinct words, or None where each position must be worked on its own.

    That is so on a GPU, in a traced graph, and whenever someone may be watching single
    positions: through a hook, or through gradients outside training.
    """
    if (
        torch.jit.is_tracing()
        or torch.compiler.is_compiling()
        or input_ids is None
        or not (input_ids.is_cpu and input_ids.numel())
        or (torch.is_grad_enabled() and not model.training)
        or is_watched(model)
    ):
        return None
    return DistinctWords.of(input_ids, *spellings)


def is_watched(model: nn.Module) -> bool:
    return any(part._forward_hooks or part._forward_pre_hooks for part in model.modules())
