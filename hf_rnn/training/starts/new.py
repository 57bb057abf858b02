"""Starting from a new model."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from ...core.placeholders import DIGIT
from ...core.stand_ins import StandIns
from ...core.word_reader import SPECIAL_TOKENS, WordReader
from ...core.word_splitting import is_number
from ...data import vectors, vocabulary
from ...data.vectors import bundled
from ...data.vectors.space import VectorSpace, special_rows, stack, word_rows
from ...data.vocabulary import WordCounts
from ...models.modeling_base import WordPreTrainedModel
from ...models.tokenization_word import WordTokenizer
from ...models.torch_predictor import TorchPredictor
from ...predictors.families import FAMILIES
from ..recipes import Recipe
from .pretrained import load_network, network_for

logger = logging.getLogger(__name__)


def new_classifier(
    recipe: Recipe, counts: WordCounts, labels: Sequence[str], source: str, reader: WordReader
) -> TorchPredictor:
    """An untrained classifier over the training words and the source's common ones."""
    words, found = vocabulary.gather(counts, source, recipe.training, languages=reader.languages)
    width = recipe.model["embedding_size"]
    pretrained = network_for(recipe, source)
    if vectors.is_in_bundled_space(source) and not pretrained:
        logger.info(
            "The RNN starts from random weights: the pretrained one has another shape than this "
            "recipe asks for. Expect lower accuracy on small data."
        )
    space = VectorSpace.fit(stack(found, list(found)), width) if found and not pretrained else None
    special = special_rows(width)
    if pretrained:  # The RNN has learnt to read the vectors just as they are.
        space = VectorSpace(torch.zeros(width), torch.eye(width))
        special[SPECIAL_TOKENS.index(DIGIT)] = torch.from_numpy(bundled.number_vector())
    table = torch.cat([special, word_rows(words, found, space, width)])
    if found and recipe.model.get("stand_ins"):
        spell_rows(table, words, [word for word in words if word not in found])
    recorded = bundled.EDITION if source == bundled.NAME else source
    model = assemble(recipe, labels, table, space, vector_source=recorded if found else None)
    tokenizer = tokenizer_for(recipe, words, reader)
    if pretrained:
        english = tokenizer.reader.ids if source == bundled.NAME else {}
        load_network(model, pretrained, english)
    return TorchPredictor(model, tokenizer)


def spell_rows(table: Tensor, words: Sequence[str], without_vector: Sequence[str]) -> None:
    """Start the words that the source lacks from their stand-ins, where they have any."""
    ids = {word: row for row, word in enumerate(words, start=len(SPECIAL_TOKENS))}
    rows = {word: ids.pop(word) for word in without_vector}
    for (word, row), found in zip(rows.items(), StandIns(ids).of_each(list(rows)), strict=True):
        if entries := [SPECIAL_TOKENS.index(DIGIT)] if is_number(word) else found:
            table[row] = table[entries].mean(0)


def labelling(labels: Sequence[str]) -> dict[str, Any]:
    return {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "thresholds": None,
        "value_spread": None,
        "mean_count": 0,
        "has_familiarity": False,
    }


def assemble(
    recipe: Recipe, labels: Sequence[str], table: Tensor, space: VectorSpace | None, **more: Any
) -> WordPreTrainedModel:
    config = FAMILIES[recipe.family].config(
        vocab_size=len(table),
        vector_source_size=0 if space is None else len(space.mean),
        **recipe.model | labelling(labels) | more,
    )
    model = AutoModelForSequenceClassification.from_config(config)
    model.get_input_embeddings().load_state_dict({"weight": table})
    if space is not None:
        model.base_model.vector_transform.load_state_dict(dataclasses.asdict(space))
    return model


def tokenizer_for(
    recipe: Recipe, words: Sequence[str], reader: WordReader, stand_ins: bool = False
) -> WordTokenizer:
    return WordTokenizer(
        words=words,
        language=reader.language,
        rules=reader.splitter.rules,
        ignored_digests=reader.ignored_digests,
        reading_version=reader.reading_version,
        multilingual=reader.multilingual,
        keep_punctuation=recipe.training.keep_punctuation,
        spell=recipe.model.get("ngram_size", 0) > 0,
        stand_ins=stand_ins or recipe.model.get("stand_ins", False),
        votes=recipe.model.get("vote_ngrams", 0) > 0,
        model_max_length=recipe.training.max_length,
    )
