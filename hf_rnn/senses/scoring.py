"""Scoring a sense model on word pairs. Only the sense mix counts, never the encoder's state."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..data.benchmarks import word_pairs
from ..files.tables import Row
from ..metrics.bootstrap import mean_estimate
from ..metrics.scws import scws
from ..metrics.wic import judged_right
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from ..predictors.batches import Batch, map_batches
from ..results.audit import Estimate
from ..results.senses import ContextUse, Correlations, SenseEvaluation


class Use(NamedTuple):
    """A word in context, as ids. The word may be several, as "well-off" is."""

    before: np.ndarray
    word: np.ndarray
    after: np.ndarray


def score_senses(model: WordPreTrainedModel, tokenizer: WordTokenizer) -> SenseEvaluation:
    pairs = word_pairs.scws().rows["test"]
    uses = uses_of(pairs, tokenizer)
    unknown = np.array([tokenizer.unk_token_id in use.word for use in uses])
    return SenseEvaluation(
        scws=correlations(pairs, similarities(mixes_of(model, uses))),
        scws_static=correlations(
            pairs, similarities(static_vectors(model.embeddings.weight.detach().cpu(), uses))
        ),
        scws_unknown=int(unknown.reshape(-1, 2).any(1).sum()),
        wic=_context_use(model, tokenizer),
    )


def uses_of(pairs: Sequence[Row], tokenizer: WordTokenizer) -> list[Use]:
    """The two uses of each pair, one after the other."""

    def ids(text: str) -> np.ndarray:
        return tokenizer.reader.form_inputs(tokenizer.tokenize(text))["input_ids"]

    located = (
        (pair[f"text{side}"], pair[f"start{side}"], pair[f"end{side}"])
        for pair in pairs
        for side in (1, 2)
    )
    return [
        Use(ids(text[:start]), ids(text[start:end]), ids(text[end:]))
        for text, start, end in located
    ]


def mixes_of(model: WordPreTrainedModel, uses: Sequence[Use]) -> Tensor:
    """Each use's sense mix. An unknown word gets what the model makes of `<UNK>` in its place."""

    def run(batch: Batch, indices: list[int]) -> Iterator[Tensor]:
        vectors, mask = model.vectors_and_mask(batch["input_ids"], None, batch["attention_mask"])
        chosen = torch.zeros_like(mask)
        for row, index in enumerate(indices):
            chosen[row, len(uses[index].before) :][: len(uses[index].word)] = True
        mixes = model.choose(vectors, model.encode(vectors, mask), chosen).mix.float().cpu()
        return (word.sum(0) for word in mixes.split(chosen.sum(1).tolist()))

    return torch.stack(
        map_batches(model, [{"input_ids": np.concatenate(use)} for use in uses], run)
    )


def static_vectors(table: Tensor, uses: Sequence[Use]) -> Tensor:
    return torch.stack([table[use.word].sum(0) for use in uses])


def similarities(vectors: Tensor) -> np.ndarray:
    """The cosine of each pair, and 0 with a zero vector. Rounded, so that equal vectors tie."""
    return torch.cosine_similarity(vectors[0::2].double(), vectors[1::2].double()).numpy().round(6)


def correlations(pairs: Sequence[Row], scores: np.ndarray) -> Correlations:
    same = [pair["word1"] == pair["word2"] for pair in pairs]
    result = scws(scores, [pair["rating"] for pair in pairs], same)
    return Correlations(**{name: value and Estimate(**value) for name, value in result.items()})


def _context_use(model: WordPreTrainedModel, tokenizer: WordTokenizer) -> ContextUse:
    train, development = word_pairs.wic().rows.values()
    pairs = train + development
    uses = uses_of(pairs, tokenizer)
    others = np.random.default_rng(0).permutation(len(uses))
    moved = [uses[other]._replace(word=use.word) for use, other in zip(uses, others, strict=True)]
    tuning = np.arange(len(pairs)) < len(train) // 2
    real, shuffled = (
        judged_right(
            similarities(mixes_of(model, each)), [pair["label"] for pair in pairs], tuning
        )[~tuning].astype(float)
        for each in (uses, moved)
    )
    figures = (real, real[-len(development) :], shuffled, real - shuffled)
    return ContextUse(*(Estimate(**mean_estimate(figure) or {}) for figure in figures))
