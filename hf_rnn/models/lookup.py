"""The layers of the `lookup` variant, which does most of its work on each word alone."""

import torch
from torch import Tensor, nn

from .configuration_regularized_rnn import RegularizedRNNConfig


class LookupLayers(nn.Module):
    """With x a word's vector and h_t the state of a narrow RNN that reads u:

        u = [x ; ReLU(M x)]
        [a_t ; z_t] = A u + [W h_t ; 0]
        energy_t = v · tanh(a_t)        features_t = ReLU(z_t)

    u and A u depend on the word alone, so a trained model looks them up in a table. W is small:
    it reaches a_t and only the first `context_size` features.
    """

    def __init__(self, config: RegularizedRNNConfig) -> None:
        super().__init__()
        self.sizes = [config.attention_size, config.feed_forward_size]
        self.word_layer = nn.Linear(config.embedding_size, config.word_layer_size)
        self.from_word = nn.Linear(config.input_size, sum(self.sizes))
        self.from_context = nn.Linear(
            2 * config.hidden_size, config.attention_size + config.context_size, bias=False
        )
        self.energy = nn.Linear(config.attention_size, 1, bias=False)

    def widened(self, vectors: Tensor) -> Tensor:
        """From x to u."""
        return torch.cat([vectors, self.word_layer(vectors).relu()], dim=-1)

    def summed(self, word_terms: Tensor, states: Tensor) -> list[Tensor]:
        """a and z, from A u and h."""
        context = self.from_context(states)
        unseen = word_terms.size(-1) - context.size(-1)
        return list((word_terms + nn.functional.pad(context, (0, unseen))).split(self.sizes, -1))

    def forward(self, word_terms: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
        """
        Args:
            word_terms: A u, `(batch, words, attention_size + feed_forward_size)`.
            states: h, `(batch, words, 2 * hidden_size)`.

        Returns:
            The energies, `(batch, words)`, and the features, `(batch, words, feed_forward_size)`.
        """
        for_attention, for_features = self.summed(word_terms, states)
        return self.energy(for_attention.tanh()).squeeze(-1), for_features.relu()
