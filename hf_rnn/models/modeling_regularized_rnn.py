"""The regularized RNN classifier (Tutek 2022, chapter 3)."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.utils import can_return_tuple

from .attention import ENERGIES, masked_softmax, weighted_sum
from .classification import ClassifierOutput, margins, task_loss
from .configuration_regularized_rnn import RegularizedRNNConfig
from .distinct_words import distinct_words
from .modeling_base import WordEncoder, WordPreTrainedModel
from .penalties import tying_distance
from .recurrent import BidirectionalLayer

_AUTO_CLASSES = {
    "AutoModel": "RegularizedRNNModel",
    "AutoModelForSequenceClassification": "RegularizedRNNForSequenceClassification",
}


class RegularizedRNNModel(WordEncoder):
    """Eq. 3.1: h = enc(emb(x)), α = attn(h), s = Σ_t α_t h_t.

    `last_hidden_state` is h, `pooler_output` is s, and `attentions` holds α, `(batch, words)`.
    """

    config: RegularizedRNNConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES

    def __init__(self, config: RegularizedRNNConfig) -> None:
        super().__init__(config)
        widths = [config.embedding_size] + [2 * config.hidden_size] * (config.num_hidden_layers - 1)
        self.layers = nn.ModuleList(
            BidirectionalLayer(config.cell, width, config.hidden_size) for width in widths
        )
        self.dropout = nn.Dropout(config.dropout)
        self.energy = ENERGIES[config.attention](config.state_size)
        self.post_init()

    def encode(
        self, vectors: Tensor, mask: Tensor, input_ids: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """The word vectors, then each layer's states; the last are those that attention reads.

        Args:
            input_ids: The ids of `vectors`. With them, a word's occurrences may share their
                projection, and so their dropout.
        """
        first: Any = self.layers[0]
        if words := distinct_words(self, input_ids):
            inputs = self.embedding_dropout(words.pick(vectors))
            states, _ = first.over_words(inputs, words, mask)
        else:
            inputs = self.embedding_dropout(vectors)
            states, _ = first(inputs, mask)
        hidden = [vectors, states]
        for layer in self.layers[1:]:
            hidden.append(layer(self.dropout(hidden[-1]), mask)[0])
        if self.config.variant in ("concat", "residual"):
            inputs = (words.spread(inputs) if words else inputs) * mask.unsqueeze(-1)
            joins = self.config.variant == "concat"
            hidden[-1] = torch.cat([hidden[-1], inputs], dim=-1) if joins else hidden[-1] + inputs
        return tuple(hidden)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        attention_override: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> BaseModelOutputWithPooling:
        """
        Args:
            attention_override: Weights to use in place of α, `(batch, words)`. They are taken
                as given, except that padding gets none.
        """
        vectors, mask = self.vectors_and_mask(input_ids, inputs_embeds, attention_mask)
        hidden = self.encode(vectors, mask, input_ids)
        if attention_override is None:
            attention = masked_softmax(self.energy(hidden[-1]).squeeze(-1), mask)
        elif attention_override.shape == mask.shape:
            attention = attention_override.to(hidden[-1].dtype) * mask
        else:
            raise ValueError(
                f"attention_override needs one weight per word, {tuple(mask.shape)}, "
                f"not {tuple(attention_override.shape)}."
            )
        return BaseModelOutputWithPooling(
            last_hidden_state=hidden[-1],
            pooler_output=weighted_sum(attention, hidden[-1]),
            hidden_states=hidden
            if self.wants("output_hidden_states", output_hidden_states)
            else None,
            attentions=(attention,) if self.wants("output_attentions", output_attentions) else None,
        )


class RegularizedRNNForSequenceClassification(WordPreTrainedModel):
    """A linear classifier on the attention summary, whose output splits exactly over the words.

    With w and `base` the classifier's row and bias for a label, minus the mean of the others':

        contribution_t = α_t (w · h_t)        margin = base + Σ_t contribution_t
    """

    config: RegularizedRNNConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES
    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: RegularizedRNNConfig) -> None:
        super().__init__(config)
        self.model = RegularizedRNNModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.state_size, config.num_labels)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        attention_override: Tensor | None = None,
        output_contributions: bool = False,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> ClassifierOutput:
        """
        Args:
            labels: As `config.problem_type` requires. With them, `loss` is the task loss plus
                the variant's penalty. The MLM penalty needs `input_ids` and training mode.
            attention_override: Weights to use in place of α, `(batch, words)`.
            output_contributions: Whether to return `contributions` and `base`.
        """
        encoded = self.model(
            input_ids=input_ids,
            attention_mask=attention_mask,
            inputs_embeds=inputs_embeds,
            attention_override=attention_override,
            output_attentions=True,
            output_hidden_states=True,
            return_dict=True,
        )
        vectors, states = encoded.hidden_states[0], encoded.last_hidden_state
        logits = self.classifier(self.dropout(encoded.pooler_output))

        contributions = base = None
        if output_contributions:
            word_logits = encoded.attentions[0].unsqueeze(-1) * (states @ self.classifier.weight.T)
            contributions = margins(word_logits, self.config)
            base = margins(self.classifier.bias, self.config) + torch.zeros_like(logits)

        terms = {}
        if labels is not None:
            mask = self.model.word_mask(input_ids, vectors, attention_mask)
            terms["task"] = task_loss(logits, labels, self.config)
            if self.config.variant == "tying":
                distance = tying_distance(states, vectors, mask, self.config.tying_norm)
                terms["tying"] = self.config.tying_weight * distance
            if self.config.variant == "mlm" and self.training and input_ids is not None:
                chosen = torch.rand(mask.shape, device=mask.device) < self.config.mlm_probability
                terms["mlm"] = self.config.mlm_weight * self.masked_word_loss(
                    input_ids, mask, chosen
                )

        wants_attention = self.model.wants("output_attentions", output_attentions)
        wants_hidden = self.model.wants("output_hidden_states", output_hidden_states)
        return ClassifierOutput(
            loss=torch.stack(list(terms.values())).sum() if terms else None,
            logits=logits,
            hidden_states=encoded.hidden_states if wants_hidden else None,
            attentions=encoded.attentions if wants_attention else None,
            contributions=contributions,
            base=base,
            loss_terms=terms or None,
        )

    def masked_word_loss(self, input_ids: Tensor, mask: Tensor, chosen: Tensor) -> Tensor:
        """Eq. 3.5: hide the `chosen` words, encode again, and name them from their states.

        The decoder is the embedding table, detached. `<UNK>` names no word, so is never hidden.
        """
        chosen = chosen & mask & (input_ids != self.config.unk_token_id)
        hidden_ids = input_ids.masked_fill(chosen, self.config.mask_token_id)
        vectors, _ = self.model.vectors_and_mask(hidden_ids, None, mask)
        states = self.model.encode(vectors, mask, hidden_ids)[-1]
        logits = states[chosen] @ self.model.embeddings.weight.detach().T
        total = nn.functional.cross_entropy(
            logits.float(), input_ids[chosen].long(), reduction="sum"
        )
        return total / chosen.sum().clamp(min=1)
