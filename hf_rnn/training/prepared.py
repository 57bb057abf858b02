"""What a run was asked for, and all that its first step hands to the others."""

from dataclasses import dataclass, field
from typing import Any

from ..data.vocabulary import WordCounts
from ..files.columns import Columns
from ..predictors.families import SENSES
from ..predictors.torch_models import TorchPredictor
from ..tasks import SINGLE_LABEL
from ..tasks.examples import Example
from ..tasks.task import Task
from .corpus import Corpus
from .pretrained_rnn import is_pretrained
from .recipes import Recipe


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
