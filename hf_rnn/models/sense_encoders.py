"""Ways to read a word in its context (Tutek 2022, eq. 4.12).

Each maps `(batch, words, embedding_size)` and a mask to states of the same shape.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from transformers import initialization

from .attention import masked_softmax
from .configuration_sense_autoencoder import SenseAutoencoderConfig
from .recurrent import BidirectionalLayer


class ZeroLinear(nn.Linear):
    """A linear layer that starts at zero."""

    def reset_parameters(self) -> None:
        initialization.zeros_(self.weight)
        initialization.zeros_(self.bias)


class GRUEncoder(nn.Module):
    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        width = 2 * config.hidden_size
        self.layers = nn.ModuleList(
            BidirectionalLayer("gru", width if depth else config.embedding_size, config.hidden_size)
            for depth in range(config.num_hidden_layers)
        )
        self.output = nn.Linear(width, config.embedding_size)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            vectors = layer(vectors, mask)[0]
        return self.output(vectors)


class TransformerEncoder(nn.Module):
    """Pre-norm layers with two heads, and sinusoidal positions that count only real words."""

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        width = 2 * config.hidden_size
        self.input = nn.Linear(config.embedding_size, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, 2, 2 * width, dropout=0.0, batch_first=True, norm_first=True
            )
            for _ in range(config.num_hidden_layers)
        )
        self.output = nn.Linear(width, config.embedding_size)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        states = self.input(vectors)
        rates = 1e-4 ** torch.linspace(0, 1, states.size(2) // 2, device=mask.device)
        angles = mask.cumsum(1).unsqueeze(-1) * rates
        states = states + 0.1 * torch.cat([angles.sin(), angles.cos()], dim=-1).to(states.dtype)
        # A text without words may attend to its padding; otherwise its softmax would be NaN.
        hidden = ~mask & mask.any(1, keepdim=True)
        for layer in self.layers if mask.size(1) else ():
            states = layer(states, src_key_padding_mask=hidden)
        return self.output(states)


class NeighbourEncoder(nn.Module):
    """A word's own vector, moved by the words around it.

        c = attention over the other words within reach        h = e + g ⊙ c + MLP([e; c; e ⊙ c])

    Attention mixes the neighbours' vectors as they are, so "river" pulls "bank" towards rivers
    from the first step. The correction starts at zero, which makes the untrained model plain
    sparse coding of the word vectors.
    """

    REACH, HEADS, KEY_SIZE = 24, 2, 32

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        width, inner = config.embedding_size, 2 * config.hidden_size
        self.query_and_key = nn.Linear(width, 2 * self.HEADS * self.KEY_SIZE)
        self.distance_bias = nn.Embedding(2 * self.REACH + 1, self.HEADS)
        self.similarity_weight = nn.Embedding(1, self.HEADS)
        self.hidden = nn.Linear((2 + self.HEADS) * width, inner)
        self.correction = ZeroLinear(inner, width)
        self.gates = ZeroLinear(inner, 1 + self.HEADS)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        places = mask.cumsum(1)
        distances = places.unsqueeze(1) - places.unsqueeze(2)
        visible = mask.unsqueeze(1) & (distances != 0) & (distances.abs() <= self.REACH)
        queries, keys = (
            self.query_and_key(vectors).unflatten(2, (2, self.HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        energies = queries @ keys.mT / self.KEY_SIZE**0.5
        energies = energies + self.distance_bias(
            distances.clamp(-self.REACH, self.REACH) + self.REACH
        ).permute(0, 3, 1, 2)
        energies = energies + self.similarity_weight.weight.view(-1, 1, 1) * (
            vectors @ vectors.mT
        ).unsqueeze(1)
        contexts = (masked_softmax(energies, visible.unsqueeze(1)) @ vectors.unsqueeze(1)).unbind(1)

        hidden = nn.functional.gelu(
            self.hidden(torch.cat([vectors, *contexts, vectors * contexts[0]], dim=-1))
        )
        sources = zip(self.gates(hidden).split(1, dim=-1), (vectors, *contexts), strict=True)
        return sum((gate * source for gate, source in sources), vectors + self.correction(hidden))


class ContextEncoder(nn.Module):
    """A word's direction, moved towards the words within reach.

        c_i = unit(Σ_{j≠i} w(e_j) d(|i − j|) e_j)        h_i = unit(e_i) + s tanh(10 w(e_i)) c_i

    w says how much a word tells of its neighbours, and d how that fades with distance. Both are
    learnt by predicting e_i from c_i. The tanh is there only with `context_gate`. An unknown word
    has only its context.
    """

    REACH, HIDDEN_SIZE = 24, 32
    FULLY_RELATED = 0.5  # A higher cosine counts no more, or a word's repeats would be its context.

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__()
        self.config = config
        self.informativeness = nn.Sequential(
            nn.Linear(config.embedding_size, self.HIDDEN_SIZE),
            nn.GELU(),
            nn.Linear(self.HIDDEN_SIZE, 1),
            nn.Sigmoid(),
        )
        self.log_closeness = nn.Embedding(self.REACH + 1, 1)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        places, weights = mask.cumsum(1), self.informativeness(vectors)
        distances = (places.unsqueeze(1) - places.unsqueeze(2)).abs()
        visible = mask.unsqueeze(1) & (distances > 0) & (distances <= self.REACH)
        closeness = self.log_closeness(distances.clamp(max=self.REACH)).squeeze(-1).exp() * visible
        words = normalize(vectors, dim=-1)
        if self.config.context_affinity and not self.training:  # It would give e_i away.
            related = (words @ words.mT).clamp(max=self.FULLY_RELATED)
            closeness = closeness * (self.config.context_affinity * related).exp()
        contexts = normalize((closeness @ (weights * vectors)).to(vectors.dtype), dim=-1)
        if self.config.context_gate:
            known = vectors.any(-1, keepdim=True)
            contexts = torch.where(known, (10 * weights.detach()).tanh(), 1) * contexts
        return words + self.config.context_strength * contexts


ENCODERS = {
    "context": ContextEncoder,
    "gru": GRUEncoder,
    "transformer": TransformerEncoder,
    "neighbours": NeighbourEncoder,
}
