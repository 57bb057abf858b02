"""The sense autoencoder (Tutek 2022, chapter 4)."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize
from transformers import initialization
from transformers.utils import can_return_tuple

from .classification import ClassifierOutput
from .configuration_sense_autoencoder import SenseAutoencoderConfig
from .decoders import DECODERS
from .modeling_base import WordEncoder, WordPreTrainedModel
from .modeling_regularized_rnn import RegularizedRNNForSequenceClassification
from .restarts import Restarts
from .selectors import SELECTORS, Selection
from .sense_encoders import ENCODERS
from .sense_losses import coding_gap, context_prediction, cosine_gap
from .sense_outputs import SenseOutput, SensePreTrainingOutput
from .sense_weighing import along, detailed, reweighed

_AUTO_CLASSES = {
    "AutoModel": "SenseAutoencoderModel",
    "AutoModelForPreTraining": "SenseAutoencoderForPreTraining",
    "AutoModelForSequenceClassification": "SenseAutoencoderForSequenceClassification",
}
# A sense whose cosine with a word is at least this high counts fully as a meaning of that word.
_OWN_MEANING = 0.3


class Inventory(nn.Module):
    """The senses, `(num_senses, width)`, starting uniform on ±1 / num_senses."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(count, width))

    def reset_parameters(self) -> None:
        initialization.uniform_(self.weight, -1 / len(self.weight), 1 / len(self.weight))


def _spread(values: Tensor, mask: Tensor) -> Tensor:
    """`(chosen words, width)` to `(batch, words, width)`, with zeros elsewhere."""
    return values.new_zeros(*mask.shape, values.size(-1)).masked_scatter(mask.unsqueeze(-1), values)


class SenseAutoencoderModel(WordEncoder):
    """Eqs. 4.12 and 4.13: each word in context becomes a mix of at most k shared senses."""

    config: SenseAutoencoderConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__(config)
        self.encoder = ENCODERS[config.encoder_type](config)
        self.inventory = Inventory(config.num_senses, config.embedding_size)
        self.selector = SELECTORS[config.selector](config)
        patience = config.restart_after
        self.restarts = Restarts(config.num_senses, patience) if patience else None
        self.post_init()

    def encode(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(self.embedding_dropout(vectors), mask)

    def select(self, states: Tensor) -> Selection:
        """Choose senses for `(words, width)` states, from those that sense dropout leaves."""
        senses = self.inventory.weight
        if not self.training:
            return self.selector(states, senses)
        if self.restarts is not None:
            self.restarts.revive(senses, states)
        count = int(len(senses) * (1 - self.config.sense_dropout))
        left = torch.randperm(len(senses), device=senses.device)[:count]
        selection = self.selector(states, senses[left])
        if self.restarts is not None:
            self.restarts.record(left[selection.ids])
        return selection._replace(ids=left[selection.ids])

    def choose(
        self, vectors: Tensor, states: Tensor, chosen: Tensor, with_detail: bool = True
    ) -> Selection:
        """The senses at the `chosen` positions. In eval mode the context may get extra weight.

        The senses that fit a state best are mostly those of the word's usual meaning, so those
        along the context's move are weighed up. With the `context` encoder that holds only as far
        as they are related to the word, or the sentence's topic would replace its meaning. With
        `detail_senses` or `context_sharpness`, a word keeps the senses that it has alone, unless
        it is unknown.
        """
        config, vectors, states = self.config, vectors[chosen], states[chosen]
        if self.training or not len(states):
            return self.select(states)
        senses, words = self.inventory.weight, normalize(vectors, dim=-1)
        if config.detail_senses:
            own = self._weighed_alone(words, states, ~words.any(1), config.context_emphasis)
            return detailed(own, senses, states, config.detail_senses) if with_detail else own
        if config.context_sharpness:
            alone = self.encode(vectors.unsqueeze(1), chosen.new_ones(len(states), 1))[:, 0]
            unknown = (vectors == self.embeddings.weight[config.unk_token_id]).all(1)
            # Saved models of this kind give their senses in the order in which they were chosen.
            return self._weighed_alone(alone, states, unknown, config.context_sharpness, sort=False)
        selection = self.select(states)
        if config.encoder_type != "context":
            return selection
        related = (along(selection, senses, words) / _OWN_MEANING).clamp(0, 1)
        agreement = along(selection, senses, states - words)
        return reweighed(selection, senses, config.context_emphasis * related * agreement)

    def _weighed_alone(
        self, alone: Tensor, states: Tensor, unknown: Tensor, emphasis: float, sort: bool = True
    ) -> Selection:
        """The senses of each word `alone`, weighed by how well its context fits them. An unknown
        word has those of its state."""
        senses = self.inventory.weight
        selection = self.select(torch.where(unknown.unsqueeze(1), states, alone))
        # Without any context the difference is rounding error, which must stay small.
        moves = normalize(states - alone, dim=-1, eps=0.1)
        return reweighed(selection, senses, emphasis * along(selection, senses, moves), sort)

    def describe(
        self,
        vectors: Tensor,
        states: Tensor,
        selection: Selection,
        chosen: Tensor,
        output_attentions: bool | None,
        output_hidden_states: bool | None,
    ) -> SenseOutput:
        """Lay a selection for the `chosen` positions out over the batch."""
        mixes, ids, weights = (_spread(values, chosen) for values in selection[:3])
        wants_states = self.wants("output_hidden_states", output_hidden_states)
        return SenseOutput(
            last_hidden_state=mixes,
            sense_ids=ids,
            sense_weights=weights,
            hidden_states=(vectors, states, mixes) if wants_states else None,
            attentions=(weights,) if self.wants("output_attentions", output_attentions) else None,
        )

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        stand_in_ids: Tensor | None = None,
        with_detail: bool = True,
        **kwargs: Any,
    ) -> SenseOutput:
        """`with_detail=False` leaves out the `detail_senses`, which is quicker."""
        vectors, mask = self.vectors_and_mask(input_ids, inputs_embeds, attention_mask)
        vectors = self.with_stand_ins(vectors, input_ids, stand_in_ids)
        states = self.encode(vectors, mask)
        selection = self.choose(vectors, states, mask, with_detail)
        return self.describe(
            vectors, states, selection, mask, output_attentions, output_hidden_states
        )


class SenseAutoencoderForPreTraining(WordPreTrainedModel):
    """The sense encoder with a decoder that reads the words back (eq. 4.14).

    A word can be read back from its identity alone, so that loss never rewards reading the
    context. Matching `targets` that vary with the context does, and so do the two losses that the
    `context` encoder brings.
    """

    config: SenseAutoencoderConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES
    _auto_class = "AutoModelForPreTraining"

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__(config)
        self.model = SenseAutoencoderModel(config)
        self.decoder = DECODERS[config.decoder_type](config)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        targets: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        stand_in_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> SensePreTrainingOutput:
        """
        Args:
            labels: The words to read back, `(batch, words)`, with -100 where none is scored.
                By default `input_ids`.
            targets: Vectors for the mixes and the dense states to point at,
                `(batch, words, embedding_size)`, with zeros where there is none.
        """
        vectors, mask = self.model.vectors_and_mask(input_ids, inputs_embeds, attention_mask)
        vectors = self.model.with_stand_ins(vectors, input_ids, stand_in_ids)
        words = input_ids if labels is None else labels
        decodes = (
            words is not None
            and mask.numel() > 0
            and (self.config.reconstruction_weight > 0 or not self.training)
        )
        has_target = None if targets is None else targets.any(-1) & mask
        scored = mask if words is None else mask & (words != -100)
        # Selection is the costly step, so it skips the positions that no loss looks at.
        chosen = mask if decodes else scored if has_target is None else has_target

        states = self.model.encode(vectors, mask)
        # The context encoder learns from its own loss, not from how easy its states are to code.
        is_own = self.config.encoder_type == "context" and not decodes and targets is None
        selection = self.model.choose(vectors, states.detach() if is_own else states, chosen)
        senses = self.model.describe(
            vectors, states, selection, chosen, output_attentions, output_hidden_states
        )
        terms, predictions, generated = dict(selection.penalties), None, None
        if decodes and words is not None:
            table = self.model.embeddings.weight
            log_probabilities, predictions, generated, without_copying = self.decoder(
                senses.last_hidden_state, words.long().clamp(min=0), mask, table
            )
            shares = scored / scored.sum().clamp(min=1)
            config = self.config
            terms["reconstruction"] = (
                -config.reconstruction_weight * (log_probabilities * shares).sum()
            )
            if config.generator_weight:
                terms["generator"] = -config.generator_weight * (without_copying * shares).sum()
        if self.config.encoder_type == "context":
            places = scored & chosen
            terms["prediction"] = context_prediction(states[places], vectors[places])
            if not self.config.detail_senses:  # Otherwise the senses stay where they started.
                directions = normalize(self.model.inventory.weight)
                units = embedding(senses["sense_ids"][places], directions)
                mixes = senses["last_hidden_state"][places]
                terms["coding"] = coding_gap(states[places], mixes, units)
        if targets is not None and has_target is not None:
            for name, ours in (("mix", senses["last_hidden_state"]), ("state", states)):
                terms[name] = cosine_gap(ours[has_target], targets[has_target])
        return SensePreTrainingOutput(
            loss=torch.stack(list(terms.values())).sum() if terms else None,
            predictions=predictions,
            generated=generated,
            loss_terms=terms or None,
            **{key: value for key, value in senses.items() if key != "last_hidden_state"},
        )


class SenseAutoencoderForSequenceClassification(WordPreTrainedModel):
    """The regularized RNN on the mixes of a frozen sense encoder (Table 4.4)."""

    config: SenseAutoencoderConfig
    auto_classes: ClassVar[dict[str, str]] = _AUTO_CLASSES
    _auto_class = "AutoModelForSequenceClassification"

    def __init__(self, config: SenseAutoencoderConfig) -> None:
        super().__init__(config)
        self.model = SenseAutoencoderModel(config).eval()
        self.head = RegularizedRNNForSequenceClassification(config.classifier_config())
        self.familiarity = self.new_familiarity(self.classifier.in_features)
        self.freeze_embeddings()
        self.post_init()

    @property
    def classifier(self) -> nn.Linear:
        return self.head.classifier

    def freeze_embeddings(self) -> None:
        """Here the whole sense encoder plays the part of the embeddings."""
        self.model.requires_grad_(False)
        self.head.freeze_embeddings()

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.eval()
        return self

    def input_vectors(self, input_ids: Tensor, **inputs: Tensor) -> dict[str, Tensor]:
        """The sense mixes: the choice of senses has no gradient to go back through."""
        return {"sense_embeds": self.model(input_ids, **inputs, return_dict=True).last_hidden_state}

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        sense_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        attention_override: Tensor | None = None,
        output_contributions: bool = False,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        stand_in_ids: Tensor | None = None,
        output_summary: bool = False,
        **kwargs: Any,
    ) -> ClassifierOutput:
        """Takes the regularized RNN's arguments, or ready mixes as `sense_embeds`."""
        if sense_embeds is None:
            attention_mask = self.model.word_mask(input_ids, inputs_embeds, attention_mask)
            sense_embeds = self.model(
                input_ids=input_ids,
                inputs_embeds=inputs_embeds,
                attention_mask=attention_mask,
                stand_in_ids=stand_in_ids,
                return_dict=True,
            ).last_hidden_state
        self.head.config.problem_type = self.config.problem_type
        output = self.head(
            inputs_embeds=sense_embeds,
            attention_mask=attention_mask,
            labels=labels,
            attention_override=attention_override,
            output_contributions=output_contributions,
            output_attentions=self.model.wants("output_attentions", output_attentions),
            output_hidden_states=self.model.wants("output_hidden_states", output_hidden_states),
            output_summary=output_summary,
            return_dict=True,
        )
        if output_summary:
            output = replace(
                output,
                **self.summary_outputs(output.summary, output.logits, input_ids, attention_mask),
            )
        self.config.problem_type = self.head.config.problem_type
        return output
