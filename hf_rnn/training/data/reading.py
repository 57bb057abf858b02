"""Reading all that a run learns from, and settling its labels and its languages."""

import logging
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from ...core.errors import InputError
from ...core.word_reader import WordReader
from ...data import vectors
from ...data.sources import Data, Source, parts_of, texts_of
from ...data.vectors import bundled
from ...files.columns import Columns
from ...predictors.families import REGULARIZED_RNN, SENSES
from ...tasks import task_to_train
from ...tasks.examples import Example, counted_rows, text_key
from ...tasks.task import Task
from ..loop.trainer import check_seed
from ..options import Options
from ..recipes import DataSize, Recipe
from ..starts.checkpoint import Start
from ..starts.pretrained import is_pretrained
from ..starts.settings import recipe_for
from .ignoring import warn_of_absent_words, without_ignored
from .labels import settled_labels
from .languages import asked_languages, check_readable, found_languages, reader_for
from .names import catch_alls

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    """
    Attributes:
        names: Those of the files or other sources of `examples`.
        start: The model that `--from` names.
        labels: Each label, with what its name and description say, which may be nothing.
        validation: The examples that were given for validation.
        reader: What splits the texts. It has no vocabulary of its own yet.
        vector_source: What `--vectors` names, or for a new model its language's default.
        random_sample: If a teacher was asked for labels, the texts that were drawn at random for
            it. Of the training rows, only these can be scored.
    """

    names: list[str]
    columns: Columns
    task: Task
    start: Start | None
    labels: dict[str, str]
    examples: list[Example]
    validation: list[Example]
    unlabelled: list[str]
    reader: WordReader
    vector_source: str | None
    random_sample: frozenset[str] | None = None

    @property
    def catch_all(self) -> str | None:
        """The label that stands for whatever fits no other."""
        found = catch_alls(self.labels) if self.task.labels.compete else []
        return found[0] if len(found) == 1 else None

    def for_default_model(self, options: Options) -> "TrainingData":
        """The same texts for a new default model, whatever this run starts from."""
        source = vectors.default_source(codes := self.reader.languages)
        settings = recipe_for(options, self.task, None, source, DataSize()).training
        reader = reader_for(None, codes, source, settings, options.ignored_words)
        return replace(self, start=None, validation=[], reader=reader, vector_source=source)

    @property
    def inherited_labels(self) -> list[str]:
        """Those whose outputs come from the model that `--from` names. They stand first."""
        old = self.start.labels if self.start else None
        is_alike = old is not None and type(old) is self.task.labels
        return [label for label in self.labels if old and is_alike and label in old.names]

    @property
    def kept_labels(self) -> list[str]:
        """The inherited labels that have no rows."""
        return self._without_rows(self.inherited_labels)

    @property
    def named_labels(self) -> list[str]:
        """The new labels that have no rows."""
        old = self.inherited_labels
        return self._without_rows([label for label in self.labels if label not in old])

    def has_pretrained_network(self, recipe: Recipe) -> bool:
        """Whether like texts have like pooled embeddings before any training."""
        if self.start is None:
            return is_pretrained(recipe, self.vector_source)
        # An IRAM of another shape began at random, so its last layer knows only its own labels.
        family = self.start.predictor.name
        return family == REGULARIZED_RNN or (
            family != SENSES and is_pretrained(recipe, bundled.NAME)
        )

    def _without_rows(self, labels: Sequence[str]) -> list[str]:
        found = {label for example in self.examples for label in example.possible_labels}
        return [label for label in labels if self.task.has_names and label not in found]


def read_training_data(
    data: Data, valid: Data, unlabelled: Data, columns: Columns, options: Options
) -> TrainingData:
    """`valid` is False to leave even the data's own validation split unread."""
    check_seed(options.seed)
    start = None if options.from_ is None else Start.named(options.from_)
    old, old_labels = (start.predictor, start.labels) if start else (None, None)
    columns = columns.for_model(old.config) if old else columns
    task = task_to_train(options.multi_label, options.regression, old_labels)
    if not (parts := parts_of(data)) and not options.labels:
        raise InputError("Give labelled texts as DATA, or the labels' names with --labels.")
    source = None if options.vectors is None else vectors.locate(options.vectors)
    asked = asked_languages(options.language, old, source)
    # The recipe's mistakes show before any data is read.
    settings = recipe_for(options, task, start, source, DataSize()).training

    sources = [Source(part, columns, task, list(options.labels)) for part in parts]
    names, examples = [each.name for each in sources], list[Example]()
    for each in sources:
        examples = with_later_labels(examples, each.training())
    labels, examples = settled_labels(
        task, examples, options.labels, old_labels, ", ".join(names), columns.label
    )
    given = [] if valid is False else _validation(sources, valid, columns, task, list(labels))
    extra = [] if unlabelled is None else _unlabelled(unlabelled, columns, [*examples, *given])
    texts = [example.text for example in examples]
    codes = asked or found_languages(texts + extra, labels.values())
    if old and not options.language:
        check_readable(texts, old.reader)
    if start is None:
        source = source or vectors.default_source(codes)
    reader = reader_for(old, codes, source, settings, options.ignored_words)
    warn_of_absent_words(options.ignored_words, texts)
    if reader.ignored_digests and options.teacher:
        extra = [without_ignored(reader, text) for text in extra]
        examples, given = (
            [replace(example, text=without_ignored(reader, example.text)) for example in part]
            for part in (examples, given)
        )
    return TrainingData(names, columns, task, start, labels, examples, given, extra, reader, source)


def with_later_labels(earlier: Sequence[Example], later: Sequence[Example]) -> list[Example]:
    """Both rounds of labels. Where they have the same text, only the later one's rows stay."""
    labels = {text_key(example.text): example.label for example in later} if earlier else {}
    kept = [example for example in earlier if text_key(example.text) not in labels]
    if changed := sum(
        labels.get(text_key(each.text), each.label) != each.label for each in earlier
    ):
        logger.info("A later label replaces that of %s.", counted_rows(changed))
    return [*kept, *later]


def _validation(
    sources: Sequence[Source], valid: Data, columns: Columns, task: Task, labels: Sequence[str]
) -> list[Example]:
    """What `--valid` names, or else the data's own validation splits."""
    columns, found = replace(columns, weight=None), list[Example]()
    others = [Source(valid, columns, task, is_extra=True)] if valid is not None else sources
    for other in map(copy, others):
        other.columns, other.labels = columns, labels
        given = other.validation()
        if given is None and valid is not None:
            given = other.held_out("validation" if other.splits else None)
        found += task.matched(given or [], labels, other.name)
    return found


def _unlabelled(data: Data, columns: Columns, labelled: Sequence[Example]) -> list[str]:
    """The distinct texts that are neither blank nor among the labelled ones."""
    texts, taken = texts_of(data, columns), {example.text for example in labelled}
    if not any(map(str.strip, texts)):
        raise InputError("--unlabelled holds no texts. Check the file, or leave it out.")
    kept = [text for text in dict.fromkeys(texts) if text.strip() and text not in taken]
    if skipped := len(texts) - len(kept):
        message = "--unlabelled: left out %d of %d texts, which are blank, repeated or labelled."
        logger.warning(message, skipped, len(texts))
    return kept
