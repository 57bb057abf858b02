"""What all model families share: the word vectors, and saving and loading them safely."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, initialization

from hf_rnn.core.checksums import WEIGHTS_FILE, check_seal, seal
from hf_rnn.core.word_reader import SPECIAL_TOKENS, UNK

from .carried_code import CarriesCode
from .configuration_base import WordModelConfig
from .familiarity import Familiarity

if TYPE_CHECKING:
    # Saving copies every file that is imported like this, and importing pipelines takes seconds.
    from .pipeline_explain import ExplainPipeline  # noqa: F401

_CHECKED_ROWS = 16


class VectorTransform(nn.Module):
    """The map from a vector source's space to the model's, kept for words added later."""

    mean: Tensor
    projection: Tensor

    def __init__(self, source_size: int, embedding_size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(source_size))
        self.register_buffer("projection", torch.zeros(source_size, embedding_size))

    def reset_parameters(self) -> None:
        initialization.zeros_(self.mean)
        initialization.zeros_(self.projection)


class WordVectors(nn.Embedding):
    """A table that a checkpoint may hold as 8-bit multiples of `step`.

    Every loader casts those to floats, and only some can be hooked. So the table tells by its own
    values whether it still holds the multiples: real vectors are never all whole numbers.
    """

    def __init__(self, entries: int, width: int, step: float | None) -> None:
        super().__init__(entries, width)
        self.step = step
        self.register_load_state_dict_post_hook(_scale_after_loading)

    def scale(self) -> None:
        if self.step and not (self.weight.is_meta or torch.jit.is_tracing()):
            first = self.weight.data[:_CHECKED_ROWS]
            if (first == first.round()).all() and first.any():
                self.weight.data.mul_(self.step)

    def forward(self, input: Tensor) -> Tensor:
        if not torch.compiler.is_compiling():
            self.scale()
        return super().forward(input)


def _scale_after_loading(table: WordVectors, _: object) -> None:
    table.scale()


class WordPreTrainedModel(CarriesCode, PreTrainedModel):
    """Initialisation, freezing, and a checkpoint that carries its own code."""

    base_model_prefix = "model"
    # Otherwise Trainer takes `**kwargs` as a sign that the loss is already divided by the
    # number of accumulation steps.
    accepts_loss_kwargs = False
    # Auto class name → class name, for the whole family. Saving records only the saved class.
    auto_classes: ClassVar[dict[str, str]] = {}

    def __init__(self, config: WordModelConfig) -> None:
        config.check()
        super().__init__(config)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, (nn.Embedding, nn.EmbeddingBag)):
            initialization.normal_(module.weight, std=0.1)
        elif hasattr(module, "reset_parameters"):
            module.reset_parameters()  # type: ignore[operator]

    def freeze_embeddings(self) -> None:
        """Apply the config's choice, which a state dict does not carry."""
        trains = not self.config.freeze_embeddings or self.config.trainable_words > 0
        self.get_input_embeddings().requires_grad_(trains)
        if lookup := getattr(self.base_model, "lookup", None):  # Its word layer widens the vectors.
            lookup.word_layer.requires_grad_(not self.config.freeze_embeddings)

    def input_vectors(self, input_ids: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        """Every vector that stands for a word, keyed by the argument of `forward` that takes it."""
        return self.base_model.input_vectors(input_ids, **inputs)

    def _resize_token_embeddings(self, *args: Any, **kwargs: Any) -> Any:
        """An added word is no sign of a strange text."""
        table = super()._resize_token_embeddings(*args, **kwargs)
        if (own := getattr(self, "familiarity", None)) is not None:
            added = len(table.weight) - len(own.word_signs)
            own.word_signs = nn.functional.pad(own.word_signs, (0, 0, 0, added))
        return table

    def new_familiarity(self, width: int) -> Familiarity | None:
        count = self.config.mean_count
        return Familiarity(count, width, self.config.vocab_size) if count else None

    def summary_outputs(
        self,
        summary: Tensor,
        logits: Tensor,
        input_ids: Tensor | None,
        attention_mask: Tensor | None,
    ) -> dict[str, Any]:
        """What `output_summary` adds to a classifier's output. Familiarity needs `input_ids`."""
        if input_ids is None or not self.config.has_familiarity:
            return {"summary": summary}
        mask = self.base_model.word_mask(input_ids, None, attention_mask)
        with torch.autocast(summary.device.type, enabled=False):
            return {
                "summary": summary,
                "familiarity": self.familiarity(summary, logits, input_ids, mask),
            }

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        folder = Path(str(pretrained_model_name_or_path), kwargs.get("subfolder") or "")
        check_seal(folder, [WEIGHTS_FILE])
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = loaded[0] if isinstance(loaded, tuple) else loaded
        model.get_input_embeddings().scale()
        model.freeze_embeddings()
        return loaded

    def save_pretrained(
        self, save_directory: Any, *args: Any, embedding_step: float | None = None, **kwargs: Any
    ) -> Any:
        """`embedding_step` goes with a `state_dict` whose word vectors are in 8 bits."""
        module = type(self).__module__.rpartition(".")[2]
        self.config.auto_map = {
            auto: f"{module}.{name}" for auto, name in self.auto_classes.items()
        }
        self.config.__dict__.pop("custom_pipelines", None)
        if self._auto_class == "AutoModelForSequenceClassification":
            self.config.custom_pipelines = {
                "explain": {"impl": "pipeline_explain.ExplainPipeline", "pt": [self._auto_class]}
            }
        self.config.embedding_step = embedding_step or self.config.embedding_step
        super().save_pretrained(save_directory, *args, **kwargs)
        folder = Path(save_directory)
        if kwargs.get("is_main_process", True) and (folder / WEIGHTS_FILE).exists():
            seal(folder, [WEIGHTS_FILE])


class WordEncoder(WordPreTrainedModel):
    """The start of every headless model: word ids to vectors."""

    _auto_class = "AutoModel"
    _keys_to_ignore_on_load_unexpected = (r"^(classifier|maxout|decoder|head|familiarity)\.",)

    def __init__(self, config: WordModelConfig) -> None:
        super().__init__(config)
        self.embeddings: nn.Embedding = WordVectors(
            config.vocab_size, config.embedding_size, config.embedding_step
        )
        self.embedding_dropout = nn.Dropout(config.embedding_dropout)
        if config.vector_source_size:
            self.vector_transform = VectorTransform(
                config.vector_source_size, config.embedding_size
            )
        self.freeze_embeddings()

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings

    def set_input_embeddings(self, value: nn.Embedding) -> None:
        self.embeddings = value

    def input_vectors(self, input_ids: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        vectors = self.with_stand_ins(
            self._own_vectors(input_ids), input_ids, inputs.get("stand_in_ids")
        )
        return {"inputs_embeds": vectors}

    def _own_vectors(self, input_ids: Tensor) -> Tensor:
        # A batch of empty texts arrives as floats.
        vectors = self.embeddings(input_ids.long())
        if self.training and self.config.freeze_embeddings and self.config.trainable_words:
            trains = input_ids >= self.config.vocab_size - self.config.trainable_words
            vectors = torch.where(trains.unsqueeze(-1), vectors, vectors.detach())
        return vectors

    def with_stand_ins(
        self, vectors: Tensor, input_ids: Tensor | None, stand_in_ids: Tensor | None
    ) -> Tensor:
        """Add to each unknown word's vector, which is zero, the mean of its stand-ins' vectors."""
        is_needed = stand_in_ids is None and input_ids is not None and self.config.stand_ins
        if is_needed and (input_ids == SPECIAL_TOKENS.index(UNK)).any():  # type: ignore[union-attr]
            raise ValueError(
                "A text has a word that this model reads through its stand_in_ids, and none were "
                "passed. Pass all of the tokenizer's outputs, as in model(**tokenizer(...))."
            )
        if stand_in_ids is None or not stand_in_ids.numel():
            return vectors
        ids = stand_in_ids.long()
        where = (ids[..., 0] != 0).nonzero(as_tuple=True)
        # Past any hook on the embeddings, which expects to see only the words themselves.
        rows = self.embeddings.forward(ids[where]).detach()
        real = (ids[where] != 0).unsqueeze(-1).to(rows.dtype)
        means = (rows * real).sum(1) / real.sum(1)
        return vectors.index_put(where, vectors[where] + means)

    def vectors_and_mask(
        self, input_ids: Tensor | None, inputs_embeds: Tensor | None, attention_mask: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The word vectors and a boolean mask, from whichever inputs the caller gave."""
        mask = self.word_mask(input_ids, inputs_embeds, attention_mask)
        if input_ids is not None:
            inputs_embeds = self._own_vectors(input_ids)
        assert inputs_embeds is not None
        return inputs_embeds, mask

    def word_mask(
        self, input_ids: Tensor | None, inputs_embeds: Tensor | None, attention_mask: Tensor | None
    ) -> Tensor:
        if input_ids is not None and inputs_embeds is None:
            inferred = input_ids != self.config.pad_token_id
        elif input_ids is None and inputs_embeds is not None:
            inferred = torch.ones_like(inputs_embeds[..., 0], dtype=torch.bool)
        else:
            raise ValueError("Pass exactly one of input_ids and inputs_embeds.")
        return inferred if attention_mask is None else attention_mask.bool()

    def wants(self, output: str, asked: bool | None) -> bool:
        """Whether to return an optional output: the call decides, or else the config."""
        return bool(getattr(self.config, output)) if asked is None else asked
