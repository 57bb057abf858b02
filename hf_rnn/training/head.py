"""Fitting the output layer alone, on the frozen network (Kumar et al. 2022).

From a random layer, the first steps would bend the pretrained network towards noise.
"""

import math

import numpy as np
import torch
from torch import Tensor

from ..predictors.batches import map_batches
from ..predictors.torch_models import TorchPredictor
from ..tasks.objective import Loss
from .corpus import Corpus

_MOST_WORDS, _MOST_TEXTS, _ITERATIONS = 300_000, 15_000, 40
_LABEL_POWER = 0.8  # With more labels, each has fewer texts to outweigh the penalty.


def fit_head(
    student: TorchPredictor, corpus: Corpus, wanted: np.ndarray, loss: Loss, penalty: float
) -> None:
    """Minimise the task's loss plus an L2 penalty, on summaries centred and of norm about 1."""
    share = min(_MOST_WORDS / max(sum(corpus.lengths), 1), _MOST_TEXTS / len(corpus))
    rows = np.random.default_rng(0).permutation(len(corpus))[: math.ceil(share * len(corpus))]
    model, layer = student.model, student.model.classifier
    texts = [corpus.text(row) for row in rows]
    pooled = torch.stack(
        map_batches(model, texts, lambda batch, _: model.base_model(**batch).pooler_output.cpu())
    )
    centre = pooled.mean(0)
    spread = (pooled - centre).square().sum(1).mean().sqrt().clamp(min=1e-3)
    features, answers = (pooled - centre) / spread, torch.from_numpy(wanted[rows])
    weight, bias = (
        torch.zeros(each.shape, requires_grad=True) for each in (layer.weight, layer.bias)
    )
    optimizer = torch.optim.LBFGS(
        [weight, bias], max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )
    decay = penalty / len(bias) ** _LABEL_POWER / 2

    def objective() -> Tensor:
        optimizer.zero_grad()
        total = (
            len(rows) * loss(features @ weight.T + bias, answers) + decay * weight.square().sum()
        )
        total.backward()
        return total

    optimizer.step(objective)
    layer.load_state_dict({"weight": weight / spread, "bias": bias - weight @ centre / spread})
