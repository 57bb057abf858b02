"""The second step of training: the model and tokenizer to start from, new or a checkpoint's."""

import dataclasses
import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, set_seed

from ..core.errors import InputError
from ..core.placeholders import DIGIT
from ..core.settings import FORMAT_VERSION
from ..core.stand_ins import StandIns
from ..core.word_reader import SPECIAL_TOKENS, WordReader
from ..core.word_splitting import is_number
from ..data import vectors, vocabulary
from ..data.unknown_words import warn_of_unknown_words
from ..data.vectors import bundled
from ..data.vectors.picking import Vectors
from ..data.vectors.space import VectorSpace, special_rows, stack, word_rows
from ..data.vectors.word_lists import LETTERS
from ..data.vocabulary import WordCounts
from ..files.columns import named
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from ..predictors.families import FAMILIES, SENSES
from ..predictors.torch_models import TorchPredictor
from .label_names import in_words
from .prepared import Prepared
from .pretrained_rnn import fits_pretrained_rnn, load_pretrained_rnn
from .recipes import Recipe
from .weights import rescale_output

logger = logging.getLogger(__name__)

_SAMPLED_TEXTS = 500
# The weights whose shapes follow the labels or the vocabulary.
_RESIZED = re.compile(r"(head\.)?classifier\.|votes\.|familiarity\.|model\.embeddings\.")


def build(prepared: Prepared) -> TorchPredictor:
    recipe, labels, start, source = (
        prepared.recipe,
        prepared.labels,
        prepared.start,
        prepared.vector_source,
    )
    reader = prepared.corpus.reader
    counts = _with_label_names(prepared) if reader.is_multilingual else prepared.counts
    set_seed(prepared.options.seed)
    if start is None:
        assert source is not None
        student = new_classifier(recipe, counts, labels, source, reader)
    elif start.name == SENSES:
        student = classifier_on_senses(start, recipe, labels, source, reader)
    else:
        student = extended_classifier(start, recipe, counts, labels, source, reader)
    config, task = student.model.config, prepared.task
    config.problem_type = task.labels.problem_type
    columns = prepared.columns
    config.text_columns = list(map(str, named(columns.text) or columns.trained_text)) or None
    config.label_columns = list(map(str, named(columns.label) or columns.trained_label)) or None
    truth = task.truth_of(prepared.examples, labels)
    learnt = prepared.inherited_labels
    if (bias := task.objective.initial_bias(truth)) is not None:
        new = [row for row, label in enumerate(labels) if label not in learnt]
        student.model.classifier.bias.data[new] = bias[new]
    if learnt and (scaling := task.objective.scaling(truth)):
        _into_training_units(student, prepared, truth, scaling)
    _check_names(student, prepared)
    if prepared.untaught and (prepared.tunes_network or learnt):
        logger.warning(
            "--unlabelled does little here: without a --teacher, it helps only new labels that "
            "have few rows, on the default model."
        )
    sample = range(0, len(prepared.corpus), 1 + len(prepared.corpus) // _SAMPLED_TEXTS)
    warn_of_unknown_words(student.reader, [prepared.corpus.forms(row) for row in sample])
    return student


def _with_label_names(prepared: Prepared) -> WordCounts:
    """The names' words get entries, since they are often English. A model shows them anyway."""
    counts, least = prepared.counts, prepared.recipe.training.min_texts
    forms = prepared.corpus.reader.splitter.forms(" ".join(map(in_words, prepared.labels)))
    named = Counter[str](dict.fromkeys(filter(LETTERS.fullmatch, forms), least))
    return WordCounts(counts.uses, counts.texts | named)


def _check_names(student: TorchPredictor, prepared: Prepared) -> None:
    """A new label with no rows is known only by its name. Stray letters of it do not count."""
    known = prepared.inherited_labels.union(*(each.labels for each in prepared.examples))
    for label, text in zip(prepared.labels, prepared.label_texts, strict=True):
        if text and label not in known:
            inputs = student.reader.form_inputs(student.reader.forms_within_limits(text)[0])
            has_entry = (inputs["input_ids"] != student.reader.unknown_id).any()
            stand_ins = [int(each) for each in np.ravel(inputs.get("stand_in_ids", [])) if each]
            pieces = student.tokenizer.convert_ids_to_tokens(stand_ins)
            if not (has_entry or any(len(piece.encode()) > 2 for piece in pieces)):
                raise InputError(
                    f'The label "{label}" has no rows, and the model knows no word of its name. '
                    "Add a row of it, or describe it in plain words in a file for --labels."
                )


def _into_training_units(
    student: TorchPredictor, prepared: Prepared, truth: np.ndarray, scaling: tuple[float, float]
) -> None:
    """An inherited output is in its old data's units. If it is far from the new values, those
    must be other units, and it is measured by its own mean and spread."""
    sample = slice(0, None, 1 + len(truth) // _SAMPLED_TEXTS)
    texts = student.split([example.text for example in prepared.examples[sample]])
    given = student.logits([text.forms for text in texts])[:, 0].astype(float)
    is_alike = np.abs(given - truth[sample]).mean() < 2 * truth.std() < 20 * given.std()
    centre, unit = scaling if is_alike else prepared.task.objective.scaling(given) or scaling
    rescale_output(student.model, 1 / unit, -centre / unit)


def new_classifier(
    recipe: Recipe, counts: WordCounts, labels: Sequence[str], source: str, reader: WordReader
) -> TorchPredictor:
    """An untrained classifier over the training words and the source's common ones."""
    words, found = vocabulary.gather(counts, source, recipe.training)
    width = recipe.model["embedding_size"]
    pretrained = vectors.is_in_bundled_space(source) and fits_pretrained_rnn(recipe)
    if vectors.is_in_bundled_space(source) and not pretrained:
        logger.info(
            "The RNN starts from random weights: the pretrained one has another shape than this "
            "recipe asks for. Expect lower accuracy on small data."
        )
    space = VectorSpace.fit(stack(found, list(found)), width) if found and not pretrained else None
    special, encoder = special_rows(width), dict[str, Any]()
    if pretrained:  # The RNN has learnt to read the vectors just as they are.
        space = VectorSpace(torch.zeros(width), torch.eye(width))
        number, encoder = bundled.pretrained_encoder()
        special[SPECIAL_TOKENS.index(DIGIT)] = torch.from_numpy(number)
    table = torch.cat([special, word_rows(words, found, space, width)])
    if found and recipe.model.get("stand_ins"):
        _spell_rows(table, words, [word for word in words if word not in found])
    recorded = bundled.EDITION if source == bundled.NAME else source
    model = _assemble(recipe, labels, table, space, vector_source=recorded if found else None)
    if pretrained:
        load_pretrained_rnn(model.base_model, encoder)
    return TorchPredictor(model, _tokenizer(recipe, words, reader))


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
        _spell_rows(table, old_words + words, [word for word in words if word not in found])
    # Trainable rows must stay the last ones, so words added after them are trainable too.
    has_trainable = (found is None and words) or config.trainable_words
    derived = {
        "vector_source": source or config.vector_source,
        "trainable_words": config.trainable_words + len(words) if has_trainable else 0,
    }
    if recipe.model.get("vote_ngrams") and set(labels) & set(start.labels.names):
        derived["vote_rows"] = config.vote_rows
    model = _assemble(recipe, labels, table, space, **derived)
    _copy_weights(start, model, labels)
    return TorchPredictor(model, _tokenizer(recipe, old_words + words, reader))


def _spell_rows(table: Tensor, words: Sequence[str], without_vector: Sequence[str]) -> None:
    """Start the words that the source lacks from their stand-ins, where they have any."""
    ids = {word: row for row, word in enumerate(words, start=len(SPECIAL_TOKENS))}
    rows = {word: ids.pop(word) for word in without_vector}
    for (word, row), found in zip(rows.items(), StandIns(ids).of_each(list(rows)), strict=True):
        if entries := [SPECIAL_TOKENS.index(DIGIT)] if is_number(word) else found:
            table[row] = table[entries].mean(0)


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
    settings = start.model.config.to_dict() | _labelling(labels)
    settings |= {"classifier": recipe.model, "format_version": FORMAT_VERSION}
    model = AutoModelForSequenceClassification.from_config(
        FAMILIES[SENSES].config.from_dict(settings)
    )
    if start.model.config.classifier is None:
        model.base_model.load_state_dict(start.model.base_model.state_dict())
    else:
        _copy_weights(start, model, labels)
    return TorchPredictor(
        model, _tokenizer(recipe, _words_of(start.tokenizer), reader, model.config.stand_ins)
    )


def _words_of(tokenizer: WordTokenizer) -> list[str]:
    return tokenizer.convert_ids_to_tokens(range(len(SPECIAL_TOKENS), len(tokenizer)))


def _labelling(labels: Sequence[str]) -> dict[str, Any]:
    return {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "thresholds": None,
        "value_spread": None,
        "mean_count": 0,
        "has_familiarity": False,
    }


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
        found = vectors.fetch(source, probes + words, 0)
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


def _assemble(
    recipe: Recipe, labels: Sequence[str], table: Tensor, space: VectorSpace | None, **more: Any
) -> WordPreTrainedModel:
    config = FAMILIES[recipe.family].config(
        vocab_size=len(table),
        vector_source_size=0 if space is None else len(space.mean),
        **recipe.model | _labelling(labels) | more,
    )
    model = AutoModelForSequenceClassification.from_config(config)
    model.get_input_embeddings().load_state_dict({"weight": table})
    if space is not None:
        model.base_model.vector_transform.load_state_dict(dataclasses.asdict(space))
    return model


def _tokenizer(
    recipe: Recipe, words: Sequence[str], reader: WordReader, stand_ins: bool = False
) -> WordTokenizer:
    return WordTokenizer(
        words=words,
        language=reader.language,
        rules=reader.splitter.rules,
        ignored_digests=reader.ignored_digests,
        reading_version=reader.reading_version,
        keep_punctuation=recipe.training.keep_punctuation,
        spell=recipe.model.get("ngram_size", 0) > 0,
        stand_ins=stand_ins or recipe.model.get("stand_ins", False),
        votes=recipe.model.get("vote_ngrams", 0) > 0,
        model_max_length=recipe.training.max_length,
    )
