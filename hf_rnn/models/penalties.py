"""The regularizers, each without its weight."""

from collections.abc import Callable

from torch import Tensor
from torch.nn.functional import huber_loss

_NORMS: dict[str, Callable[[Tensor], Tensor]] = {
    "l1": lambda gap: gap.abs(),
    "l2": lambda gap: gap.square(),
    "elastic": lambda gap: (gap.abs() + gap.square()) / 2,
}


def tying_distance(states: Tensor, embeddings: Tensor, mask: Tensor, norm: str) -> Tensor:
    """How far states are from their own words (Tutek 2022, eq. 3.4, without δ).

    The mean is over real words and over dimensions. The embeddings are detached, or training
    would shrink them to close the gap.

    Args:
        states: `(batch, words, width)`.
        embeddings: `(batch, words, width)`, before dropout.
        mask: True at real words, `(batch, words)`.
    """
    per_word = _NORMS[norm](states - embeddings.detach()).mean(-1)
    return (per_word * mask).sum() / mask.sum().clamp(min=1)


def deletion_gap(claimed: Tensor, real: Tensor, probabilities: Tensor) -> Tensor:
    """How far an explanation is from the truth about a text that has lost some of its words.

    Args:
        claimed: The margins that the scores of the remaining words add up to, `(batch, labels)`.
        real: The margins of the shortened texts, `(batch, labels)`.
        probabilities: The whole texts', so that the labels that get explained count most.
    """
    gaps = huber_loss(claimed.float(), real.float(), reduction="none")
    return (gaps * probabilities.detach()).sum(-1).mean()


def attention_overlap(attention: Tensor) -> Tensor:
    """How much the steps attend to the same positions (Tutek 2022, eq. 5.3, without γ).

    Args:
        attention: One distribution per step, `(batch, steps, positions)`, zero at padding.

    Returns:
        The penalty per text, `(batch,)`.
    """
    all_pairs = attention.sum(1).square().sum(-1)
    same_step = attention.square().sum((1, 2))
    return (all_pairs - same_step) / (2 * attention.size(1))


def attention_on_summaries(attention: Tensor) -> Tensor:
    """The mean over IRAM's steps of the squared share that each gives to summaries, `(batch,)`."""
    words = attention.size(2) - attention.size(1) + 1
    return attention[:, :, words:].sum(2).square().mean(1)
