"""The first step of training: read the data, split it into words, and settle the recipe."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..core.errors import InputError
from ..core.texts import limits_of, warn_of_truncation
from ..data import vectors
from ..data.copies import copy_groups
from ..data.sources import Data, Source, texts_of
from ..files.columns import Columns
from ..loading import torch_predictor
from ..predictors.families import FAMILIES, SENSES
from ..predictors.torch_models import TorchPredictor
from ..tasks import SINGLE_LABEL, task_to_train
from ..tasks.examples import Example
from ..tasks.task import Task
from .corpus import Corpus
from .freezing import OUTPUT_LAYER_SETTINGS, leaves_network
from .holding_out import held_apart, validation_data
from .ignoring import warn_of_absent_words, without_ignored
from .label_names import settled_labels
from .prepared import Options, Prepared
from .reading import asked_languages, found_languages, reader_for
from .recipes import DataSize, Recipe, load_recipe, model_keys
from .trainer import check_seed

logger = logging.getLogger(__name__)

# A classifier on a sense model reads senses and not words, so it is the thesis's own.
# It starts from random weights, which need less dropout and a faster output layer.
_ON_SENSES = {
    "embedding_dropout": 0.45,
    "dropout": 0.3,
    "head_penalty": 0.0,
    "output_rate": 10.0,
    "pooling": "softmax",
    "skip_connection": False,
    "feed_forward_size": 0,
    "tying_weight": 10.0,
    "deletion_weight": 0.0,
    "stand_ins": False,
    "vote_ngrams": 0,
}


def prepare(
    data: Data, valid: Data, unlabelled: Data, columns: Columns, options: Options
) -> Prepared:
    start = None if options.from_ is None else torch_predictor(options.from_)
    columns = columns.for_model(start.config) if start else columns
    task = task_to_train(options.multi_label, options.regression, start.labels if start else None)
    _check_options(options, task, data is not None, unlabelled is not None)
    source = None if options.vectors is None else vectors.locate(options.vectors)
    asked = asked_languages(options.language, start, source)
    # The recipe's mistakes show before any data is read.
    recipe = _recipe(options, task, start, source, DataSize())
    settings = recipe.training

    origin = Source({} if data is None else data, columns, task, list(options.labels))
    name, examples = ("", []) if data is None else (origin.name, origin.training())
    meanings, examples = settled_labels(
        task, examples, options.labels, start.labels if start else None, name, columns.label
    )
    labels = list(meanings)
    given = validation_data(origin, valid, labels) if options.holds_out else []
    extra = [] if unlabelled is None else _unlabelled(unlabelled, columns, [*examples, *given])
    codes = asked or found_languages([each.text for each in examples] + extra, meanings.values())
    if start is None:
        source = vectors.source_for(codes, source)
    is_frozen = task is SINGLE_LABEL and leaves_network(
        examples, labels, start, recipe, source, _asks_for_tuning(options), options.teacher
    )
    if is_frozen:
        options = replace(options, settings=options.settings | {"epochs": 0, "min_steps": 0})
    elif task is SINGLE_LABEL:  # A label with no rows is learnt from its name.
        present = {example.label for example in examples}
        examples += [Example(meanings[each], each) for each in labels if each not in present]

    reader = reader_for(start, codes, source, settings, options.ignored_words)
    warn_of_absent_words(options.ignored_words, [example.text for example in examples])
    if reader.ignored_digests and options.teacher:
        extra = [without_ignored(reader, text) for text in extra]
        examples, given = (
            [replace(example, text=without_ignored(reader, example.text)) for example in part]
            for part in (examples, given)
        )
    # Without a teacher, unlabelled texts add no words, and only a sample of them is read.
    taught = extra if options.teacher else []
    texts = list(dict.fromkeys([*(example.text for example in (*examples, *given)), *taught]))
    found = copy_groups(reader.forms_within_limits(text)[0] for text in texts)
    groups = dict(zip(texts, found.tolist(), strict=True))
    share = None if is_frozen or not options.holds_out else settings.valid_share
    examples, held_out, is_cut = held_apart(examples, given, groups, share, options.seed)
    taken = {groups[example.text] for example in held_out}
    taught = [text for text in taught if groups[text] not in taken]
    texts = [example.text for example in examples] + taught
    corpus = Corpus(texts, reader, [groups[text] for text in texts])
    if examples and not any(corpus.lengths):
        raise InputError(
            f"{name} has no words in its texts. Choose another column with --text-column."
        )
    warn_of_truncation(limits_of(reader), corpus.truncated, len(corpus))
    size = DataSize(len(corpus) or 1, sum(corpus.lengths), len(labels) * task.steps_for_each_label)
    return Prepared(
        name=name,
        columns=columns,
        options=options,
        task=task,
        recipe=_recipe(options, task, start, source, size),
        start=start,
        vector_source=source,
        labels=labels,
        label_texts=list(meanings.values()),
        groups=groups,
        examples=examples,
        held_out=held_out,
        is_cut=is_cut,
        unlabelled=taught if options.teacher else extra,
        corpus=corpus,
        counts=corpus.counts(),
    )


def _check_options(options: Options, task: Task, has_data: bool, has_unlabelled: bool) -> None:
    check_seed(options.seed)
    if options.teacher is None and options.teacher_labels:
        raise InputError("--teacher-label needs a --teacher.")
    if not has_data and not options.labels:
        raise InputError("Give labelled texts as DATA, or the labels' names with --labels.")
    for key, reason in task.refused_settings.items():
        if options.settings.get(key):
            raise InputError(f"{key} has no place with {task.flag}: {reason}. Leave it out.")
    if options.teacher and (fault := task.objective.teacher_fault(None)):
        raise InputError(f"{options.teacher} {fault}")
    if task is not SINGLE_LABEL and (not has_data or (has_unlabelled and not options.teacher)):
        raise InputError(
            f"With {task.flag}, a model learns only from labelled texts as DATA, or from a teacher."
            + " Leave out --unlabelled." * has_data
        )


def _asks_for_tuning(options: Options) -> bool:
    """Whether the user has changed a setting that matters only if the network is tuned."""
    is_own_recipe = options.recipe not in (None, "default")
    return is_own_recipe or not options.settings.keys() <= OUTPUT_LAYER_SETTINGS


def _recipe(
    options: Options, task: Task, start: TorchPredictor | None, source: str | None, size: DataSize
) -> Recipe:
    """A model that is fine-tuned keeps its own settings, unless they are overridden."""
    own: dict[str, Any]
    asked = dict.fromkeys(task.refused_settings, 0.0) | options.settings
    if start is None:
        is_random = source == vectors.RANDOM
        own = {"freeze_embeddings": False, "embedding_rate": 1.0} if is_random else {}
        families = [family for family in FAMILIES if family != SENSES]
        recipe = options.recipe or "default"
        return load_recipe(recipe, own | asked, families, size, source, task.recipe)
    config, family = start.model.config, start.name
    if family == SENSES:
        family, width = "regularized-rnn", config.embedding_size
        own = _ON_SENSES | {"embedding_size": width, "hidden_size": width // 2}
        own |= config.classifier or {}
    else:
        own = {key: getattr(config, key) for key in model_keys(family)}
    if type(start.labels) is not task.labels:
        own = {key: value for key, value in own.items() if key not in task.recipe}
    own |= {"keep_punctuation": start.reader.keep_punctuation, "max_length": start.reader.max_words}
    recipe = options.recipe or FAMILIES[family].recipe
    return load_recipe(recipe, own | asked, [family], size, None, task.recipe)


def _unlabelled(data: Data, columns: Columns, labelled: Sequence[Example]) -> list[str]:
    """The distinct texts that are neither blank nor among the labelled ones."""
    texts, taken = texts_of(data, columns), {example.text for example in labelled}
    if not any(map(str.strip, texts)):
        raise InputError("--unlabelled holds no texts. Check the file, or leave it out.")
    kept = [text for text in dict.fromkeys(texts) if text.strip() and text not in taken]
    if skipped := len(texts) - len(kept):
        logger.warning(
            "--unlabelled: left out %d of %d texts, which are blank, repeated or labelled.",
            skipped,
            len(texts),
        )
    return kept
