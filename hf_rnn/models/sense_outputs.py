"""What the sense autoencoder gives."""

from dataclasses import dataclass

from torch import Tensor
from transformers.utils import ModelOutput


@dataclass
class SenseOutput(ModelOutput):
    """
    Args:
        last_hidden_state: The mix of each word's senses, `(batch, words, embedding_size)`.
        sense_ids: `(batch, words, k)`.
        sense_weights: `(batch, words, k)`. A word's sum to 1; unused slots and padding have 0.
        hidden_states: The word vectors, the encoder's dense states, and the mixes.
        attentions: The sense weights, which are the word's attention over the inventory.
    """

    last_hidden_state: Tensor | None = None
    sense_ids: Tensor | None = None
    sense_weights: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


@dataclass
class SensePreTrainingOutput(ModelOutput):
    """The fields of `SenseOutput`, and:

    Args:
        loss: The sum of `loss_terms`.
        predictions: The decoder's words, `(batch, words)`. Only in eval mode.
        generated: Its words without copying, which only the pointer decoder does.
        loss_terms: Each weighted loss, by name.
    """

    loss: Tensor | None = None
    predictions: Tensor | None = None
    generated: Tensor | None = None
    sense_ids: Tensor | None = None
    sense_weights: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    loss_terms: dict[str, Tensor] | None = None
