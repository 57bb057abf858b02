"""The iterative recursive attention model (Tutek 2022, chapter 5)."""

import warnings
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.utils import can_return_tuple

from .char_ngrams import CharNGrams
from .classification import ClassifierOutput, task_loss
from .configuration_iram import IRAMConfig
from .distinct_words import distinct_words
from .highway import Highway
from .maxout import Maxout
from .modeling_base import WordEncoder, WordPreTrainedModel
from .penalties import attention_on_summaries, attention_overlap
from .recurrent import BidirectionalLayer
from .recursive_attention import RecursiveAttention

_AUTO_CLASSES = {
    "AutoModel": "IRAMModel",
    "AutoModelForSequenceClassification": "IRAMForSequenceClassification",
}


class IRAMModel(WordEncoder):
    """The encoding and attention phases (sections 5.1.1 and 5.1.2).

    `last_hidden_state` is the last context layer's states, `pooler_output` is the last summary,
    and `attentions` holds one tensor, `(batch, steps, words + steps - 1)`.
    """

    config: IRAMConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES

    def __init__(self, config: IRAMConfig) -> None:
        super().__init__(config)
        input_size, width = config.embedding_size + config.ngram_size, 2 * config.hidden_size
        if config.ngram_size:
            self.ngrams = CharNGrams(config.ngram_buckets, config.ngram_size)
        self.input_highway = Highway(input_size)
        self.layers = nn.ModuleList(
            BidirectionalLayer("lstm", width if depth else input_size, config.hidden_size)
            for depth in range(config.context_layers + config.query_layers)
        )
        self.dropout = nn.Dropout(config.dropout)
        self.query_highway = Highway(width)
        self.attention = RecursiveAttention(width, config.steps, config.scaled_attention)
        self.post_init()

    def input_vectors(self, input_ids: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        vectors = super().input_vectors(input_ids, **inputs)
        if self.config.ngram_size and "char_ids" in inputs:
            vectors["char_embeds"] = self.ngrams(inputs["char_ids"])
        return vectors

    def _spelling_vectors(self, char_ids: Tensor | None, vectors: Tensor) -> Tensor:
        if char_ids is not None and char_ids.numel():
            return self.ngrams(char_ids)
        if vectors.numel():
            warnings.warn("No char_ids were passed, so IRAM ignores spelling.", stacklevel=2)
        return vectors.new_zeros(*vectors.shape[:2], self.config.ngram_size)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        char_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        char_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        stand_in_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> BaseModelOutputWithPooling:
        """
        Args:
            char_ids: The tokenizer's spellings, `(batch, words, characters)`.
            char_embeds: Mean n-gram vectors to use instead, `(batch, words, ngram_size)`.
            stand_in_ids: As for `RegularizedRNNModel`.
        """
        vectors, mask = self.vectors_and_mask(input_ids, inputs_embeds, attention_mask)
        vectors = self.with_stand_ins(vectors, input_ids, stand_in_ids)
        if (
            self.config.ngram_size
            and input_ids is not None
            and char_ids is None
            and char_embeds is None
        ):
            raise ValueError(
                "This model reads each word's spelling through its char_ids, and none were passed. "
                "Pass all of the tokenizer's outputs, as in model(**tokenizer(...))."
            )
        shared_ids = input_ids if char_embeds is None else None
        words = distinct_words(self, shared_ids, char_ids, stand_in_ids)
        if words:  # Before the first LSTM, each distinct word needs to be computed only once.
            vectors = words.pick(vectors)[None]
            char_ids = None if char_ids is None else words.pick(char_ids)[None]
        if self.config.ngram_size:
            if char_embeds is None:
                char_embeds = self._spelling_vectors(char_ids, vectors)
            vectors = torch.cat([vectors, char_embeds], dim=-1)

        hidden = [words.spread(vectors[0]) if words else vectors]
        states = self.input_highway(self.embedding_dropout(vectors))
        layer: Any
        for depth, layer in enumerate(self.layers, start=1):
            is_last = depth == len(self.layers)
            if words and depth == 1:
                states, cell = layer.over_words(states[0], words, mask, is_last)
            else:
                states, cell = layer(states, mask, is_last)
            if not is_last or not self.config.query_layers:
                states = self.dropout(states)
            hidden.append(states)

        memory = hidden[self.config.context_layers]
        query = self.query_highway(cell.tanh() if self.config.scaled_attention else cell)
        summary, attention = self.attention(memory, mask, query)
        wants_hidden = self.wants("output_hidden_states", output_hidden_states)
        return BaseModelOutputWithPooling(
            last_hidden_state=memory,
            pooler_output=summary,
            hidden_states=tuple(hidden[: self.config.context_layers + 1]) if wants_hidden else None,
            attentions=(attention,) if self.wants("output_attentions", output_attentions) else None,
        )


class IRAMForSequenceClassification(WordPreTrainedModel):
    """A maxout network on IRAM's last summary (section 5.1.3), with the penalty of eq. 5.3."""

    config: IRAMConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES
    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: IRAMConfig) -> None:
        super().__init__(config)
        self.model = IRAMModel(config)
        self.dropout = nn.Dropout(config.dropout)
        widths = [2 * config.hidden_size] + [config.maxout_size] * (config.maxout_layers - 1)
        self.maxout = nn.ModuleList(
            Maxout(width, config.maxout_size, config.maxout_pool) for width in widths
        )
        self.classifier = nn.Linear(config.maxout_size, config.num_labels)
        self.familiarity = self.new_familiarity(config.maxout_size)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        char_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        char_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        stand_in_ids: Tensor | None = None,
        output_summary: bool = False,
        **kwargs: Any,
    ) -> ClassifierOutput:
        """Takes the inputs of `IRAMModel`, and `labels` and `output_summary` as the regularized
        RNN does. Its summary is the last maxout layer's output."""
        encoded = self.model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            char_ids=char_ids,
            inputs_embeds=inputs_embeds,
            char_embeds=char_embeds,
            stand_in_ids=stand_in_ids,
            output_attentions=True,
            output_hidden_states=output_hidden_states,
            return_dict=True,
        )
        features = encoded.pooler_output
        for layer in self.maxout:
            features = layer(self.dropout(features))
        logits = self.classifier(features)

        terms = {}
        if labels is not None:
            overlap = attention_overlap(encoded.attentions[0].float()).mean()
            terms["task"] = task_loss(logits, labels, self.config)
            terms["overlap"] = self.config.overlap_weight * overlap
            if self.config.summary_weight:
                passing_on = attention_on_summaries(encoded.attentions[0].float()).mean()
                terms["summaries"] = self.config.summary_weight * passing_on

        wants_attention = self.model.wants("output_attentions", output_attentions)
        return ClassifierOutput(
            loss=torch.stack(list(terms.values())).sum() if terms else None,
            logits=logits,
            hidden_states=encoded.hidden_states,
            attentions=encoded.attentions if wants_attention else None,
            loss_terms=terms or None,
            **self.summary_outputs(features, logits, input_ids, attention_mask)
            if output_summary
            else {},
        )
