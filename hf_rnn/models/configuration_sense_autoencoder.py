"""Settings of the sense autoencoder (Tutek 2022, chapter 4)."""

from typing import Any, ClassVar, Literal

from hf_rnn.core.settings import Count, Positive, Probability, Share, Weight

from .configuration_base import WordModelConfig
from .configuration_regularized_rnn import RegularizedRNNConfig


class SenseAutoencoderConfig(WordModelConfig):
    """An encoder that maps each word in context to a few entries of one shared inventory.

    Args:
        encoder_type: The thesis's `gru` or `transformer`, `context`, which moves a word's
            own vector towards a weighted mean of the words nearby; or `neighbours`, which moves it
            by what attention finds there.
        context_strength: How far `context` moves a vector of length 1.
        context_emphasis: In eval mode, how much more a sense weighs for lying along that move.
        context_affinity: In eval mode, how much more `context` heeds the words that are related to
            the one that it moves.
        context_gate: Whether `context` hardly moves a word that tells little, such as "the".
        detail_senses: Above zero, a word keeps the k senses that it has alone, and its context
            weighs them. This many more then bring the mix close to the word's state.
        stand_ins: Whether an unknown word is read through the entries that its spelling suggests.
        hidden_size: Half the encoder's inner width: for the GRU, the units in each direction.
        num_hidden_layers: Layers of the GRU or the Transformer.
        num_senses: The size of the inventory. A sense is as wide as a word vector.
        selector: The thesis's `gumbel`, `mh-gumbel`, `kuma` or `vqvae`, or `pursuit`.
        senses_per_word: k. `gumbel` and `vqvae` always choose one.
        sense_dropout: The share of the inventory that is hidden from each training batch.
        context_sharpness: Above zero, in eval mode, a word keeps the senses that it has alone, and
            this is how strongly its context reweighs them.
        commitment_cost: The weight of eq. 4.15, for `vqvae`.
        normalize_codes: Whether `vqvae` compares states and senses by their directions alone.
        standardize_energies: Whether the Gumbel selectors standardize their queries over the
            batch and compare them with the senses' directions, which prevents a collapse.
        restart_after: The training steps after which a sense that nothing has chosen is moved
            to some word's state; 0 for never.
        decoder_type: `linear` or `pointer`.
        tie_decoder: Whether the decoder's output weights are the word vectors.
        pointer_blend: The share of the pointer decoder's probability that comes from copying.
        generator_weight: The weight of a second loss on the pointer decoder, for reading the words
            back without copying.
        teacher_forcing: The chance that it is fed the true previous word in training.
        negative_samples: Words drawn for a sampled softmax in training; 0 for the full one.
        reconstruction_weight: The weight of the decoder's loss.
        classifier: `RegularizedRNNConfig` settings for the sequence classifier on top.
    """

    model_type = "sense-autoencoder"
    lacks: ClassVar[dict[str, str]] = {
        "RELEVANCE_PROPAGATION": "its choice of senses passes no relevance on"
    }

    # Not `encoder` and `decoder`: transformers takes those for nested configs.
    encoder_type: Literal["gru", "transformer", "neighbours", "context"] = "gru"
    hidden_size: Positive = 150
    num_hidden_layers: Positive = 2
    num_senses: Positive = 2000
    selector: Literal["gumbel", "mh-gumbel", "kuma", "vqvae", "pursuit"] = "mh-gumbel"
    senses_per_word: Positive = 2
    sense_dropout: Share = 0.0
    context_sharpness: Weight = 0.0
    commitment_cost: Weight = 0.25
    normalize_codes: bool = False
    restart_after: Count = 0
    decoder_type: Literal["linear", "pointer"] = "linear"
    tie_decoder: bool = True
    pointer_blend: Share = 0.5
    generator_weight: Weight = 0.0
    teacher_forcing: Probability = 1.0
    negative_samples: Count = 0
    reconstruction_weight: Weight = 1.0
    classifier: dict[str, Any] | None = None
    unk_token_id: Count = 1
    context_strength: Weight = 0.8
    context_emphasis: Weight = 2.2
    stand_ins: bool = False
    standardize_energies: bool = False
    context_affinity: Weight = 0.0
    context_gate: bool = True
    detail_senses: Count = 0

    def classifier_config(self) -> RegularizedRNNConfig:
        """The regularized RNN that reads the sense mixes in place of word vectors."""
        settings = {"variant": "base", "hidden_size": self.hidden_size} | (self.classifier or {})
        if settings["variant"] == "mlm":
            raise ValueError("The mlm variant predicts words, and this classifier reads senses.")
        fixed = {"vocab_size": 1, "embedding_size": self.embedding_size, "freeze_embeddings": True}
        return RegularizedRNNConfig(
            **settings | fixed, num_labels=self.num_labels, problem_type=self.problem_type
        )

    def check(self) -> None:
        super().check()
        if self.senses_per_word > int(self.num_senses * (1 - self.sense_dropout)):
            raise ValueError("senses_per_word is more than the senses that sense_dropout leaves.")
        if self.detail_senses and (self.encoder_type, self.selector) != ("context", "pursuit"):
            raise ValueError("detail_senses needs the context encoder and the pursuit selector.")
