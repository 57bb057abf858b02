"""The first step of training: read the data, split it into words, and settle the recipe."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..core.errors import InputError, listing
from ..core.texts import limits_of, warn_of_truncation
from ..core.word_reader import READING_VERSION, SPECIAL_TOKENS, WordReader
from ..data import vectors
from ..data.copies import copy_groups
from ..data.sources import Data, Source, texts_of
from ..data.vocabulary import WordCounts, check_language
from ..files.columns import Columns
from ..loading import torch_predictor
from ..predictors.families import FAMILIES, SENSES
from ..predictors.torch_models import TorchPredictor
from ..tasks import REGRESSION, SINGLE_LABEL, task_to_train
from ..tasks.examples import Example
from ..tasks.task import Task
from .corpus import Corpus
from .freezing import OUTPUT_LAYER_SETTINGS, leaves_network
from .holding_out import held_apart, validation_data
from .ignoring import warn_of_absent_words, without_ignored
from .label_names import settled_labels
from .pretrained_rnn import is_pretrained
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


@dataclass(frozen=True)
class Options:
    """What the user asked for, apart from the data. `train` describes all but the last."""

    recipe: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    from_: str | None = None
    vectors: str | None = None
    language: str | None = None
    seed: int = 0
    teacher: str | None = None
    teacher_labels: dict[str, str] = field(default_factory=dict)
    multi_label: bool = False
    regression: bool = False
    ignored_words: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    holds_out: bool = True


@dataclass(frozen=True)
class Prepared:
    """
    Attributes:
        name: The data's.
        start: The model that `--from` names.
        vector_source: What `--vectors` names, or for a new model its language's default.
        label_texts: What each label's name and description say, which may be nothing.
        groups: For each text, a number that it shares with its copies.
        held_out: No copy of a training text is among them. There may be none.
        is_cut: Whether those were cut from the training data, and not given for validation.
        corpus: The words of `examples`, and then of those `unlabelled` that a teacher labels.
        counts: Those of the corpus, before a teacher adds to it.
    """

    name: str
    columns: Columns
    options: Options
    task: Task
    recipe: Recipe
    start: TorchPredictor | None
    vector_source: str | None
    labels: list[str]
    label_texts: list[str]
    groups: dict[str, int]
    examples: list[Example]
    held_out: list[Example]
    is_cut: bool
    unlabelled: list[str]
    corpus: Corpus
    counts: WordCounts

    @property
    def inherited_labels(self) -> set[str]:
        """Those whose outputs come from the model that `--from` names."""
        if self.start is None or type(self.start.labels) is not self.task.labels:
            return set()
        return set(self.labels) & set(self.start.labels.names)

    @property
    def kept_labels(self) -> set[str]:
        """The inherited ones that have no rows."""
        return self.inherited_labels - {label for each in self.examples for label in each.labels}

    @property
    def untaught(self) -> list[str]:
        """The unlabelled texts, if no teacher labels them."""
        return [] if self.options.teacher else self.unlabelled

    @property
    def is_pretrained(self) -> bool:
        """Whether the network is the bundled one."""
        return self.start is None and is_pretrained(self.recipe, self.vector_source)

    @property
    def knows_words(self) -> bool:
        """Whether like texts have like summaries before any training."""
        return self.is_pretrained or (self.start is not None and self.start.name != SENSES)

    @property
    def tunes_network(self) -> bool:
        settings = self.recipe.training
        is_frozen = not (settings.epochs or settings.min_steps or self.options.teacher)
        return not (is_frozen and self.task is SINGLE_LABEL)


def prepare(
    data: Data, valid: Data, unlabelled: Data, columns: Columns, options: Options
) -> Prepared:
    check_seed(options.seed)
    if options.teacher is None and options.teacher_labels:
        raise InputError("--teacher-label needs a --teacher.")
    if data is None and not options.labels:
        raise InputError("Give labelled texts as DATA, or the labels' names with --labels.")
    start = None if options.from_ is None else torch_predictor(options.from_)
    columns = columns.for_model(start.config) if start else columns
    task = task_to_train(options.multi_label, options.regression, start.labels if start else None)
    for key, reason in task.refused_settings.items():
        if options.settings.get(key):
            raise InputError(f"{key} has no place with {task.flag}: {reason}. Leave it out.")
    if options.teacher and (fault := task.objective.teacher_fault(None)):
        raise InputError(f"{options.teacher} {fault}")
    if task is not SINGLE_LABEL and (
        data is None or (unlabelled is not None and not options.teacher)
    ):
        raise InputError(
            f"With {task.flag}, a model learns only from labelled texts as DATA, or from a teacher."
            + " Leave out --unlabelled." * (data is not None)
        )
    source = None if options.vectors is None else vectors.locate(options.vectors)
    language = _language(options.language, start)
    if start is None:
        source = source or vectors.default_source(language)
    # The recipe's mistakes show before any data is read.
    recipe = _recipe(options, task, start, source, DataSize())
    settings = recipe.training

    origin = Source({} if data is None else data, columns, task, list(options.labels))
    name, examples = ("", []) if data is None else (origin.name, origin.training())
    meanings, examples = settled_labels(
        task, examples, options.labels, start.labels if start else None, name, columns.label
    )
    labels = list(meanings)
    if task is not REGRESSION:
        logger.info("The labels are %s.", listing(labels, 30))
    given = validation_data(origin, valid, labels) if options.holds_out else []
    extra = [] if unlabelled is None else _unlabelled(unlabelled, columns, [*examples, *given])
    is_frozen = task is SINGLE_LABEL and leaves_network(
        examples, labels, start, recipe, source, _asks_for_tuning(options), options.teacher
    )
    if is_frozen:
        options = replace(options, settings=options.settings | {"epochs": 0, "min_steps": 0})
    elif task is SINGLE_LABEL:  # A label with no rows is learnt from its name.
        found_labels = {example.label for example in examples}
        examples += [Example(meanings[each], each) for each in labels if each not in found_labels]
    reader = WordReader(
        start.reader.entries if start else SPECIAL_TOKENS,
        language=language,
        rules=start.reader.splitter.rules if start else None,
        keep_punctuation=settings.keep_punctuation,
        ignored_words=options.ignored_words,
        ignored_digests=start.reader.ignored_digests if start else (),
        reading_version=READING_VERSION,
        max_words=settings.max_length,
    )
    warn_of_absent_words(options.ignored_words, [example.text for example in examples])
    if reader.ignored_digests and options.teacher:
        extra = [without_ignored(reader, text) for text in extra]
        examples, given = (
            [replace(example, text=without_ignored(reader, example.text)) for example in part]
            for part in (examples, given)
        )
    texts = list(dict.fromkeys([*(example.text for example in (*examples, *given)), *extra]))
    found = copy_groups(reader.forms_within_limits(text)[0] for text in texts)
    groups = dict(zip(texts, found.tolist(), strict=True))
    share = None if is_frozen or not options.holds_out else settings.valid_share
    examples, held_out, is_cut = held_apart(examples, given, groups, share, options.seed)
    taken = {groups[example.text] for example in held_out}
    extra = [text for text in extra if groups[text] not in taken]
    texts = [example.text for example in examples] + (extra if options.teacher else [])
    corpus = Corpus(texts, reader, [groups[text] for text in texts])
    if examples and not any(corpus.lengths):
        raise InputError(
            f"{name} has no words in its texts. Choose another column with --text-column."
        )
    warn_of_truncation(limits_of(reader), corpus.truncated, len(corpus))
    size = DataSize(len(corpus) or 1, sum(corpus.lengths), len(labels) * task.steps_for_each_label)
    recipe = _recipe(options, task, start, source, size)
    return Prepared(
        name,
        columns,
        options,
        task,
        recipe,
        start,
        source,
        labels,
        list(meanings.values()),
        groups,
        examples,
        held_out,
        is_cut,
        extra,
        corpus,
        corpus.counts(),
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


def _language(asked: str | None, start: TorchPredictor | None) -> str:
    language = start.reader.language if start else asked or "en"
    if asked not in (None, language):
        raise InputError(f'--from names a model for "{language}". Leave out it or --language.')
    check_language(language)
    return language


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
