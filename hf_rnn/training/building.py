"""The model and tokenizer that a run starts from: new ones, or a checkpoint's, extended."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification

from ..data import vectors, vocabulary
from ..data.vectors.picking import Vectors
from ..data.vectors.space import VectorSpace, special_rows, stack, word_rows
from ..errors import InputError
from ..inference.classifier import Classifier
from ..inference.loading import FAMILIES
from ..inference.running import label_list
from ..models.tokenization_word import SPECIAL_TOKENS, WordTokenizer
from .recipes import SENSES, Recipe

logger = logging.getLogger(__name__)


def new_classifier(
    recipe: Recipe, counts: Counter[str], labels: Sequence[str], source: str, language: str
) -> Classifier:
    """An untrained classifier over the training words and the source's common ones."""
    words, found = vocabulary.gather(
        counts, source, recipe.training.vocab_size, recipe.training.min_number_count
    )
    width = recipe.model["embedding_size"]
    space = VectorSpace.fit(stack(found, list(found)), width) if found else None
    table = torch.cat([special_rows(width), word_rows(words, found, space, width)])
    model = _assemble(recipe, labels, table, space, vector_source=source if found else None)
    return Classifier(model, _tokenizer(recipe, words, language))


def extended_classifier(
    start: Classifier,
    recipe: Recipe,
    counts: Counter[str],
    labels: Sequence[str],
    source: str | None,
) -> Classifier:
    """A copy of `start` with these labels, and with rows for the training words that it lacks.

    Args:
        source: Where the checkpoint's vector source is now, if it has moved.
    """
    config, known = start.model.config, start.tokenizer.get_vocab()
    old_words = _words_of(start.tokenizer)
    frequent = vocabulary.candidates(
        counts, recipe.training.vocab_size, recipe.training.min_number_count
    )
    wanted = [word for word in frequent if word not in known]
    transform = getattr(start.model.base_model, "vector_transform", None)
    space = None if transform is None else VectorSpace(transform.mean, transform.projection)
    found = _vectors_again(start, old_words[:200], wanted, space, source)
    words = vocabulary.choose(wanted, counts, found or {})

    # Trainable rows must stay the last ones, so words added after them are trainable too.
    trainable = (
        config.trainable_words + len(words) if found is None or config.trainable_words else 0
    )
    table = start.model.get_input_embeddings().weight.detach()
    table = torch.cat([table, word_rows(words, found or {}, space, config.embedding_size)])
    source = source or config.vector_source
    model = _assemble(recipe, labels, table, space, vector_source=source, trainable_words=trainable)
    _copy_weights(start.model, model)
    return Classifier(model, _tokenizer(recipe, old_words + words, start.tokenizer.language))


def classifier_on_senses(
    start: Any, recipe: Recipe, labels: Sequence[str], source: str | None
) -> Classifier:
    """A new chapter 3 classifier on the frozen sense encoder of `start`, with its vocabulary."""
    if source is not None or recipe.model["variant"] == "mlm":
        raise InputError(
            "A classifier on a sense model reads its senses, so takes neither --vectors "
            "nor variant=mlm."
        )
    settings = start.model.config.to_dict() | _labelling(labels) | {"classifier": recipe.model}
    model = AutoModelForSequenceClassification.from_config(FAMILIES[SENSES].from_dict(settings))
    model.base_model.load_state_dict(start.model.base_model.state_dict())
    return Classifier(
        model, _tokenizer(recipe, _words_of(start.tokenizer), start.tokenizer.language)
    )


def _words_of(tokenizer: WordTokenizer) -> list[str]:
    return tokenizer.convert_ids_to_tokens(range(len(SPECIAL_TOKENS), len(tokenizer)))


def _labelling(labels: Sequence[str]) -> dict[str, Any]:
    return {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "problem_type": "single_label_classification",
    }


def _vectors_again(
    start: Classifier,
    probes: list[str],
    words: list[str],
    space: VectorSpace | None,
    given: str | None,
) -> Vectors | None:
    """Vectors for `words` from the checkpoint's own source, or None if that is not to be had."""
    source = given or start.model.config.vector_source
    if space is None and given is not None:
        raise InputError(
            "This model has no vector source for new words to come from. Leave out --vectors."
        )
    if space is None or source is None or not words:
        return None
    try:
        found = vectors.fetch(source, probes + words, 0)
        if not _is_same_space(start, found, [word for word in probes if word in found], space):
            raise InputError(f"{source} does not hold the vectors that this model was built on.")
    except InputError as error:
        if given is not None:
            raise
        logger.warning("New words get trainable rows, as their vectors are not at hand. %s", error)
        return None
    return found


def _is_same_space(
    start: Classifier, found: Vectors, probes: list[str], space: VectorSpace
) -> bool:
    if not probes or len(found[probes[0]]) != len(space.mean):
        return False
    rows = start.model.get_input_embeddings().weight[start.tokenizer.convert_tokens_to_ids(probes)]
    return bool(torch.cosine_similarity(rows, space(stack(found, probes))).mean() > 0.5)


def _copy_weights(old: Any, new: Any) -> None:
    """Copy all but the embeddings, and the output row of each label that both models have."""
    ours, theirs = new.state_dict(), old.state_dict()
    shared = [
        key for key in ours | theirs if not key.startswith(("classifier.", "model.embeddings."))
    ]
    if any(
        key not in ours or key not in theirs or ours[key].shape != theirs[key].shape
        for key in shared
    ):
        raise InputError(
            "With --from, --set cannot change the model's shape. Leave out one of them."
        )
    new.load_state_dict({key: theirs[key] for key in shared}, strict=False)
    old_labels = label_list(old.config)
    for row, label in enumerate(label_list(new.config)):
        if label in old_labels:
            for key in ("classifier.weight", "classifier.bias"):
                ours[key][row] = theirs[key][old_labels.index(label)]


def _assemble(
    recipe: Recipe, labels: Sequence[str], table: Tensor, space: VectorSpace | None, **more: Any
) -> Any:
    config = FAMILIES[recipe.family](
        vocab_size=len(table),
        vector_source_size=0 if space is None else len(space.mean),
        **recipe.model | _labelling(labels) | more,
    )
    model = AutoModelForSequenceClassification.from_config(config)
    model.get_input_embeddings().load_state_dict({"weight": table})
    if space is not None:
        model.base_model.vector_transform.load_state_dict(dataclasses.asdict(space))
    return model


def _tokenizer(recipe: Recipe, words: Sequence[str], language: str) -> WordTokenizer:
    return WordTokenizer(
        words=words,
        language=language,
        keep_punctuation=recipe.training.keep_punctuation,
        spell=recipe.model.get("ngram_size", 0) > 0,
        model_max_length=recipe.training.max_length,
    )
