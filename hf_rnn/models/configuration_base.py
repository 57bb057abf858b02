"""What the configs of all model families share."""

import dataclasses
from typing import Any, ClassVar

from transformers import PreTrainedConfig

from hf_rnn.core.checksums import CHECKSUMS
from hf_rnn.core.settings import FORMAT_VERSION, Count, Positive, Share, check_settings

from .carried_code import CarriesCode

_STOCK_FIELDS = frozenset(field.name for field in dataclasses.fields(PreTrainedConfig))


class OptionalPipelines(dict[str, Any]):
    """Given no task, `transformers.pipeline` takes the one key of a config's `custom_pipelines`.
    Ours are there to be asked for by name, so it is told of classification instead."""

    def keys(self) -> Any:
        return ["text-classification"]


class WordModelConfig(CarriesCode, PreTrainedConfig):
    """Settings of a model that reads one vector per word.

    Args:
        format_version: The layout of the checkpoint. A newer one is refused.
        embedding_size: The width of a word vector.
        embedding_dropout: Dropout on the word vectors.
        embedding_step: What the word vectors are multiples of, in a checkpoint that has them in 8
            bits. Vectors that are saved as floats are taken as they are.
        freeze_embeddings: Whether training leaves the word vectors alone.
        trainable_words: How many rows at the end of a frozen table train all the same: the
            words that fine-tuning added when their vector source was not at hand.
        vector_source: Where the word vectors came from. Loading never opens it.
        vector_source_size: The width of the source's vectors; 0 if there is no source.
        thresholds: For a multi-label classifier, the probability from which each label applies.
            By default a half.
        value_spread: For regression, the standard deviation of the training values.
        mean_count: How many mean summaries of its training texts a classifier keeps: one for each
            label, or none. A label can be added later only with them.
        has_familiarity: Whether it also has the quantiles that turn them into a familiarity.
        text_columns: The columns that were named in training, which later commands look for first.
        label_columns: Likewise.
    """

    _auto_class = "AutoConfig"
    keys_to_ignore_at_inference: ClassVar[list[str]] = [
        "hidden_states",
        "attentions",
        "contributions",
        "base",
        "loss_terms",
        "summary",
        "familiarity",
    ]
    # The methods that travel with a checkpoint. The first is the model's default.
    explanation_methods: ClassVar[tuple[str, ...]] = ("contribution", "shapley")
    # The abilities of a `Predictor` that its classifiers lack, by name, each with the reason.
    lacks: ClassVar[dict[str, str]] = {}

    format_version: Positive = FORMAT_VERSION
    vocab_size: Positive = 30_000
    embedding_size: Positive = 300
    embedding_dropout: Share = 0.0
    embedding_step: float | None = None
    freeze_embeddings: bool = True
    trainable_words: Count = 0
    vector_source: str | None = None
    vector_source_size: Count = 0
    pad_token_id: Count = 0
    thresholds: dict[str, float] | None = None
    value_spread: float | None = None
    mean_count: Count = 0
    has_familiarity: bool = False
    text_columns: list[str] | None = None
    label_columns: list[str] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        kwargs.pop(CHECKSUMS, None)
        if tasks := kwargs.get("custom_pipelines"):
            kwargs["custom_pipelines"] = OptionalPipelines(tasks)
        if str(self.vector_source).startswith("multilingual:"):  # Format 3 added its languages.
            self.vector_source = "multilingual"
        super().__post_init__(**kwargs)
        self.check()

    def check(self) -> None:
        """Refuse impossible settings.

        Models call this again, because `from_pretrained` overrides skip `__post_init__`.
        """
        if isinstance(self.format_version, int) and self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this hf_rnn "
                f"reads up to {FORMAT_VERSION}. Upgrade hf_rnn."
            )
        if not isinstance(self.embedding_step or 0, (int, float)):
            raise ValueError(f"embedding_step must be a number, not {self.embedding_step!r}.")
        check_settings(self, skip=_STOCK_FIELDS)
