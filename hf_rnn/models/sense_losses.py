"""The losses that make senses read their context. Each is a mean over words, and 0 for none."""

from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize


def context_prediction(states: Tensor, vectors: Tensor, temperature: float = 0.14) -> Tensor:
    """The cross-entropy of picking each word from the batch, by the way its context moved it.

    Args:
        states: The `context` encoder's, `(words, width)`.
        vectors: Those words' own, `(words, width)`.
    """
    contexts = normalize(states.float() - normalize(vectors), eps=1e-4)
    logits = (contexts @ normalize(vectors.detach().float()).T).float() / temperature
    return _mean(logits.logsumexp(1) - logits.diagonal())


def coding_gap(states: Tensor, mixes: Tensor, senses: Tensor) -> Tensor:
    """A word's mix must point where its state does. So must its closest sense, less so, which
    keeps senses whole meanings and not parts of them.

    Args:
        senses: Each word's, at length 1, `(words, k, width)`.
    """
    targets = normalize(states.detach().float())
    closest = (senses * targets.unsqueeze(1)).sum(-1).amax(1)
    return cosine_gap(mixes, targets) + _mean(1 - closest) / 2


def cosine_gap(vectors: Tensor, targets: Tensor) -> Tensor:
    """How far `(words, width)` vectors point away from their targets."""
    return _mean(1 - cosine_similarity(vectors.float(), targets, dim=-1))


def _mean(values: Tensor) -> Tensor:
    return values.sum() / max(len(values), 1)
