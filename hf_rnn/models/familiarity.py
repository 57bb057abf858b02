"""How like its training texts a classifier finds a text."""

import torch
from torch import Tensor, nn
from transformers import initialization

from hf_rnn.core.settings import FAMILIARITY_STEPS, USUAL_WORDS

_TINY = 1e-6


class Familiarity(nn.Module):
    """A Gaussian for each label's summaries, with one covariance for all (Lee et al. 2018).

    A text shows five signs of being strange: its Mahalanobis distance from the nearest label's
    mean, its angle to the nearest mean, the small lead of its highest logit, its share of words
    that have no vote, and its words' mean rarity. The first four are mixed, and its *strangeness*
    is the larger of that mix and the last. Its familiarity is the share of held-out texts that were
    stranger.

    Attributes:
        centre: The mean of the training summaries, each at a norm of 1.
        whitening: What makes their covariance within a label the identity.
        means: Each label's mean, centred and whitened.
        log_norm: The mean and the standard deviation of the logarithm of a summary's norm.
        word_signs: For each word of the vocabulary, whether it has no vote, and how much rarer it
            is than a usual word, in nats.
        mixing: From the five signs to the two that are compared, with `offsets`.
        quantiles: The held-out texts' strangeness, at evenly spaced shares from 0 to 1.
    """

    centre: Tensor
    whitening: Tensor
    means: Tensor
    log_norm: Tensor
    word_signs: Tensor
    mixing: Tensor
    offsets: Tensor
    quantiles: Tensor

    def __init__(self, groups: int, width: int, words: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("whitening", torch.zeros(width, width))
        self.register_buffer("means", torch.zeros(groups, width))
        self.register_buffer("log_norm", torch.zeros(2))
        self.register_buffer("word_signs", torch.zeros(words, 2))
        self.register_buffer("mixing", torch.zeros(5, 2))
        self.register_buffer("offsets", torch.zeros(2))
        self.register_buffer("quantiles", torch.zeros(FAMILIARITY_STEPS + 1))

    def reset_parameters(self) -> None:
        for values in self.buffers():
            initialization.zeros_(values)

    def points(self, summaries: Tensor) -> Tensor:
        """In the space of `means`."""
        units = nn.functional.normalize(summaries.to(self.centre), eps=_TINY)
        return (units - self.centre) @ self.whitening

    def signs(self, summaries: Tensor, logits: Tensor, of_words: Tensor) -> Tensor:
        """`(batch, 5)`, given the last two."""
        points, own = self.points(summaries), self.means.square().sum(1)
        sizes, dots = points.square().sum(1, keepdim=True), points @ self.means.T
        distance = (sizes - 2 * dots + own).amin(1).clamp(min=_TINY).log()
        cosine = (dots / (sizes * own + _TINY).sqrt()).amax(1)
        lead = (logits.amax(1) - logits.mean(1)).to(cosine)
        return torch.cat([torch.stack([distance, -cosine, -lead], dim=1), of_words], dim=1)

    def strangeness(self, signs: Tensor) -> Tensor:
        return (signs @ self.mixing + self.offsets).amax(1)

    def forward(self, summaries: Tensor, logits: Tensor, input_ids: Tensor, mask: Tensor) -> Tensor:
        """`(batch,)`, from 0 to 1. A text with no words gets 0."""
        own = self.word_signs[input_ids.long()] * mask.unsqueeze(-1)
        of_words = own.sum(1) / (mask.sum(1, keepdim=True) + USUAL_WORDS)
        strangeness = self.strangeness(self.signs(summaries, logits, of_words))
        lower, upper = self.quantiles[:-1], self.quantiles[1:]
        passed = (strangeness.unsqueeze(1) - lower) / (upper - lower).clamp(min=_TINY)
        return (1 - passed.clamp(0, 1).mean(1)) * (mask.sum(1) > 0)
