"""Reading the words back from their senses (Tutek 2022, eq. 4.14)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention import masked_softmax
from .configuration_sense_autoencoder import SenseAutoencoderConfig
from .recurrent import reading_slots, to_reading_order, to_text_order


class Decoded(NamedTuple):
    """Each field is `(batch, words)`. Words are named only in eval mode, as that is costly.

    Attributes:
        log_probabilities: Of the true words.
        predictions: The most probable words.
        generated: The most probable words without copying.
        generator_log_probabilities: Of the true words, without copying.
    """

    log_probabilities: Tensor
    predictions: Tensor | None
    generated: Tensor | None
    generator_log_probabilities: Tensor


def sampled_log_probabilities(
    features: Tensor, table: Tensor, words: Tensor, samples: int
) -> Tensor:
    """Estimate each word's log-softmax from a few rivals that the whole batch shares.

    Rivals are drawn log-uniformly, which suits a vocabulary in order of frequency, and weighted
    by one over their expected count, so that their sum estimates that of all other words.
    """
    span = math.log(len(table) + 1)
    rivals = (torch.rand(samples, device=words.device) * span).exp().long().clamp(
        max=len(table)
    ) - 1
    expected = samples * torch.log1p(1 / (rivals + 1.0)) / span
    others = (features @ functional.embedding(rivals, table).T).float() - expected.log()
    others = others.masked_fill(rivals == words.unsqueeze(-1), torch.finfo(others.dtype).min)
    own = (features * functional.embedding(words, table)).sum(-1).float()
    return own - torch.logaddexp(own, others.logsumexp(-1))


class LinearDecoder(nn.Module):
    """Each word from its own sense mix alone. Tied, it is a nearest-neighbour search."""

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        self.samples = config.negative_samples
        self.output = (
            None
            if config.tie_decoder
            else nn.Linear(config.embedding_size, config.vocab_size, bias=False)
        )

    def table(self, embeddings: Tensor) -> Tensor:
        return embeddings if self.output is None else self.output.weight

    def generate(
        self, features: Tensor, words: Tensor, embeddings: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """The true words' log-probabilities, and every word's unless the softmax was sampled."""
        if self.training and self.samples:
            return sampled_log_probabilities(
                features, self.table(embeddings), words, self.samples
            ), None
        every = (features @ self.table(embeddings).T).float().log_softmax(-1)
        return every.gather(-1, words.unsqueeze(-1)).squeeze(-1), every

    def forward(self, mixes: Tensor, words: Tensor, mask: Tensor, embeddings: Tensor) -> Decoded:
        log_probabilities, every = self.generate(mixes, words, embeddings)
        best = None if self.training or every is None else every.max(-1).indices
        return Decoded(log_probabilities, best, best, log_probabilities)


class PointerDecoder(LinearDecoder):
    """A pointer-generator (See et al. 2017), whose GRU reads each sense mix and the word before.

        P(word) = blend · (attention on the positions that hold it) + (1 − blend) · softmax

    Attention needs only to find its own position to copy the word, whatever the senses say.
    In eval mode it is fed its own predictions.
    """

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__(config)
        width = config.embedding_size
        self.blend, self.teacher_forcing = config.pointer_blend, config.teacher_forcing
        self.cell = nn.GRUCell(2 * width, width)
        self.pointer, self.generator = nn.Linear(width, width), nn.Linear(width, width)

    def forward(self, mixes: Tensor, words: Tensor, mask: Tensor, embeddings: Tensor) -> Decoded:
        slots = reading_slots(mask, reverse=False)
        memory = to_reading_order(mixes, slots).transpose(0, 1)
        words, real = (to_reading_order(x.unsqueeze(-1), slots)[..., 0].T for x in (words, mask))
        forcing = self.teacher_forcing if self.training else 0.0

        state, previous = torch.zeros_like(memory[:, 0]), torch.zeros_like(memory[:, 0])
        states, predictions = [], []
        for mix, word in zip(memory.unbind(1), words.unbind(1), strict=True):
            state = self.cell(torch.cat([mix, previous], dim=-1), state.to(mix.dtype))
            states.append(state)
            if forcing < 1:
                predictions.append(self._best_word(state, memory, words, real, embeddings))
                word = torch.where(
                    torch.rand(word.shape, device=word.device) < forcing, word, predictions[-1]
                )
            previous = functional.embedding(word, embeddings)

        hidden = torch.stack(states, dim=1)
        generated, every = self.generate(self.generator(hidden), words, embeddings)
        copied = (
            self._attention(hidden, memory, real) * (words.unsqueeze(1) == words.unsqueeze(2))
        ).sum(-1)
        log_probabilities = torch.logaddexp(
            generated + math.log(1 - self.blend), (self.blend * copied + 1e-20).log()
        )

        def in_text_order(values: Tensor) -> Tensor:
            return to_text_order(values.T.unsqueeze(-1), slots)[..., 0]

        if self.training or every is None:
            return Decoded(in_text_order(log_probabilities), None, None, in_text_order(generated))
        return Decoded(
            *map(
                in_text_order,
                (log_probabilities, torch.stack(predictions, dim=1), every.argmax(-1), generated),
            )
        )

    def _attention(self, hidden: Tensor, memory: Tensor, real: Tensor) -> Tensor:
        return masked_softmax((self.pointer(hidden) @ memory.mT).float(), real.unsqueeze(1))

    @torch.no_grad()
    def _best_word(
        self, state: Tensor, memory: Tensor, words: Tensor, real: Tensor, embeddings: Tensor
    ) -> Tensor:
        probabilities = (1 - self.blend) * (
            self.generator(state) @ self.table(embeddings).T
        ).float().softmax(-1)
        attention = self._attention(state.unsqueeze(1), memory, real)[:, 0]
        return probabilities.scatter_add(1, words, self.blend * attention).argmax(-1)


DECODERS = {"linear": LinearDecoder, "pointer": PointerDecoder}
