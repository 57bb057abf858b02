"""Scoring a sense model on word pairs. Only the sense mix counts, never the encoder's state."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..data.benchmarks import word_pairs
from ..files.grids import Row
from ..metrics.bootstrap import estimate, mean_estimate
from ..metrics.scws import scws
from ..metrics.wic import judged_right
from ..models.batches import Batch, map_batches
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from ..results.evaluation import Estimate
from .results import ContextUse, Correlations, SenseEvaluation


class Use(NamedTuple):
    """A word in context, as normal forms. The word may be several, as "well-off" is."""

    before: list[str]
    word: list[str]
    after: list[str]


def score_senses(model: WordPreTrainedModel, tokenizer: WordTokenizer) -> SenseEvaluation:
    pairs = word_pairs.scws().rows["test"]
    uses = uses_of(pairs, tokenizer)
    unknown = np.array([not all(tokenizer.reader.known(use.word)) for use in uses])
    table = model.embeddings.weight.detach().cpu()
    return SenseEvaluation(
        scws=correlations(pairs, similarities(mixes_of(model, tokenizer, uses))),
        scws_static=correlations(pairs, similarities(static_vectors(table, tokenizer, uses))),
        scws_unknown=int(unknown.reshape(-1, 2).any(1).sum()),
        wic=_context_use(model, tokenizer),
        coarse_wsd=coarse_accuracy(model, tokenizer, rows)
        if (rows := word_pairs.coarse_wsd())
        else None,
    )


def use_of(tokenizer: WordTokenizer, text: str, start: int, end: int) -> Use:
    return Use(*map(tokenizer.tokenize, (text[:start], text[start:end], text[end:])))


def uses_of(pairs: Sequence[Row], tokenizer: WordTokenizer) -> list[Use]:
    """The two uses of each pair, one after the other."""
    return [
        use_of(tokenizer, pair[f"text{side}"], pair[f"start{side}"], pair[f"end{side}"])
        for pair in pairs
        for side in (1, 2)
    ]


def mixes_of(model: WordPreTrainedModel, tokenizer: WordTokenizer, uses: Sequence[Use]) -> Tensor:
    """Each use's `last_hidden_state`, for which no other word's senses need to be chosen."""

    def run(batch: Batch, indices: list[int]) -> Iterator[Tensor]:
        vectors, mask = model.input_vectors(**batch)["inputs_embeds"], batch["attention_mask"]
        chosen = torch.zeros_like(mask)
        for row, index in enumerate(indices):
            chosen[row, len(uses[index].before) :][: len(uses[index].word)] = True
        mixes = model.choose(vectors, model.encode(vectors, mask), chosen).mix.float().cpu()
        return (word.sum(0) for word in mixes.split(chosen.sum(1).tolist()))

    reader = tokenizer.reader
    return torch.stack(
        map_batches(model, [reader.form_inputs([*chain(*use)]) for use in uses], run)
    )


def static_vectors(table: Tensor, tokenizer: WordTokenizer, uses: Sequence[Use]) -> Tensor:
    return torch.stack([table[tokenizer.convert_tokens_to_ids(use.word)].sum(0) for use in uses])


def coarse_accuracy(
    model: WordPreTrainedModel, tokenizer: WordTokenizer, rows: Sequence[Row]
) -> Estimate:
    """Each test use gets the sense of its word whose training uses have the nearest mean."""
    uses = [use_of(tokenizer, row["text"], row["start"], row["end"]) for row in rows]
    mixes = normalize(mixes_of(model, tokenizer, uses)).numpy()
    words, senses, splits = (np.array([row[k] for row in rows]) for k in ("word", "sense", "split"))
    is_right, shares, is_test = np.zeros(len(rows)), np.zeros(len(rows)), splits == "test"
    for word in np.unique(words):
        names, tested = np.unique(senses[words == word]), (words == word) & is_test
        centres = np.stack([mixes[(senses == name) & ~is_test].mean(0) for name in names])
        nearest = (mixes[tested] @ centres.T / np.linalg.norm(centres, axis=1)).argmax(1)
        is_right[tested] = names[nearest] == senses[tested]
        for name in names:
            own = tested & (senses == name)
            shares[own] = 1 / len(names) / own.sum()
    right, weights = (is_right * shares)[is_test], shares[is_test]
    return Estimate(**estimate(lambda counts: counts @ right / (counts @ weights), len(weights)))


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
    places, labels = np.arange(len(pairs)), [pair["label"] for pair in pairs]
    first_half, scores = places < len(train) // 2, similarities(mixes_of(model, tokenizer, uses))
    real, shuffled = (
        judged_right(each, labels, first_half)[~first_half].astype(float)
        for each in (scores, similarities(mixes_of(model, tokenizer, moved)))
    )
    on_development = judged_right(scores, labels, places < len(train))[len(train) :]
    figures = (real, on_development, shuffled, real - shuffled)
    return ContextUse(*(Estimate(**mean_estimate(figure) or {}) for figure in figures))
