"""The regularized RNN classifier (Tutek 2022, chapter 3)."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.utils import can_return_tuple

from .attention import ENERGIES, POOLINGS, weighted_sum
from .classification import ClassifierOutput, margins, probabilities, task_loss
from .configuration_regularized_rnn import RegularizedRNNConfig
from .distinct_words import DistinctWords, distinct_words
from .modeling_base import WordEncoder, WordPreTrainedModel
from .penalties import deletion_gap, tying_distance
from .recurrent import BidirectionalLayer
from .votes import Votes

_AUTO_CLASSES = {
    "AutoModel": "RegularizedRNNModel",
    "AutoModelForSequenceClassification": "RegularizedRNNForSequenceClassification",
}


@dataclass
class EncoderOutput(BaseModelOutputWithPooling):
    """The last two are given only to the classifier, which asks for them.

    Args:
        weights: Each word's weight in the summary, `(batch, words)`.
        anchors: Where tying holds the states: at the word vectors, and if a skip connection has
            added those after dropout, at what it added.
    """

    weights: Tensor | None = None
    anchors: Tensor | None = None


class RegularizedRNNModel(WordEncoder):
    """Eq. 3.1: h = enc(emb(x)), α = attn(h), s = c Σ_t α_t h_t.

    α is a distribution over the words. The scale c is 1 under a softmax, and the gates' sum else.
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
        self,
        vectors: Tensor,
        mask: Tensor,
        input_ids: Tensor | None = None,
        stand_in_ids: Tensor | None = None,
    ) -> tuple[tuple[Tensor, ...], Tensor]:
        """The word vectors and each layer's states, of which attention reads the last; and the
        anchors of `EncoderOutput`.

        Args:
            input_ids: The ids of `vectors`. With them, a word's occurrences in the batch share
                one dropout mask, and where possible one projection.
        """
        first: Any = self.layers[0]
        if words := distinct_words(self, input_ids, stand_in_ids):
            inputs = self.embedding_dropout(words.pick(vectors))
            states, _ = first.over_words(inputs, words, mask)
        elif self.training and input_ids is not None:
            shared = DistinctWords.of(input_ids, stand_in_ids)
            kept = self.embedding_dropout(torch.ones_like(shared.pick(vectors)))
            inputs = vectors * shared.spread(kept)
            states, _ = first(inputs, mask)
        else:
            inputs = self.embedding_dropout(vectors)
            states, _ = first(inputs, mask)
        hidden = [vectors, states]
        for layer in self.layers[1:]:
            hidden.append(layer(self.dropout(hidden[-1]), mask)[0])
        adds = self.config.skip_connection or self.config.variant == "residual"
        if adds or self.config.variant == "concat":
            inputs = (words.spread(inputs) if words else inputs) * mask.unsqueeze(-1)
        if adds:
            hidden[-1] = hidden[-1] + inputs
        if self.config.variant == "concat":
            hidden[-1] = torch.cat([hidden[-1], inputs], dim=-1)
        return tuple(hidden), inputs if adds else vectors

    def attend(
        self, states: Tensor, mask: Tensor, override: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """α, `(batch, words)`, and c, `(batch, 1)`. An override replaces α and leaves c."""
        attention, scale = POOLINGS[self.config.pooling](self.energy(states).squeeze(-1), mask)
        if override is None:
            return attention, scale
        if override.shape != mask.shape:
            raise ValueError(
                f"attention_override needs one weight per word, {tuple(mask.shape)}, "
                f"not {tuple(override.shape)}."
            )
        return override.to(states.dtype) * mask, scale

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        attention_override: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        stand_in_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> EncoderOutput:
        """
        Args:
            attention_override: Weights to use in place of α, `(batch, words)`. They are taken
                as given, except that padding gets none.
            stand_in_ids: The tokenizer's, `(batch, words, stand-ins)`. A text with an unknown
                word needs them.
        """
        vectors, mask = self.vectors_and_mask(input_ids, inputs_embeds, attention_mask)
        vectors = self.with_stand_ins(vectors, input_ids, stand_in_ids)
        hidden, anchors = self.encode(vectors, mask, input_ids, stand_in_ids)
        attention, scale = self.attend(hidden[-1], mask, attention_override)
        weights = scale * attention
        return EncoderOutput(
            last_hidden_state=hidden[-1],
            pooler_output=weighted_sum(weights, hidden[-1]),
            hidden_states=hidden
            if self.wants("output_hidden_states", output_hidden_states)
            else None,
            attentions=(attention,) if self.wants("output_attentions", output_attentions) else None,
            **{"weights": weights, "anchors": anchors} if kwargs.get("for_classifier") else {},
        )


class RegularizedRNNForSequenceClassification(WordPreTrainedModel):
    """A linear classifier on the attention summary, whose output splits exactly over the words.

    With w and `base` the classifier's row and bias for a label, and v_t a word's votes for that
    label, each minus the mean of the other labels':

        contribution_t = c α_t (w · h_t) + v_t        margin = base + Σ_t contribution_t

    With a `negative_slope`, each word's logits go through a leaky ReLU before they are weighted.
    """

    config: RegularizedRNNConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES
    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: RegularizedRNNConfig) -> None:
        super().__init__(config)
        self.model = RegularizedRNNModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(config.state_size, config.num_labels)
        rows = config.vote_rows
        self.votes = Votes(rows, config.num_labels, config.vote_ngrams) if rows else None
        self.post_init()

    def input_vectors(self, input_ids: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        vectors = super().input_vectors(input_ids, **inputs)
        if self.votes is not None:
            mask = self.model.word_mask(input_ids, None, inputs.get("attention_mask"))
            vectors["vote_embeds"] = self.votes(
                inputs.get("vote_ids", _corrected(input_ids, inputs.get("stand_in_ids"))), mask
            )
        return vectors

    def word_logits(self, states: Tensor) -> Tensor:
        """What each word's state says of each label, before its weight, `(..., labels)`."""
        logits = states @ self.classifier.weight.T
        return nn.functional.leaky_relu(logits, self.config.negative_slope)

    def _pooled_logits(self, weights: Tensor, states: Tensor, drops: bool = False) -> Tensor:
        dropout = self.dropout if drops else nn.Identity()
        if self.config.negative_slope == 1:  # The map is linear, so can wait for the summary.
            return self.classifier(dropout(weighted_sum(weights, states)))
        kept = dropout(torch.ones_like(states.sum(1, keepdim=True)))
        return weighted_sum(weights, self.word_logits(states * kept)) + self.classifier.bias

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
        stand_in_ids: Tensor | None = None,
        vote_ids: Tensor | None = None,
        vote_embeds: Tensor | None = None,
        **kwargs: Any,
    ) -> ClassifierOutput:
        """
        Args:
            labels: As `config.problem_type` requires. With them, `loss` is the task loss plus
                the penalties. The MLM and deletion losses need `input_ids` and training mode.
            attention_override: Weights to use in place of α, `(batch, words)`.
            output_contributions: Whether to return `contributions` and `base`.
            stand_in_ids: As for `RegularizedRNNModel`.
            vote_ids: The tokenizer's, `(batch, words)`. By default they are worked out from
                `input_ids` and `stand_in_ids`.
            vote_embeds: Each word's votes, to use instead, `(batch, words, labels)`.
        """
        config, perturbs = (
            self.config,
            labels is not None and self.training and input_ids is not None,
        )
        mask = self.model.word_mask(input_ids, inputs_embeds, attention_mask)
        inputs = {"input_ids": input_ids, "attention_mask": mask, "stand_in_ids": stand_in_ids}
        deletes = perturbs and config.deletion_weight and attention_override is None
        if deletes:
            # Each text is read again without some of its words. In one batch, the two versions
            # share their dropout masks and their steps.
            kept = mask & (
                torch.rand(mask.shape, device=mask.device) >= config.deletion_probability
            )
            inputs = {
                key: torch.cat([rows, rows]) for key, rows in inputs.items() if rows is not None
            }
            inputs["attention_mask"] = torch.cat([mask, kept])
        encoded = self.model(
            **inputs,
            inputs_embeds=inputs_embeds,
            attention_override=attention_override,
            output_attentions=True,
            output_hidden_states=True,
            for_classifier=True,
            return_dict=True,
        )
        whole = slice(mask.size(0) if deletes else None)
        states, weights = encoded.last_hidden_state[whole], encoded.weights[whole]
        logits = self._pooled_logits(weights, states, drops=True)
        if vote_embeds is None:
            if vote_ids is None and input_ids is not None:
                vote_ids = _corrected(input_ids, stand_in_ids)
            vote_embeds = self._votes(vote_ids, mask)
        if vote_embeds is not None:
            vote_embeds = vote_embeds * mask.unsqueeze(-1)
            logits = logits + vote_embeds.sum(1)

        contributions = base = None
        if output_contributions:
            word_logits = weights.unsqueeze(-1) * self.word_logits(states)
            word_logits = word_logits if vote_embeds is None else word_logits + vote_embeds
            contributions = margins(word_logits, config)
            base = margins(self.classifier.bias, config) + torch.zeros_like(logits)

        terms = {}
        if labels is not None:
            terms["task"] = task_loss(logits, labels, config)
        if labels is not None and config.variant == "tying":
            distance = tying_distance(states, encoded.anchors[whole], mask, config.tying_norm)
            terms["tying"] = config.tying_weight * distance
        if perturbs and config.variant == "mlm" and input_ids is not None:
            chosen = torch.rand(mask.shape, device=mask.device) < config.mlm_probability
            terms["mlm"] = config.mlm_weight * self.masked_word_loss(input_ids, mask, chosen)
        if deletes:
            # The explanation claims that the kept words add what they added in the whole text.
            both = torch.cat([weights * kept, encoded.weights[whole.stop :]])
            pooled = self._pooled_logits(both, encoded.last_hidden_state)
            claimed, real = margins(pooled.float(), config).chunk(2)
            gap = deletion_gap(claimed, real, probabilities(logits, config).float())
            terms["deletion"] = config.deletion_weight * gap

        wants_attention = self.model.wants("output_attentions", output_attentions)
        wants_hidden = self.model.wants("output_hidden_states", output_hidden_states)
        return ClassifierOutput(
            loss=torch.stack(list(terms.values())).sum() if terms else None,
            logits=logits,
            hidden_states=tuple(each[whole] for each in encoded.hidden_states)
            if wants_hidden
            else None,
            attentions=(encoded.attentions[0][whole],) if wants_attention else None,
            contributions=contributions,
            base=base,
            loss_terms=terms or None,
        )

    def _votes(self, ids: Tensor | None, mask: Tensor) -> Tensor | None:
        if self.votes is None:
            return None
        if ids is None:
            warnings.warn("No vote_ids were passed, so the votes are left out.", stacklevel=2)
            return None
        return self.votes(ids, mask)

    def masked_word_loss(self, input_ids: Tensor, mask: Tensor, chosen: Tensor) -> Tensor:
        """Eq. 3.5: hide the `chosen` words, encode again, and name them from their states.

        The decoder is the embedding table, detached. `<UNK>` names no word, so is never hidden.
        """
        chosen = chosen & mask & (input_ids != self.config.unk_token_id)
        hidden_ids = input_ids.masked_fill(chosen, self.config.mask_token_id)
        vectors, _ = self.model.vectors_and_mask(hidden_ids, None, mask)
        states = self.model.encode(vectors, mask, hidden_ids)[0][-1]
        logits = states[chosen] @ self.model.embeddings.weight.detach().T
        total = nn.functional.cross_entropy(
            logits.float(), input_ids[chosen].long(), reduction="sum"
        )
        return total / chosen.sum().clamp(min=1)


def _corrected(input_ids: Tensor, stand_in_ids: Tensor | None) -> Tensor:
    """The tokenizer's `vote_ids`: an unknown word with just one stand-in is a misspelling of it."""
    if stand_in_ids is None or not stand_in_ids.numel():
        return input_ids
    is_correction = (stand_in_ids[..., 0] != 0) & (stand_in_ids[..., 1] == 0)
    return torch.where(is_correction, stand_in_ids[..., 0], input_ids)
