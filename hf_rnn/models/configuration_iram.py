"""Settings of the iterative recursive attention model (Tutek 2022, chapter 5)."""

from typing import ClassVar

from hf_rnn.core.settings import Count, Positive, Share, Weight

from .configuration_base import WordModelConfig


class IRAMConfig(WordModelConfig):
    """IRAM. The parts that Table 5.3 removes are switched off with `ngram_size=0`,
    `query_layers=0` and `freeze_embeddings=True`.

    Args:
        ngram_size: The width of a character n-gram vector; 0 for none.
        ngram_buckets: Rows of the table that n-grams are hashed into.
        hidden_size: LSTM units in *each* direction.
        context_layers: LSTM layers whose states are attended over.
        query_layers: Further layers, which only build the first query.
        steps: T, the number of attention steps.
        scaled_attention: Put the first query's cell state through tanh, and divide energies by
            √width. The thesis does neither, but a cell state grows with the text, and on long
            ones each step then attends to a single word and stops learning where to look.
        overlap_weight: γ of eq. 5.3.
        summary_weight: The weight of our own penalty on later steps that attend to summaries and
            not to words. Without it they may only pass the first summary on.
        maxout_size: The width of a maxout layer.
        maxout_layers: Maxout layers before the final linear one.
        maxout_pool: Linear pieces in each maxout unit.
        dropout: Dropout after each LSTM layer and before each maxout layer.
        stand_ins: Whether an unknown word is read through the entries that its spelling suggests.
        integration_steps: The points at which integrated gradients run the model.
    """

    model_type = "iram"
    lacks: ClassVar[dict[str, str]] = {
        "CONTRIBUTIONS": "its output is not linear in the words' states",
        "RELEVANCE_PROPAGATION": "there are no rules here for its highways, controller and maxout",
        "ATTENTION_OVERRIDE": "each step's attention decides the next",
    }
    # The audit finds its attention weak, and leave-one-out is quadratic in a text's length.
    explanation_methods = ("integrated_gradients",)

    ngram_size: Count = 100
    ngram_buckets: Positive = 10_000
    hidden_size: Positive = 150
    context_layers: Positive = 1
    query_layers: Count = 1
    steps: Positive = 3
    scaled_attention: bool = False
    overlap_weight: Weight = 3e-4
    maxout_size: Positive = 200
    maxout_layers: Positive = 2
    maxout_pool: Positive = 4
    dropout: Share = 0.0
    stand_ins: bool = False
    integration_steps: Positive = 50
    summary_weight: Weight = 0.0
