"""Explainers that work on a torch model, one padded batch at a time."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.decoding import Attribution
from ..core.explaining import Explainer, ExplainerInput
from ..models.batches import Batch, evaluating, joined, map_batches, to_numpy, without_padding
from ..models.torch_predictor import TorchPredictor
from ..predictors.transformer import TransformerPredictor

# Padded words in one pass through the model. This bounds every explainer's memory.
WORDS_PER_PASS = 8192


@dataclass(frozen=True)
class TorchBatch:
    """Right-padded texts, for a model in eval mode.

    Attributes:
        vectors: All that stands for the words, keyed by the argument of `forward` that takes it.
        mask: True at real words, `(batch, words)`.
        contrasts: `(batch, labels)`.
    """

    model: Any
    vectors: dict[str, Tensor]
    mask: Tensor
    contrasts: Tensor


BatchExplainer = Callable[[TorchBatch], tuple[Tensor, Tensor | None]]


def in_torch_batches(explain: BatchExplainer) -> Explainer:
    """An explainer, from a function that gives a batch's scores and, if it has any, its bases."""

    @functools.wraps(explain)
    def explainer(given: ExplainerInput) -> Attribution:
        if isinstance(given.predictor, TransformerPredictor):
            return Attribution(joined(_over_pieces(explain, given, given.predictor)))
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


def _over_pieces(
    explain: BatchExplainer, given: ExplainerInput, predictor: TransformerPredictor
) -> list[np.ndarray]:
    """One text at a time. A word's score is the sum of its pieces'."""
    found = []
    with evaluating(predictor.model):
        for words, contrasts in zip(given.texts, given.contrasts, strict=True):
            if words:
                model, vectors, owners = predictor.on_vectors(words)
                mask = torch.ones_like(vectors[..., 0], dtype=torch.bool)
                weights = torch.from_numpy(contrasts[None]).to(mask.device)
                scores, _ = explain(TorchBatch(model, {"inputs_embeds": vectors}, mask, weights))
                found.append(np.bincount(owners + 1, to_numpy(scores[0]), len(words) + 1)[1:])
    return found
