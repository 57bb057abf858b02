"""Any Hugging Face sequence classifier, as a predictor."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..core.labels import labels_in_config
from ..core.predictor import SLOW_WORD_BUDGET, Ability
from ..core.texts import Forms
from ..models.batches import evaluating
from .foreign import ForeignPredictor
from .pretrained import piece_limit, pieces_of, sorted_batches
from .typed_words import text_of

_NO_GRADIENTS = "its word pieces cannot be traced to the words"
_LACKS = {
    Ability.ATTENTION: "its attention is spread over layers and heads, with no one weight a word",
    Ability.CONTRIBUTIONS: "its output does not split exactly over the words",
    Ability.RELEVANCE_PROPAGATION: "there are no rules here for its layers",
    Ability.STATES: "it has no recurrent state for each word",
    Ability.ATTENTION_OVERRIDE: "it has no one attention to replace",
}


class TransformerPredictor(ForeignPredictor):
    """`max_length` is the most word pieces to read of a text, if fewer than the model can."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        max_length: int | None = None,
    ) -> None:
        self._max_length = max_length
        self.model, self.tokenizer, self.name = model, tokenizer, model.config.model_type
        self.labels, self.word_budget = labels_in_config(vars(model.config)), SLOW_WORD_BUDGET
        self._has_offsets = getattr(tokenizer, "is_fast", False)
        traces = self._has_offsets and not model.config.is_encoder_decoder
        self.lacks = _LACKS | ({} if traces else {Ability.GRADIENTS: _NO_GRADIENTS})

    def batch_logits(self, texts: list[str]) -> np.ndarray:
        logits = np.empty((len(texts), len(self.labels.names)))
        with evaluating(self.model):
            for batch, rows in sorted_batches(
                self.model, self.tokenizer, texts, max_length=self._limit
            ):
                logits[batch] = rows
        return logits

    @property
    def _limit(self) -> int:
        most = piece_limit(self.model.config, self.tokenizer)
        return min(most, self._max_length or most)

    def characters_read(self, text: str) -> int:
        limit = self._limit
        if len(self._pieces(text, max_length=limit + 1)["input_ids"][0]) <= limit:
            return len(text)
        if not self._has_offsets:
            return len(text) - 1  # Where it stops is not known, but that it stops is.
        offsets = self._pieces(text, return_offsets_mapping=True)["offset_mapping"][0]
        return min(max(end for _, end in offsets), len(text) - 1)

    def _pieces(self, text: str, **options: Any) -> Any:
        return pieces_of(
            [text], self.model.config, self.tokenizer, **{"max_length": self._limit} | options
        )

    def on_vectors(self, words: Forms) -> tuple[nn.Module, Tensor, np.ndarray]:
        """For one text: the model as a function of its pieces' vectors, those vectors,
        `(1, pieces, width)`, and the word that each piece is in, or −1."""
        pieces = self._pieces(text_of(words), return_offsets_mapping=True)
        starts = np.array([word.start for word in words])
        ends = starts + [len(word.word) for word in words]
        last = np.array([end - 1 for _, end in pieces["offset_mapping"][0]])
        owners = starts.searchsorted(last, "right") - 1
        owners[last >= ends[owners]] = -1
        ids = torch.tensor(pieces["input_ids"], device=self.model.device)
        vectors = self.model.get_input_embeddings()(ids)
        is_free = torch.from_numpy(owners >= 0).to(ids.device)
        return _OnVectors(self.model, vectors, is_free), vectors, owners


class _OnVectors(nn.Module):
    """Pieces that are in no word, such as [CLS], keep their vectors whatever is passed."""

    def __init__(self, model: PreTrainedModel, vectors: Tensor, is_free: Tensor) -> None:
        super().__init__()
        self.model, self.config, self._own, self._is_free = model, model.config, vectors, is_free

    def forward(self, inputs_embeds: Tensor, attention_mask: Tensor) -> Any:
        vectors = torch.where(self._is_free[:, None], inputs_embeds.to(self._own), self._own)
        if getattr(self.config, "pad_token_id", None) is not None:
            return self.model(inputs_embeds=vectors, attention_mask=attention_mask.long())
        # Without a padding token, a decoder refuses more than one text at a time.
        outputs = [self.model(inputs_embeds=one[None]) for one in vectors]
        return type(outputs[0])(logits=torch.cat([output.logits for output in outputs]))
