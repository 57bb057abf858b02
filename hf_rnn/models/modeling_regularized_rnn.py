"""The regularized RNN classifier (Tutek 2022, chapter 3)."""

import warnings
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from transformers.utils import can_return_tuple

from .attention import ENERGIES, POOLINGS, weighted_sum
from .classification import ClassifierOutput, label_weights, margins, task_loss
from .configuration_regularized_rnn import RegularizedRNNConfig
from .distinct_words import DistinctWords, distinct_words
from .encoded import Encoded
from .lookup import LookupLayers
from .modeling_base import WordEncoder, WordPreTrainedModel
from .penalties import deletion_gap, tying_distance
from .recurrent import BidirectionalLayer
from .votes import Votes, corrected_ids

_AUTO_CLASSES = {
    "AutoModel": "RegularizedRNNModel",
    "AutoModelForSequenceClassification": "RegularizedRNNForSequenceClassification",
}
_EVERYTHING = dict.fromkeys(
    ("output_attentions", "output_hidden_states", "for_classifier", "return_dict"), True
)


class States(NamedTuple):
    """
    Attributes:
        hidden: The word vectors, and then each layer's states.
        anchors: As in `Encoded`.
        word_terms: Under `lookup`, what each word alone adds to its energy and its features.
    """

    hidden: tuple[Tensor, ...]
    anchors: Tensor
    word_terms: Tensor | None


class RegularizedRNNModel(WordEncoder):
    """Eq. 3.1: h = enc(emb(x)), α = attn(h), s = c Σ_t α_t f(h_t).

    α is a distribution over the words. The scale c is 1 under a softmax, and the gates' sum else.
    f is the feed-forward layer, or in the thesis the identity. The `lookup` variant has its own
    attention and f, which `LookupLayers` describes.
    `last_hidden_state` is h, `pooler_output` is s, and `attentions` holds α, `(batch, words)`.
    """

    config: RegularizedRNNConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES

    def __init__(self, config: RegularizedRNNConfig) -> None:
        super().__init__(config)
        widths = [config.input_size] + [2 * config.hidden_size] * (config.num_hidden_layers - 1)
        self.layers = nn.ModuleList(
            BidirectionalLayer(config.cell, width, config.hidden_size) for width in widths
        )
        self.dropout = nn.Dropout(config.dropout)
        self.lookup = LookupLayers(config) if config.variant == "lookup" else None
        if self.lookup is None:
            self.energy = ENERGIES[config.attention](config.state_size)
            self.feed_forward: nn.Module = nn.Identity()
            if size := config.feed_forward_size:
                self.feed_forward = nn.Sequential(nn.Linear(config.state_size, size), nn.ReLU())
        self.freeze_embeddings()
        self.post_init()

    def encode(
        self,
        vectors: Tensor,
        mask: Tensor,
        input_ids: Tensor | None = None,
        stand_in_ids: Tensor | None = None,
    ) -> States:
        """
        Args:
            input_ids: The ids of `vectors`. With them, a word's occurrences in the batch share
                one dropout mask, and where possible all the work on the word alone.
        """
        first: Any = self.layers[0]
        words = distinct_words(self, input_ids, stand_in_ids)
        spread = words.spread if words else nn.Identity()
        inputs = words.pick(vectors) if words else vectors
        inputs = self.lookup.widened(inputs) if self.lookup else inputs
        if not words and self.training and input_ids is not None:
            shared = DistinctWords.of(input_ids, stand_in_ids)
            kept = self.embedding_dropout(torch.ones_like(shared.pick(inputs)))
            inputs = inputs * shared.spread(kept)
        else:
            inputs = self.embedding_dropout(inputs)
        states, _ = first.over_words(inputs, words, mask) if words else first(inputs, mask)
        hidden, anchors, word_terms = [vectors, states], vectors, None
        for layer in self.layers[1:]:
            hidden.append(layer(self.dropout(hidden[-1]), mask)[0])
        if self.lookup:
            word_terms, own = spread(self.lookup.from_word(inputs)), vectors * mask.unsqueeze(-1)
            anchors = torch.cat([torch.zeros_like(hidden[-1]), own], dim=-1)
            hidden[-1] = torch.cat([hidden[-1], own], dim=-1)
        if self.config.skip_connection or self.config.variant == "residual":
            anchors = spread(inputs) * mask.unsqueeze(-1)
            hidden[-1] = hidden[-1] + anchors
        if self.config.variant == "concat":
            hidden[-1] = torch.cat([hidden[-1], spread(inputs) * mask.unsqueeze(-1)], dim=-1)
        return States(tuple(hidden), anchors, word_terms)

    def energies_and_features(
        self, states: Tensor, word_terms: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """From the last hidden states: `(batch, words)`, and `(batch, words, width)`."""
        if self.lookup is None:
            return self.energy(states).squeeze(-1), self.feed_forward(states)
        context, vectors = states.split(
            [2 * self.config.hidden_size, self.config.embedding_size], -1
        )
        if word_terms is None:
            word_terms = self.lookup.from_word(self.lookup.widened(vectors))
        return self.lookup(word_terms, context)

    def attend(
        self, energies: Tensor, mask: Tensor, override: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """α, `(batch, words)`, and c, `(batch, 1)`. An override replaces α and leaves c."""
        attention, scale = POOLINGS[self.config.pooling](energies, mask)
        if override is None:
            return attention, scale
        if override.shape != mask.shape:
            raise ValueError(
                f"attention_override needs one weight per word, {tuple(mask.shape)}, "
                f"not {tuple(override.shape)}."
            )
        return override.to(energies.dtype) * mask, scale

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
    ) -> Encoded:
        """
        Args:
            attention_override: Weights to use in place of α, `(batch, words)`. They are taken
                as given, except that padding gets none.
            stand_in_ids: The tokenizer's, `(batch, words, stand-ins)`. A text with an unknown
                word needs them.
        """
        vectors, mask = self.vectors_and_mask(input_ids, inputs_embeds, attention_mask)
        vectors = self.with_stand_ins(vectors, input_ids, stand_in_ids)
        hidden, anchors, word_terms = self.encode(vectors, mask, input_ids, stand_in_ids)
        energies, features = self.energies_and_features(hidden[-1], word_terms)
        attention, scale = self.attend(energies, mask, attention_override)
        weights = scale * attention
        parts = {"features": features, "weights": weights, "anchors": anchors}
        return Encoded(
            last_hidden_state=hidden[-1],
            pooler_output=weighted_sum(weights, features),
            hidden_states=hidden
            if self.wants("output_hidden_states", output_hidden_states)
            else None,
            attentions=(attention,) if self.wants("output_attentions", output_attentions) else None,
            **parts if kwargs.get("for_classifier") else {},
        )


class RegularizedRNNForSequenceClassification(WordPreTrainedModel):
    """A linear classifier on the attention summary, whose output splits exactly over the words.

    With w and `base` the classifier's row and bias for a label, and v_t a word's votes for that
    label, each minus the mean of the other labels':

        contribution_t = c α_t (w · f(h_t)) + v_t        margin = base + Σ_t contribution_t

    With a `negative_slope`, each word's logits go through a leaky ReLU before they are weighted.
    """

    config: RegularizedRNNConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES
    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: RegularizedRNNConfig) -> None:
        super().__init__(config)
        self.model = RegularizedRNNModel(config)
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(
            config.feed_forward_size or config.state_size, config.num_labels
        )
        rows = config.vote_rows
        self.votes = Votes(rows, config.num_labels, config.vote_ngrams) if rows else None
        self.familiarity = self.new_familiarity(self.classifier.in_features)
        self.post_init()

    def input_vectors(self, input_ids: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        vectors = super().input_vectors(input_ids, **inputs)
        if self.votes is not None:
            mask = self.model.word_mask(input_ids, None, inputs.get("attention_mask"))
            vectors["vote_embeds"] = self.votes(
                inputs.get("vote_ids", corrected_ids(input_ids, inputs.get("stand_in_ids"))), mask
            )
        return vectors

    def word_logits(self, features: Tensor) -> Tensor:
        """What each word says of each label, before its weight, `(..., labels)`."""
        logits = features @ self.classifier.weight.T
        if self.config.negative_slope == 1:
            return logits
        return torch.where(logits > 0, logits, logits * logits.new_tensor(self.config.slopes))

    def _pooled_logits(self, weights: Tensor, features: Tensor, drops: bool = False) -> Tensor:
        dropout = self.dropout if drops else nn.Identity()
        if self.config.negative_slope == 1:  # The map is linear, so can wait for the summary.
            return self.classifier(dropout(weighted_sum(weights, features)))
        kept = dropout(torch.ones_like(features.sum(1, keepdim=True)))
        return weighted_sum(weights, self.word_logits(features * kept)) + self.classifier.bias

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
        output_summary: bool = False,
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
            output_summary: Whether to return `summary` and `familiarity`.
        """
        mask = self.model.word_mask(input_ids, inputs_embeds, attention_mask)
        perturbs = labels is not None and self.training and input_ids is not None
        kept = self._kept_words(mask) if perturbs and attention_override is None else None
        encoded, shortened = self._encode(
            kept,
            input_ids=input_ids,
            attention_mask=mask,
            inputs_embeds=inputs_embeds,
            stand_in_ids=stand_in_ids,
            attention_override=attention_override,
        )
        if vote_embeds is None:
            vote_embeds = self._votes(input_ids, stand_in_ids, vote_ids, mask)
        features, weights = encoded.features, encoded.weights
        votes = vote_embeds * mask.unsqueeze(-1)

        logits = self._pooled_logits(weights, features, drops=True) + votes.sum(1)

        contributions = base = None
        if output_contributions:
            contributions = margins(
                weights.unsqueeze(-1) * self.word_logits(features) + votes, self.config
            )
            base = margins(self.classifier.bias, self.config) + torch.zeros_like(logits)
        terms = {}
        if labels is not None:
            terms = self._loss_terms(logits, labels, encoded, mask, input_ids if perturbs else None)
        if shortened and kept is not None:
            terms["deletion"] = self._deletion_loss(logits, encoded, shortened, kept)
        return ClassifierOutput(
            loss=torch.stack(list(terms.values())).sum() if terms else None,
            logits=logits,
            hidden_states=encoded.hidden_states
            if self.model.wants("output_hidden_states", output_hidden_states)
            else None,
            attentions=encoded.attentions
            if self.model.wants("output_attentions", output_attentions)
            else None,
            contributions=contributions,
            base=base,
            loss_terms=terms or None,
            **self.summary_outputs(encoded.pooler_output, logits, input_ids, mask)
            if output_summary
            else {},
        )

    def _kept_words(self, mask: Tensor) -> Tensor | None:
        """The words of the shortened texts that the deletion loss reads, if there is that loss."""
        if not self.config.deletion_weight:
            return None
        return mask & (
            torch.rand(mask.shape, device=mask.device) >= self.config.deletion_probability
        )

    def _encode(
        self, kept: Tensor | None, **inputs: Tensor | None
    ) -> tuple[Encoded, Encoded | None]:
        """The texts, and if words are `kept`, the texts without the others. The two are read in one
        batch, so that they share their dropout masks and their steps."""
        if kept is None:
            return self.model(**inputs, **_EVERYTHING), None
        doubled = {
            name: torch.cat([rows, rows]) for name, rows in inputs.items() if rows is not None
        }
        doubled["attention_mask"][len(kept) :] = kept
        both = self.model(**doubled, **_EVERYTHING)
        return both.rows(slice(len(kept))), both.rows(slice(len(kept), None))

    def _loss_terms(
        self,
        logits: Tensor,
        labels: Tensor,
        encoded: Encoded,
        mask: Tensor,
        input_ids: Tensor | None,
    ) -> dict[str, Tensor]:
        """The task's loss, and the variant's penalty. That of `mlm` needs `input_ids`."""
        config, terms = self.config, {"task": task_loss(logits, labels, self.config)}
        if config.variant in ("tying", "lookup"):
            distance = tying_distance(
                encoded.last_hidden_state, encoded.anchors, mask, config.tying_norm
            )
            terms["tying"] = config.tying_weight * distance
        if config.variant == "mlm" and input_ids is not None:
            chosen = torch.rand(mask.shape, device=mask.device) < config.mlm_probability
            terms["mlm"] = config.mlm_weight * self.masked_word_loss(input_ids, mask, chosen)
        return terms

    def _deletion_loss(
        self, logits: Tensor, whole: Encoded, shortened: Encoded, kept: Tensor
    ) -> Tensor:
        """The contributions claim that the kept words add what they added in the whole text."""
        claimed, real = (
            margins(self._pooled_logits(weights, each.features).float(), self.config)
            for weights, each in ((whole.weights * kept, whole), (shortened.weights, shortened))
        )
        return self.config.deletion_weight * deletion_gap(
            claimed, real, label_weights(logits, self.config)
        )

    def _votes(
        self,
        input_ids: Tensor | None,
        stand_in_ids: Tensor | None,
        vote_ids: Tensor | None,
        mask: Tensor,
    ) -> Tensor:
        """Each word's votes, `(batch, words, labels)`, or a zero if there are none."""
        if vote_ids is None and input_ids is not None:
            vote_ids = corrected_ids(input_ids, stand_in_ids)
        if self.votes is not None and vote_ids is not None:
            return self.votes(vote_ids, mask)
        if self.votes is not None:
            warnings.warn("No vote_ids were passed, so the votes are left out.", stacklevel=2)
        return self.classifier.bias.new_zeros(())

    def masked_word_loss(self, input_ids: Tensor, mask: Tensor, chosen: Tensor) -> Tensor:
        """Eq. 3.5: hide the `chosen` words, encode again, and name them from their states.

        The decoder is the embedding table, detached. `<UNK>` names no word, so is never hidden.
        """
        chosen = chosen & mask & (input_ids != self.config.unk_token_id)
        hidden_ids = input_ids.masked_fill(chosen, self.config.mask_token_id)
        vectors, _ = self.model.vectors_and_mask(hidden_ids, None, mask)
        states = self.model.encode(vectors, mask, hidden_ids).hidden[-1]
        logits = states[chosen] @ self.model.embeddings.weight.detach().T
        total = nn.functional.cross_entropy(
            logits.float(), input_ids[chosen].long(), reduction="sum"
        )
        return total / chosen.sum().clamp(min=1)
