"""An output layer, and its penalised fit to pooled embeddings."""

from typing import NamedTuple

import torch
from torch import Tensor

from ...tasks.objective import Loss

_ITERATIONS = 40
_LABEL_POWER = 0.8  # With more labels, each has fewer texts to outweigh the penalty.


class Head(NamedTuple):
    weight: Tensor
    bias: Tensor

    def __call__(self, embeddings: Tensor) -> Tensor:
        return embeddings @ self.weight.T + self.bias

    def plus(self, other: "Head") -> "Head":
        return Head(self.weight + other.weight, self.bias + other.bias)


class Frame(NamedTuple):
    """The space that the penalty is measured in, where embeddings have a norm of about 1."""

    matrix: Tensor
    centre: Tensor

    @classmethod
    def round(cls, embeddings: Tensor) -> "Frame":
        centre = embeddings.mean(0)
        spread = (embeddings - centre).square().sum(1).mean().sqrt().clamp(min=1e-3)
        return cls(torch.eye(len(centre)) / spread, centre / spread)

    def __call__(self, embeddings: Tensor) -> Tensor:
        return embeddings @ self.matrix - self.centre

    def on_embeddings(self, head: Head) -> Head:
        return Head(head.weight @ self.matrix.T, head.bias - head.weight @ self.centre)


class Problem(NamedTuple):
    """What to fit: `logits` is what each row gets before the correction."""

    points: Tensor
    logits: Tensor
    wanted: Tensor
    weights: Tensor


@torch.enable_grad()
def correction(
    problem: Problem, loss: Loss, penalty: float, bias_penalty: float, changes: Tensor | None = None
) -> Head:
    """Minimise the loss plus an L2 penalty. Only the labels that `changes` flags get weights."""
    count = problem.logits.size(1)
    mask = torch.ones(count) if changes is None else changes.float()
    head = Head(torch.zeros(count, problem.points.size(1)), torch.zeros(count))
    optimizer = torch.optim.LBFGS(
        [each.requires_grad_() for each in head],
        max_iter=_ITERATIONS,
        history_size=10,
        line_search_fn="strong_wolfe",
    )
    decay = penalty / count**_LABEL_POWER / 2

    def objective() -> Tensor:
        optimizer.zero_grad()
        total = problem.weights @ loss(problem.logits + mask * head(problem.points), problem.wanted)
        total += decay * (head.weight.square().sum() + bias_penalty * head.bias.square().sum())
        total.backward()
        return total

    optimizer.step(objective)
    return Head(head.weight.detach(), head.bias.detach())
