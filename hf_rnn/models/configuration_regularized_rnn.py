"""Settings of the regularized RNN classifier (Tutek 2022, chapter 3)."""

from typing import Annotated, Literal

from hf_rnn.core.settings import (
    NGRAM_KEY_BASE,
    Attention,
    Cell,
    Count,
    Pooling,
    Positive,
    Probability,
    Share,
    Variant,
    Weight,
)

from .configuration_base import WordModelConfig

# These compare or add states and word vectors, which must therefore be equally wide.
SHARED_SPACE_VARIANTS = ("residual", "tying", "mlm")


class RegularizedRNNConfig(WordModelConfig):
    """A bidirectional RNN under attention, and the way its states are kept true to their words.

    Args:
        cell: The recurrent cell.
        hidden_size: Units in *each* direction.
        num_hidden_layers: Recurrent layers.
        attention: How a state is scored.
        dropout: Dropout between recurrent layers and on the attention summary.
        variant: `base` (nothing), `concat` (eq. 3.2), `residual` (eq. 3.3), `tying` (eq. 3.4),
            `mlm` (eq. 3.5), or `lookup`: like `concat`, but wide where it reads a word alone and
            narrow where it reads the context. Tying then shrinks the RNN's part of the state.
        tying_norm: The distance that `tying` shrinks. `elastic` is the mean of the other two.
        tying_weight: δ.
        mlm_weight: η.
        mlm_probability: The share of words that `mlm` masks.
        pooling: How energies become weights: the thesis's `softmax`, or one sigmoid gate a word.
        skip_connection: Whether each word's vector is added to its state under any variant, as
            it is under `residual`. Tying then shrinks what the RNN adds to the vector.
        feed_forward_size: The units of a ReLU layer that each word's state goes through before
            it is pooled; 0 for no such layer. Attention and tying read the states themselves.
        word_layer_size: Under `lookup`, the units of a ReLU layer on each word's vector.
        attention_size: Under `lookup`, the units from which a word's energy comes.
        context_size: Under `lookup`, how many of the feed-forward units see the RNN's state.
        deletion_weight: The weight of the deletion loss, which trains a word's contribution to
            be what deleting the word does.
        deletion_probability: The share of words that this loss deletes.
        stand_ins: Whether an unknown word is read through the entries that its spelling suggests.
        vote_ngrams: The longest n-grams that have linear votes, up to 3; 0 for no votes.
        vote_rows: The size of the votes' table, which is known once they are fitted.
        negative_slope: How much a word's evidence against a label counts, where evidence for it
            counts 1. Below 1, the words of one label do not cancel those of another.
        linear_labels: So many of the last labels have a slope of 1 all the same. They were added
            later, by fitting only their outputs.
    """

    model_type = "regularized-rnn"
    explanation_methods = ("shapley", "contribution")

    cell: Cell = "lstm"
    hidden_size: Positive = 150
    num_hidden_layers: Positive = 1
    attention: Attention = "additive"
    dropout: Share = 0.0
    variant: Variant = "tying"
    tying_norm: Literal["l1", "l2", "elastic"] = "l2"
    tying_weight: Weight = 10.0
    mlm_weight: Weight = 0.3
    mlm_probability: Share = 0.15
    unk_token_id: Count = 1
    mask_token_id: Count = 3
    pooling: Pooling = "softmax"
    skip_connection: bool = False
    feed_forward_size: Count = 0
    word_layer_size: Positive = 512
    attention_size: Positive = 32
    context_size: Positive = 128
    deletion_weight: Weight = 0.0
    deletion_probability: Share = 0.15
    stand_ins: bool = False
    vote_ngrams: Annotated[int, "a whole number from 0 to 3", 0, 4] = 0
    vote_rows: Count = 0
    negative_slope: Probability = 1.0
    linear_labels: Count = 0

    @property
    def slopes(self) -> list[float]:
        """Each label's negative slope."""
        leaky = self.num_labels - self.linear_labels
        return [self.negative_slope if label < leaky else 1.0 for label in range(self.num_labels)]

    @property
    def state_size(self) -> int:
        """The width of the last hidden state."""
        return 2 * self.hidden_size + self.embedding_size * (self.variant in ("concat", "lookup"))

    @property
    def input_size(self) -> int:
        """The width of what the first recurrent layer reads."""
        return self.embedding_size + self.word_layer_size * (self.variant == "lookup")

    def check(self) -> None:
        super().check()
        if self.vote_ngrams and self.vocab_size > NGRAM_KEY_BASE:
            raise ValueError(f"Votes need a vocabulary of at most {NGRAM_KEY_BASE:,} entries.")
        if self.vote_rows and not self.vote_ngrams:
            raise ValueError("A table of votes needs vote_ngrams to be at least 1.")
        if self.variant == "lookup" and self.context_size > self.feed_forward_size:
            raise ValueError(
                f"The lookup variant needs feed_forward_size to be at least context_size, but they "
                f"are {self.feed_forward_size} and {self.context_size}. Change one of them."
            )
        if self.variant == "lookup" and (self.skip_connection or self.attention != "additive"):
            raise ValueError("The lookup variant has additive attention and no skip_connection.")
        shares_space = self.variant in SHARED_SPACE_VARIANTS
        if (shares_space or self.skip_connection) and 2 * self.hidden_size != self.embedding_size:
            cause = f"The {self.variant} variant" if shares_space else "skip_connection"
            raise ValueError(
                f"{cause} needs embedding_size to be twice hidden_size, "
                f"but they are {self.embedding_size} and {self.hidden_size}. Change one of them."
            )
