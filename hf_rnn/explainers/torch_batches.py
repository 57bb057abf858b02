"""Explainers that work on a torch model, one padded batch at a time."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..models.modeling_base import WordPreTrainedModel
from ..predictors.batches import Batch, joined, map_batches, without_padding
from ..predictors.torch_models import TorchPredictor
from ..runtime.results import Attribution
from .interface import Explainer, ExplainerInput


@dataclass(frozen=True)
class TorchBatch:
    """Right-padded texts, for a model in eval mode.

    Attributes:
        vectors: All that stands for the words, keyed by the argument of `forward` that takes it.
        mask: True at real words, `(batch, words)`.
        contrasts: `(batch, labels)`.
    """

    model: WordPreTrainedModel
    vectors: dict[str, Tensor]
    mask: Tensor
    contrasts: Tensor


def in_torch_batches(explain: Callable[[TorchBatch], tuple[Tensor, Tensor | None]]) -> Explainer:
    """An explainer, from a function that gives a batch's scores and, if it has any, its bases."""

    @functools.wraps(explain)
    def explainer(given: ExplainerInput) -> Attribution:
        assert isinstance(given.predictor, TorchPredictor)
        model = given.predictor.model

        def run(inputs: Batch, indices: list[int]) -> Iterator[tuple[np.ndarray, Any]]:
            mask = inputs["attention_mask"]
            contrasts = torch.from_numpy(given.contrasts[indices]).to(mask.device)
            scores, base = explain(
                TorchBatch(model, model.input_vectors(**inputs), mask, contrasts)
            )
            bases = [None] * len(mask) if base is None else base.tolist()
            return zip(without_padding(scores, mask), bases, strict=True)

        found = map_batches(model, given.predictor.inputs(given.texts), run)
        bases = [base for _, base in found if base is not None]
        return Attribution(
            joined(scores for scores, _ in found), np.array(bases) if bases else None
        )

    return explainer
