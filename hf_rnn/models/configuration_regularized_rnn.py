"""Settings of the regularized RNN classifier (Tutek 2022, chapter 3)."""

from typing import Literal

from .configuration_base import WordModelConfig
from .settings import Count, Positive, Share, Weight


class RegularizedRNNConfig(WordModelConfig):
    """A bidirectional RNN under attention, and the way its states are kept true to their words.

    Args:
        cell: The recurrent cell.
        hidden_size: Units in *each* direction.
        num_hidden_layers: Recurrent layers.
        attention: How a state is scored.
        dropout: Dropout between recurrent layers and on the attention summary.
        variant: `base` (nothing), `concat` (eq. 3.2), `residual` (eq. 3.3), `tying` (eq. 3.4)
            or `mlm` (eq. 3.5).
        tying_norm: The distance that `tying` shrinks. `elastic` is the mean of the other two.
        tying_weight: δ.
        mlm_weight: η.
        mlm_probability: The share of words that `mlm` masks.
    """

    model_type = "regularized-rnn"

    cell: Literal["rnn", "gru", "lstm"] = "lstm"
    hidden_size: Positive = 150
    num_hidden_layers: Positive = 1
    attention: Literal["additive", "dot"] = "additive"
    dropout: Share = 0.0
    variant: Literal["base", "concat", "residual", "tying", "mlm"] = "tying"
    tying_norm: Literal["l1", "l2", "elastic"] = "l2"
    tying_weight: Weight = 10.0
    mlm_weight: Weight = 0.3
    mlm_probability: Share = 0.15
    unk_token_id: Count = 1
    mask_token_id: Count = 3

    @property
    def state_size(self) -> int:
        """The width of the states that attention reads."""
        return 2 * self.hidden_size + (self.embedding_size if self.variant == "concat" else 0)

    def check(self) -> None:
        super().check()
        shares_space = self.variant in ("residual", "tying", "mlm")
        if shares_space and 2 * self.hidden_size != self.embedding_size:
            raise ValueError(
                f"The {self.variant} variant needs embedding_size to be twice hidden_size, "
                f"but they are {self.embedding_size} and {self.hidden_size}. Change one of them."
            )
