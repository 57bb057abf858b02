"""Gradient methods, through Captum. A word's score covers all of its input vectors."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ..models.classification import INTEGRATION_STEPS
from .case import WORDS_PER_PASS, Attribution, Case


def gradient_norm(case: Case) -> Attribution:
    """The length of the margin's gradient at each word. It has no sign."""
    from captum.attr import Saliency

    return Attribution(_attribute(case, Saliency, abs=False).norm(dim=-1))


def input_x_gradient(case: Case) -> Attribution:
    from captum.attr import InputXGradient

    return Attribution(_attribute(case, InputXGradient).sum(-1))


def integrated_gradients(case: Case) -> Attribution:
    """Eq. 2.5, from zero vectors. The sum only approaches the margin's change, so has no base."""
    from captum.attr import IntegratedGradients

    rows = max(WORDS_PER_PASS // case.mask.size(1), len(case.mask))
    per_entry = _attribute(
        case, IntegratedGradients, n_steps=INTEGRATION_STEPS, internal_batch_size=rows
    )
    return Attribution(per_entry.sum(-1))


def _attribute(case: Case, method: Callable[..., Any], **options: Any) -> Tensor:
    """Captum's attribution to each entry of each word's vectors, `(batch, words, width)`."""
    vectors = case.model.input_vectors(**case.inputs)

    def margin(*arguments: Tensor) -> Tensor:
        *values, mask, targets = arguments
        return case.margin(targets, attention_mask=mask, **dict(zip(vectors, values, strict=True)))

    inputs = tuple(value.detach().requires_grad_() for value in vectors.values())
    # The mask goes in as an argument of its own, so that Captum repeats it and does not scale it.
    parts = method(margin).attribute(
        inputs, additional_forward_args=(case.mask, case.targets), **options
    )
    return torch.cat(parts, dim=-1).detach()
