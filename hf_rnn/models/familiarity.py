"""How like its training texts a classifier finds a text."""

import torch
from torch import Tensor, nn
from transformers import initialization

from hf_rnn.core.settings import FAMILIARITY_STEPS, USUAL_WORDS

_TINY = 1e-6


class Familiarity(nn.Module):
    """A Gaussian for each label's summaries, with one covariance for all (Lee et al. 2018).

    A text shows three signs of being strange: its Mahalanobis distance from the nearest label's
    mean, its angle to the nearest mean, and the mean rarity of its words. The first two are mixed,
    and its *strangeness* is the larger of that mix and the third. Its familiarity is the share of
    held-out texts that were stranger.

    Attributes:
        centre: The mean of the training summaries, each at a norm of 1.
        whitening: What makes their covariance within a label the identity.
        means: Each label's mean, centred and whitened.
        log_norm: The mean and the standard deviation of the logarithm of a summary's norm.
        rarities: How much rarer each word of the vocabulary is than a usual one, in nats.
        mixing: From the three signs to the two that are compared, with `offsets`.
        quantiles: The held-out texts' strangeness, at evenly spaced shares from 0 to 1.
    """

    centre: Tensor
    whitening: Tensor
    means: Tensor
    log_norm: Tensor
    rarities: Tensor
    mixing: Tensor
    offsets: Tensor
    quantiles: Tensor

    def __init__(self, groups: int, width: int, words: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("whitening", torch.zeros(width, width))
        self.register_buffer("means", torch.zeros(groups, width))
        self.register_buffer("log_norm", torch.zeros(2))
        self.register_buffer("rarities", torch.zeros(words))
        self.register_buffer("mixing", torch.zeros(3, 2))
        self.register_buffer("offsets", torch.zeros(2))
        self.register_buffer("quantiles", torch.zeros(FAMILIARITY_STEPS + 1))

    def reset_parameters(self) -> None:
        for values in self.buffers():
            initialization.zeros_(values)

    def points(self, summaries: Tensor) -> Tensor:
        """In the space of `means`."""
        units = nn.functional.normalize(summaries.to(self.centre), eps=_TINY)
        return (units - self.centre) @ self.whitening

    def signs(self, summaries: Tensor, rarities: Tensor) -> Tensor:
        """`(batch, 3)`."""
        points, own = self.points(summaries), self.means.square().sum(1)
        sizes, dots = points.square().sum(1, keepdim=True), points @ self.means.T
        distance = (sizes - 2 * dots + own).amin(1).clamp(min=_TINY).log()
        cosine = (dots / (sizes * own + _TINY).sqrt()).amax(1)
        return torch.stack([distance, -cosine, rarities.to(cosine)], dim=1)

    def strangeness(self, signs: Tensor) -> Tensor:
        return (signs @ self.mixing + self.offsets).amax(1)

    def forward(self, summaries: Tensor, input_ids: Tensor, mask: Tensor) -> Tensor:
        """`(batch,)`, from 0 to 1. A text with no words gets 0."""
        own = self.rarities[input_ids.long()] * mask
        rarities = own.sum(1) / (mask.sum(1) + USUAL_WORDS)
        strangeness = self.strangeness(self.signs(summaries, rarities))
        lower, upper = self.quantiles[:-1], self.quantiles[1:]
        passed = (strangeness.unsqueeze(1) - lower) / (upper - lower).clamp(min=_TINY)
        return (1 - passed.clamp(0, 1).mean(1)) * (mask.sum(1) > 0)
