"""Doing a word's own work once, however often it occurs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn


class DistinctWords(NamedTuple):
    """
    Attributes:
        first: Where each distinct word first stands in the flattened batch, `(distinct,)`.
        rows: Which of them stands at each position, `(batch, words)`.
        ids: Their ids in the vocabulary, `(distinct,)`.
    """

    first: Tensor
    rows: Tensor
    ids: Tensor

    def pick(self, values: Tensor) -> Tensor:
        """`(batch, words, width)` to `(distinct, width)`."""
        return values.flatten(0, 1).index_select(0, self.first)

    def spread(self, values: Tensor) -> Tensor:
        """`(distinct, width)` to `(batch, words, width)`."""
        return nn.functional.embedding(self.rows, values)


def distinct_words(
    model: nn.Module, input_ids: Tensor | None, char_ids: Tensor | None = None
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
        or any(part._forward_hooks or part._forward_pre_hooks for part in model.modules())
    ):
        return None
    ids = input_ids.flatten().long()
    keys = ids.numpy()
    if char_ids is not None:
        joined = np.column_stack([keys, char_ids.flatten(0, 1).numpy()]).astype(np.int32, "C")
        keys = joined.view(f"V{joined.strides[0]}").ravel()
    first, rows = map(torch.from_numpy, np.unique(keys, return_index=True, return_inverse=True)[1:])
    return DistinctWords(first, rows.view(input_ids.shape), ids[first])


class ProjectionMemory:
    """Each word's projection, kept from one batch to the next.

    It cannot go stale, since it keeps a copy of all that a row was computed from and compares
    that on every use. Rows take memory only once they are written.
    """

    def __init__(self, vocab_size: int = 0, weights: Sequence[Tensor] = ()) -> None:
        # Tensors made in inference mode could not be written outside it.
        with torch.inference_mode(False):
            self._weights = [weight.detach().clone() for weight in weights]
            self._filled = torch.zeros(vocab_size, dtype=torch.bool, device="cpu")
            if weights:
                gates, width = weights[0].shape
                self._vectors = weights[0].new_empty(vocab_size, width)
                self._table = weights[0].new_empty(vocab_size, 2 * gates)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()  # A copy of the model starts with none.

    def fitted(self, vocab_size: int, weights: Sequence[Tensor]) -> "ProjectionMemory":
        """This memory if it was made for these weights, and otherwise an empty one that is."""
        fits = len(self._filled) == vocab_size and all(map(torch.equal, self._weights, weights))
        return self if fits else ProjectionMemory(vocab_size, weights)

    def table(self, ids: Tensor, vectors: Tensor, project: Callable[[Tensor], Tensor]) -> Tensor:
        """`(vocabulary, 2 * gates)`, in which the rows `ids` are the projections of `vectors`."""
        new = ~self._filled[ids] | (self._vectors.index_select(0, ids) != vectors).any(1)
        if new.any():
            ids, vectors = ids[new], vectors[new]
            self._table.index_copy_(0, ids, project(vectors))
            self._vectors.index_copy_(0, ids, vectors)
            self._filled[ids] = True
        return self._table
