"""DeepLIFT and LRP, each as input × gradient under its own rules for the gradient."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..models.classification import margins, widest
from ..models.modeling_base import WordPreTrainedModel
from .torch_batches import WORDS_PER_PASS, TorchBatch, in_torch_batches
from .unrolled import Activation, Rules, unrolled_margin

LRP_EPSILON = 1e-3

# Each function's derivative, from its value.
_DERIVATIVES: dict[Activation, Activation] = {
    torch.tanh: lambda y: 1 - y * y,
    torch.sigmoid: lambda y: y * (1 - y),
    torch.relu: torch.sign,
    torch.exp: lambda y: y,
    torch.reciprocal: lambda y: -y * y,
}


def _with_slope(value: Tensor, argument: Tensor, slope: Tensor) -> Tensor:
    """`value`, with `slope` as its gradient with respect to `argument`."""
    return value.detach() + slope.detach() * (argument - argument.detach())


class DeepLiftRules(Rules):
    """Shrikumar et al. (2017). Every tensor holds the input, then the baseline, on its first axis.

    Each slope is the exact ratio of differences, so that eq. 2.7 holds for the whole network.
    """

    def activate(self, function: Activation, value: Tensor) -> Tensor:
        """The rescale rule."""
        x = value.detach()
        y = function(x)
        run = x[0] - x[1]
        # Reciprocals are large where their arguments are tiny, so nearness is relative there.
        scale = x[0].abs() if function is torch.reciprocal else 1.0
        is_near = run.abs() <= scale * torch.finfo(x.dtype).eps ** 0.5
        return _with_slope(
            y, value, torch.where(is_near, _DERIVATIVES[function](y).mean(0), (y[0] - y[1]) / run)
        )

    def gate(self, gate: Tensor, signal: Tensor) -> Tensor:
        """The midpoint split: Δ(ab) = Δa · mean(b) + Δb · mean(a)."""
        through_gate = _with_slope(gate * signal, gate, signal.mean(0))
        return through_gate + gate.detach().mean(0) * (signal - signal.detach())

    def softmax(self, energies: Tensor, mask: Tensor) -> Tensor:
        """exp times the reciprocal of its sum, with one shift for the input and the baseline."""
        shift = energies.detach().masked_fill(~mask, -1e30).amax((0, -1), keepdim=True)
        shifted = (widest(energies) - shift).masked_fill(~mask, 0)
        powers = self.activate(torch.exp, shifted) * mask
        sums = powers.sum(-1, keepdim=True) + ~mask.any(-1, keepdim=True)
        return self.gate(self.activate(torch.reciprocal, sums), powers).to(energies.dtype)


class LrpRules(Rules):
    """The ε rule, with the signal taking all at gates and at attention (Arras et al. 2017).

    A unit's relevance is its value times its gradient. Two probes, both zero, collect as their
    gradients what the biases and the stabiliser ε keep for themselves.
    """

    def __init__(self, like: Tensor, epsilon: float) -> None:
        self.epsilon = epsilon
        self.bias_probe = like.new_zeros(len(like), 1, requires_grad=True)
        self.epsilon_probe = like.new_zeros(len(like), 1, requires_grad=True)

    def total(self, value: Tensor, bias: Tensor | None = None) -> Tensor:
        z = value.detach()
        passed = z.abs() / (z.abs() + self.epsilon) if self.epsilon else torch.ones_like(z)
        shape = (-1, *[1] * (z.dim() - 1))
        result = _with_slope(z, value, passed) + self.epsilon_probe.view(shape) * (1 - passed) * z
        if bias is None:
            return result
        return result + self.bias_probe.view(shape) * passed * bias.detach()

    def activate(self, function: Activation, value: Tensor) -> Tensor:
        """Relevance goes through unchanged."""
        x = value.detach()
        y = function(x)
        # A sigmoid only ever makes a gate, which gets no relevance.
        return (
            y
            if function is torch.sigmoid
            else _with_slope(y, value, torch.where(x == 0, 1.0, y / x))
        )

    def gate(self, gate: Tensor, signal: Tensor) -> Tensor:
        return gate.detach() * signal


class Relevance(NamedTuple):
    """The three parts of eq. 2.6: `words` is `(batch, words)`, the others `(batch,)`."""

    words: Tensor
    biases: Tensor
    stabiliser: Tensor


@torch.enable_grad()
def relevance(
    model: WordPreTrainedModel, vectors: Tensor, mask: Tensor, contrasts: Tensor, epsilon: float
) -> Relevance:
    vectors = vectors.detach().requires_grad_()
    rules = LrpRules(vectors, epsilon)
    margin = unrolled_margin(model, vectors, mask, contrasts, rules)
    slopes, biases, stabiliser = torch.autograd.grad(
        margin.sum(), (vectors, rules.bias_probe, rules.epsilon_probe)
    )
    return Relevance((vectors.detach() * slopes).sum(-1), biases.squeeze(1), stabiliser.squeeze(1))


@in_torch_batches
def lrp(batch: TorchBatch) -> tuple[Tensor, Tensor]:
    """`base` is the share of the biases and of the stabiliser."""

    def run(vectors: Tensor, mask: Tensor, contrasts: Tensor) -> tuple[Tensor, Tensor]:
        words, biases, stabiliser = relevance(batch.model, vectors, mask, contrasts, LRP_EPSILON)
        return words, biases + stabiliser

    return _in_parts(batch, run)


@in_torch_batches
def deeplift(batch: TorchBatch) -> tuple[Tensor, Tensor]:
    """`base` is the margin of the baseline: the same number of words, all zero vectors."""

    @torch.enable_grad()
    def run(vectors: Tensor, mask: Tensor, contrasts: Tensor) -> tuple[Tensor, Tensor]:
        pair = torch.stack([vectors, torch.zeros_like(vectors)]).detach().requires_grad_()
        margin, baseline = unrolled_margin(batch.model, pair, mask, contrasts, DeepLiftRules())
        slopes = torch.autograd.grad(margin.sum(), pair)[0][0]
        return (vectors * slopes).sum(-1), baseline.detach()

    return _in_parts(batch, run)


def _in_parts(
    batch: TorchBatch, run: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
) -> tuple[Tensor, Tensor]:
    """The unrolled graph takes several times the fused one's memory, so use smaller passes."""
    rows = max(WORDS_PER_PASS // 2 // batch.mask.size(1), 1)
    wholes = (batch.vectors["inputs_embeds"], batch.mask, batch.contrasts)
    parts = map(run, *(whole.split(rows) for whole in wholes))
    scores, bases = (torch.cat(column) for column in zip(*parts, strict=True))
    # The votes are added to the logits, so each is its own relevance.
    if "vote_embeds" in batch.vectors:
        votes = margins(batch.vectors["vote_embeds"], batch.model.config)
        scores = scores + (votes * batch.contrasts[:, None]).sum(-1)
    return scores, bases
