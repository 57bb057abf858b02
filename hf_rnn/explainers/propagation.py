"""DeepLIFT and LRP, each as input × gradient under its own rules for the gradient."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .case import WORDS_PER_PASS, Attribution, Case
from .unrolled import Activation, Rules, unrolled_margin

LRP_EPSILON = 1e-3

# Each function's derivative, from its value.
_DERIVATIVES: dict[Activation, Activation] = {
    torch.tanh: lambda y: 1 - y * y,
    torch.sigmoid: lambda y: y * (1 - y),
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
        shifted = (energies.double() - shift).masked_fill(~mask, 0)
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
        result = _with_slope(z, value, passed) + self.epsilon_probe * (1 - passed) * z
        return result if bias is None else result + self.bias_probe * passed * bias.detach()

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
    model: Any, vectors: Tensor, mask: Tensor, targets: Tensor, epsilon: float
) -> Relevance:
    vectors = vectors.detach().requires_grad_()
    rules = LrpRules(vectors, epsilon)
    margin = unrolled_margin(model, vectors, mask, targets, rules)
    slopes, biases, stabiliser = torch.autograd.grad(
        margin.sum(), (vectors, rules.bias_probe, rules.epsilon_probe)
    )
    return Relevance((vectors.detach() * slopes).sum(-1), biases.squeeze(1), stabiliser.squeeze(1))


def lrp(case: Case) -> Attribution:
    """`base` is the share of the biases and of the stabiliser."""

    def run(vectors: Tensor, mask: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        words, biases, stabiliser = relevance(case.model, vectors, mask, targets, LRP_EPSILON)
        return words, biases + stabiliser

    return _in_parts(case, run)


def deeplift(case: Case) -> Attribution:
    """`base` is the margin of the baseline: the same number of words, all zero vectors."""

    @torch.enable_grad()
    def run(vectors: Tensor, mask: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        pair = torch.stack([vectors, torch.zeros_like(vectors)]).detach().requires_grad_()
        margin, baseline = unrolled_margin(case.model, pair, mask, targets, DeepLiftRules())
        slopes = torch.autograd.grad(margin.sum(), pair)[0][0]
        return (vectors * slopes).sum(-1), baseline.detach()

    return _in_parts(case, run)


def _in_parts(
    case: Case, run: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
) -> Attribution:
    """The unrolled graph takes several times the fused one's memory, so use smaller passes."""
    rows = max(WORDS_PER_PASS // 2 // case.mask.size(1), 1)
    vectors = case.model.input_vectors(**case.inputs)["inputs_embeds"]
    parts = map(run, vectors.split(rows), case.mask.split(rows), case.targets.split(rows))
    scores, bases = zip(*parts, strict=True)
    return Attribution(torch.cat(scores), torch.cat(bases))
