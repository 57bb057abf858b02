"""Starting from the model that `--from` names."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from ...core.errors import InputError
from ...core.labels import Labels
from ...core.settings import FORMAT_VERSION
from ...core.word_reader import SPECIAL_TOKENS, WordReader
from ...data import vectors, vocabulary
from ...data.copies import seen_texts
from ...data.vectors.picking import Vectors
from ...data.vectors.space import VectorSpace, stack, word_rows
from ...data.vocabulary import WordCounts
from ...files.model_folders import SEEN_FILE
from ...loading import torch_predictor
from ...models.modeling_base import WordPreTrainedModel
from ...models.tokenization_word import WordTokenizer
from ...models.torch_predictor import TorchPredictor
from ...predictors.families import FAMILIES, SENSES
from ...predictors.locating import locate
from ..recipes import Recipe, inherited_settings
from .new import assemble, labelling, spell_rows, tokenizer_for

logger = logging.getLogger(__name__)

# The weights whose shapes follow the labels or the vocabulary.
_RESIZED = re.compile(r"(head\.)?classifier\.|votes\.|familiarity\.|model\.embeddings\.")


@dataclass(frozen=True)
class Start:
    """
    Attributes:
        seen: The fingerprints of the texts that it, and any model before it, has learnt from.
        lacks_hashes: Whether it has learnt from other texts too, whose fingerprints are gone.
        settings: Those of its recipe that a run from it keeps.
    """

    predictor: TorchPredictor
    seen: np.ndarray
    lacks_hashes: bool
    settings: dict[str, Any]

    @classmethod
    def named(cls, model: str) -> "Start":
        predictor, folder = torch_predictor(model), locate(model)
        for values in [*predictor.model.parameters(), *predictor.model.buffers()]:
            values.data = values.data.clone()  # Windows cannot replace a file that is mapped.
        record = folder / "training.json"
        had_lacked = record.is_file() and json.loads(record.read_bytes()).get("lacks_hashes")
        is_classifier = hasattr(predictor.model, "classifier")
        lacks = is_classifier and bool(had_lacked or not (folder / SEEN_FILE).is_file())
        settings = inherited_settings(folder) if is_classifier else {}
        return cls(predictor, seen_texts(folder), lacks, settings)

    @property
    def labels(self) -> Labels | None:
        """A sense model has none, though transformers gives its config two."""
        return self.predictor.labels if hasattr(self.predictor.model, "classifier") else None


def extended_classifier(
    start: TorchPredictor,
    recipe: Recipe,
    counts: WordCounts,
    labels: Sequence[str],
    source: str | None,
    reader: WordReader,
) -> TorchPredictor:
    """A copy of `start` with these labels, and with rows for the training words that it lacks.

    Args:
        source: Where the checkpoint's vector source is now, if it has moved.
    """
    config, old_words = start.model.config, _words_of(start.tokenizer)
    frequent = vocabulary.candidates(counts, recipe.training)
    wanted = [word for word in frequent if word not in start.reader.ids]
    transform = getattr(start.model.base_model, "vector_transform", None)
    space = None if transform is None else VectorSpace(transform.mean, transform.projection)
    found = _vectors_again(start, old_words[:200], wanted, space, source)
    words = vocabulary.choose(wanted, counts, found or {})

    table = start.model.get_input_embeddings().weight.detach()
    table = torch.cat([table, word_rows(words, found or {}, space, config.embedding_size)])
    if found and recipe.model.get("stand_ins"):
        spell_rows(table, old_words + words, [word for word in words if word not in found])
    # Trainable rows must stay the last ones, so words added after them are trainable too.
    has_trainable = (found is None and words) or config.trainable_words
    derived = {
        "vector_source": source or config.vector_source,
        "trainable_words": config.trainable_words + len(words) if has_trainable else 0,
    }
    if recipe.model.get("vote_ngrams") and set(labels) & set(start.labels.names):
        derived["vote_rows"] = config.vote_rows
    old = start.labels.names
    if recipe.model.get("negative_slope", 1) != 1 and list(labels[: len(old)]) == old:
        derived["linear_labels"] = config.linear_labels + len(labels) - len(old)
    model = assemble(recipe, labels, table, space, **derived)
    _copy_weights(start, model, labels)
    return TorchPredictor(model, tokenizer_for(recipe, old_words + words, reader))


def classifier_on_senses(
    start: TorchPredictor,
    recipe: Recipe,
    labels: Sequence[str],
    source: str | None,
    reader: WordReader,
) -> TorchPredictor:
    """A regularized RNN on the frozen sense encoder of `start`: its own if it has one."""
    if source is not None or recipe.model["variant"] == "mlm":
        raise InputError(
            "A classifier on a sense model reads its senses, so takes neither --vectors "
            "nor variant=mlm."
        )
    if recipe.model["stand_ins"] or recipe.model["vote_ngrams"]:
        raise InputError("A classifier on a sense model has neither stand_ins nor votes.")
    settings = start.model.config.to_dict() | labelling(labels)
    settings |= {
        "embedding_step": None,
        "classifier": recipe.model,
        "format_version": FORMAT_VERSION,
    }
    model = AutoModelForSequenceClassification.from_config(
        FAMILIES[SENSES].config.from_dict(settings)
    )
    if start.model.config.classifier is None:
        model.base_model.load_state_dict(start.model.base_model.state_dict())
    else:
        _copy_weights(start, model, labels)
    return TorchPredictor(
        model, tokenizer_for(recipe, _words_of(start.tokenizer), reader, model.config.stand_ins)
    )


def _words_of(tokenizer: WordTokenizer) -> list[str]:
    return tokenizer.convert_ids_to_tokens(range(len(SPECIAL_TOKENS), len(tokenizer)))


def _vectors_again(
    start: TorchPredictor,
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
        found = vectors.fetch(source, probes + words, 0, start.reader.languages)
        if not _is_same_space(start, found, [word for word in probes if word in found], space):
            raise InputError(f"{source} does not hold the vectors that this model was built on.")
    except InputError as error:
        if given is not None:
            raise
        logger.warning(
            "New words get trainable rows, as their vectors are not at hand. %s", error.message
        )
        return None
    return found


def _is_same_space(
    start: TorchPredictor, found: Vectors, probes: list[str], space: VectorSpace
) -> bool:
    if not probes or len(found[probes[0]]) != len(space.mean):
        return False
    rows = start.model.get_input_embeddings().weight[start.tokenizer.convert_tokens_to_ids(probes)]
    return bool(torch.cosine_similarity(rows, space(stack(found, probes))).mean() > 0.5)


@torch.no_grad()
def _copy_weights(start: TorchPredictor, new: WordPreTrainedModel, labels: Sequence[str]) -> None:
    """Copy every weight that keeps its shape, and the outputs of each label that both have."""
    old = start.model
    ours, theirs = (
        {key: values for key, values in model.state_dict().items() if not _RESIZED.match(key)}
        for model in (new, old)
    )
    if {key: ours[key].shape for key in ours} != {key: theirs[key].shape for key in theirs}:
        raise InputError(
            "With --from, --set cannot change the model's shape. Leave out one of them."
        )
    new.load_state_dict(theirs, strict=False)
    old_table = old.get_input_embeddings().weight
    new.get_input_embeddings().weight[: len(old_table)] = old_table
    rows = [row for row, label in enumerate(labels) if label in start.labels.names]
    old_rows = [start.labels.index(labels[row]) for row in rows]
    pairs = [
        (new.classifier.weight, old.classifier.weight),
        (new.classifier.bias, old.classifier.bias),
    ]
    if getattr(new, "votes", None) is not None:
        new.votes.keys.copy_(old.votes.keys)
        pairs.append((new.votes.weight.T, old.votes.weight.T))
    for own, inherited in pairs if rows else ():
        own[:] = inherited.mean(0)  # A new label starts as the mean of the old ones.
        own[rows] = inherited[old_rows]
