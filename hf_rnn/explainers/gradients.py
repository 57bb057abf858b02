"""Gradient methods, through Captum. A word's score covers all of its input vectors."""

from collections.abc import Callable
from typing import Any

import torch
from captum.attr import InputXGradient, IntegratedGradients, Saliency
from torch import Tensor

from ..models.classification import integration_steps, margins
from ..models.modeling_base import WordPreTrainedModel
from .torch_batches import WORDS_PER_PASS, TorchBatch, in_torch_batches


@in_torch_batches
def gradient_norm(batch: TorchBatch) -> tuple[Tensor, None]:
    """The length of the margin's gradient at each word. It has no sign."""
    return _attribute(batch, Saliency, abs=False).norm(dim=-1), None


@in_torch_batches
def input_x_gradient(batch: TorchBatch) -> tuple[Tensor, None]:
    return _attribute(batch, InputXGradient).sum(-1), None


@in_torch_batches
def integrated_gradients(batch: TorchBatch) -> tuple[Tensor, None]:
    """Eq. 2.5, from zero vectors. The sum only approaches the margin's change, so has no base."""
    # A transformer keeps about ten times as much for each word as our models do.
    words = WORDS_PER_PASS if isinstance(batch.model, WordPreTrainedModel) else WORDS_PER_PASS // 8
    rows = max(words // batch.mask.size(1), len(batch.mask))
    per_entry = _attribute(
        batch,
        IntegratedGradients,
        n_steps=integration_steps(batch.model.config),
        internal_batch_size=rows,
    )
    return per_entry.sum(-1), None


def _attribute(batch: TorchBatch, method: Callable[..., Any], **options: Any) -> Tensor:
    """Captum's attribution to each entry of each word's vectors, `(batch, words, width)`."""

    def margin(*arguments: Tensor) -> Tensor:
        *values, mask, contrasts = arguments
        output = batch.model(attention_mask=mask, **dict(zip(batch.vectors, values, strict=True)))
        return (margins(output.logits, batch.model.config) * contrasts).sum(-1)

    inputs = tuple(value.detach().requires_grad_() for value in batch.vectors.values())
    # The mask goes in as an argument of its own, so that Captum repeats it and does not scale it.
    parts = method(margin).attribute(
        inputs, additional_forward_args=(batch.mask, batch.contrasts), **options
    )
    return torch.cat(parts, dim=-1).detach()
