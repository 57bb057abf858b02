"""The object that `load` returns for a sense model."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..errors import InputError
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from ..models.word_reader import SPECIAL_TOKENS, WordInputs
from ..predictors.batches import Batch, map_batches
from ..results.senses import Sense, SenseEvaluation, SharedSense, TaggedText, TaggedWord, WordSenses
from ..runtime.texts import split_texts

_NEIGHBOURS, _SHARERS = 5, 10


class SenseTagger:
    """Maps each word in context to a few senses from one shared inventory.

    Attributes:
        model: The plain Hugging Face `SenseAutoencoderModel`.
        tokenizer: Its tokenizer.
    """

    def __init__(self, model: WordPreTrainedModel, tokenizer: WordTokenizer) -> None:
        self.model = model
        self.tokenizer = tokenizer

    def __repr__(self) -> str:
        return f"SenseTagger({self.model.config.selector}, senses={self.model.config.num_senses})"

    def tag(self, texts: str | Iterable[str]) -> list[TaggedText]:
        """The senses of each word of each text. Punctuation is skipped."""
        reader = self.tokenizer.reader
        split = split_texts(reader, texts)
        chosen = self._senses([reader.form_inputs(text.forms) for text in split])
        names = self._neighbours({sense for text in chosen for word in text for sense in word})
        return [
            TaggedText(
                text.text,
                [
                    TaggedWord(
                        text.text[start:end],
                        start,
                        end,
                        [Sense(i, w, names[i]) for i, w in senses.most_common()],
                    )
                    for (start, end), senses in zip(text.spans, words, strict=True)
                ],
            )
            for text, words in zip(split, chosen, strict=True)
        ]

    def word(self, word: str) -> WordSenses:
        """The senses of a word on its own, each with the other words that share it."""
        ids = self.tokenizer(word)["input_ids"]
        if len(ids) != 1 or ids[0] < len(SPECIAL_TOKENS):
            raise InputError(
                f'"{word}" is not one word of this model\'s vocabulary. Try `senses tag` '
                "on a sentence."
            )
        vocabulary = range(len(SPECIAL_TOKENS), len(self.tokenizer))
        alone = self._senses([{"input_ids": np.array([index])} for index in vocabulary])
        uses = {index: senses for index, (senses,) in zip(vocabulary, alone, strict=True)}
        own = uses.pop(ids[0])
        names = self._neighbours(own)

        def sharers(sense: int) -> list[str]:
            users = Counter(
                {index: senses[sense] for index, senses in uses.items() if sense in senses}
            )
            return self.tokenizer.convert_ids_to_tokens(
                [index for index, _ in users.most_common(_SHARERS)]
            )

        return WordSenses(
            word, [SharedSense(i, w, names[i], sharers(i)) for i, w in own.most_common()]
        )

    def evaluate(self) -> SenseEvaluation:
        """Score the sense mixes on SCWS and WiC."""
        from .scoring import score_senses

        return score_senses(self.model, self.tokenizer)

    def _senses(self, texts: Sequence[WordInputs]) -> list[list[Counter[int]]]:
        """For each word of each text, its senses' weights. Heads that agree are added up."""

        def run(batch: Batch, indices: list[int]) -> Iterator[list[Counter[int]]]:
            output = self.model(**batch)
            for index, ids, weights in zip(
                indices, output.sense_ids.tolist(), output.sense_weights.tolist(), strict=True
            ):
                yield list(map(_merged, ids[: len(texts[index]["input_ids"])], weights))

        return map_batches(self.model, texts, run)

    @torch.no_grad()
    def _neighbours(self, senses: Iterable[int]) -> dict[int, list[str]]:
        senses = list(senses)
        words: Tensor = normalize(self.model.embeddings.weight[len(SPECIAL_TOKENS) :], dim=1)
        nearest = (
            (self.model.inventory.weight[senses] @ words.T)
            .topk(min(_NEIGHBOURS, len(words)))
            .indices
        )
        names = map(self.tokenizer.convert_ids_to_tokens, (nearest + len(SPECIAL_TOKENS)).tolist())
        return dict(zip(senses, names, strict=True))


def _merged(ids: list[int], weights: list[float]) -> Any:
    senses: Any = Counter()
    for sense, weight in zip(ids, weights, strict=True):
        senses[sense] += weight
    return +senses  # Unary plus drops the unused slots.
