"""What a run will train and how it will be scored, decided once from its options and its data."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

from ..core.errors import InputError, listing
from ..tasks.task import Task
from .options import Options
from .recipes import Recipe

FOLDS = 5
# Cross-validation is affordable below so many texts a label, within these bounds in all.
_FEW_EACH, _FEW_TEXTS = 20, (500, 4000)
# Fewer new texts than this cannot show that tuning is better than leaving the network alone.
_FEWEST_TO_COMPARE = 50
# These settings matter whether or not the network is tuned.
_FOR_ANY_STRATEGY = {
    *("tune", "vocab_size", "min_texts", "min_number_count", "keep_punctuation", "max_length"),
    *("max_copies", "valid_share", "head_penalty", "class_weights", "prior_adjustment"),
    *("label_smoothing", "calibrate", "vote_ngrams", "vote_megabytes", "stand_ins", "precision"),
    *("negative_slope", "integration_steps"),
}


class Strategy(enum.Enum):
    HEAD = "Fitting only the output layer"
    ADD_LABELS = "Changing only the outputs of the data's labels"
    TUNE = "Tuning the whole network"
    COMPARE = "Fitting the output layer, and tuning the network if that does better"


class Scoring(enum.Enum):
    GIVEN = "It is scored on the validation data"
    HOLD_OUT = "It is scored on texts that are held out"
    FOLDS = f"It is scored by {FOLDS}-fold cross-validation"
    NONE = "It gets no score"


@dataclass(frozen=True)
class Facts:
    """All that a plan needs to know of the data and the start. Copies of a text count as one.

    Attributes:
        new_texts: The training texts that the model of `--from` has not learnt.
        lone_texts: Those of them that are the only one of their label.
        validation_texts: Those that were given for validation, and that no model has learnt.
        named_labels: The new labels that have no rows.
        kept_labels: The labels of the model of `--from` that have no rows.
        inherits: Whether any output comes from that model.
        adds_labels: Whether there are others besides.
        can_keep: Whether it has stored what stands in for its old rows.
        is_pretrained: Whether the network gives like texts like embeddings before it is trained.
        has_sample: Whether a teacher gave the labels, so that only its random sample is new.
    """

    task: Task
    labels: int
    texts: int
    new_texts: int
    lone_texts: int = 0
    validation_texts: int = 0
    named_labels: Sequence[str] = ()
    kept_labels: Sequence[str] = ()
    inherits: bool = False
    adds_labels: bool = False
    can_keep: bool = False
    is_pretrained: bool = True
    has_unlabelled: bool = False
    has_sample: bool = False


@dataclass(frozen=True)
class Plan:
    """
    Attributes:
        fits_head: Whether the output layer is fitted on the frozen network, first or alone.
    """

    strategy: Strategy
    why_strategy: str
    scoring: Scoring
    why_scoring: str
    fits_head: bool

    def __str__(self) -> str:
        return (
            f"{self.strategy.value}, since {self.why_strategy}. "
            f"{self.scoring.value}, since {self.why_scoring}."
        )


def make_plan(options: Options, recipe: Recipe, facts: Facts) -> Plan:
    """Raise `InputError` for an option or a setting that no plan can honour."""
    _check_options(options, recipe, facts)
    strategy, why = _strategy(options, recipe, facts)
    is_frozen = strategy in (Strategy.HEAD, Strategy.ADD_LABELS)
    if is_frozen and (obstacle := _why_tuned(options, recipe)):
        raise InputError(f"The network cannot be tuned, since {why}, but {obstacle}. Leave it out.")
    has_new_outputs = not facts.inherits or bool(facts.named_labels) or strategy != Strategy.TUNE
    fits_head = is_frozen or (has_new_outputs and not _why_no_head(recipe, facts))
    uses_unlabelled = fits_head and facts.is_pretrained and facts.task.has_names
    if facts.has_unlabelled and not (options.teacher or facts.has_sample or uses_unlabelled):
        raise InputError(
            "Without a --teacher, unlabelled texts help only to fit the output layer of a "
            "pretrained classifier, which this run does not do. Leave out --unlabelled."
        )
    return Plan(strategy, why, *_scoring(recipe, facts, strategy), fits_head)


def _check_options(options: Options, recipe: Recipe, facts: Facts) -> None:
    task, absent = facts.task, [*facts.kept_labels, *facts.named_labels]
    for key, reason in task.refused_settings.items():
        if options.settings.get(key):
            raise InputError(f"{key} has no place with {task.flag}: {reason}. Leave it out.")
    for_teacher = [key for key in options.settings if key.startswith("teacher_")]
    if options.teacher is None and (options.teacher_labels or for_teacher):
        raise InputError(f"{[*for_teacher, '--teacher-label'][0]} needs a --teacher.")
    if options.teacher and (fault := task.objective.teacher_fault(None)):
        raise InputError(f"{options.teacher} {fault}")
    if options.teacher and (facts.kept_labels or not facts.texts):
        raise InputError(
            f"--teacher needs rows of every label, and there are none of {listing(absent)}. Add "
            "some, or leave it out."
        )
    if facts.kept_labels and recipe.model.get("negative_slope", 1) != 1 and not facts.adds_labels:
        raise InputError(
            f"The data has no rows of {listing(facts.kept_labels)}. A model with a negative_slope "
            "can gain labels, but can change its old ones only with rows of them all."
        )
    if facts.kept_labels and not facts.can_keep:
        raise InputError(
            f"The data has no rows of {listing(facts.kept_labels)}, and --from names a model that "
            "is too old to keep labels without their rows. Add some rows of each; the new model "
            "will be able to."
        )
    if (facts.validation_texts or facts.has_sample) and "valid_share" in options.settings:
        raise InputError(
            "With validation data or a teacher's random sample, nothing is held out. Leave out "
            "valid_share."
        )
    if recipe.training.tune == "never" and (obstacle := _why_no_head(recipe, facts)):
        raise InputError(f"The output layer cannot be fitted alone, since {obstacle}.")


def _strategy(options: Options, recipe: Recipe, facts: Facts) -> tuple[Strategy, str]:
    head_alone = Strategy.ADD_LABELS if facts.inherits else Strategy.HEAD
    if facts.kept_labels:
        return head_alone, f"the model is to keep {listing(facts.kept_labels)}, with no rows here"
    if not facts.texts and (not facts.is_pretrained or _why_no_head(recipe, facts)):
        raise InputError(
            "Only the default model and IRAM, as they are pretrained, can start from the labels' "
            "names alone. Add labelled texts as DATA, or leave out --from, --vectors and --set."
        )
    if not facts.texts:
        return head_alone, "there are only the labels' names to learn from"
    if recipe.training.tune == "never":
        return head_alone, "the settings ask for that"
    untrained = None if facts.is_pretrained else "its pooled embeddings mean little until then"
    if why := _why_tuned(options, recipe) or untrained or _why_no_head(recipe, facts):
        return Strategy.TUNE, why
    if facts.named_labels:
        return head_alone, f"tuning would lose {listing(facts.named_labels)}, with no rows yet"
    if facts.lone_texts > facts.new_texts / 2 and not facts.validation_texts:
        return head_alone, "most labels have only one new text"
    if (judges := facts.validation_texts or facts.new_texts) < _FEWEST_TO_COMPARE:
        if facts.texts >= _few_texts(facts):
            return Strategy.TUNE, f"there are {facts.texts:,} texts to learn from"
        return head_alone, f"{judges} texts are too few to show whether tuning helps"
    return Strategy.COMPARE, f"{judges:,} texts can show which is better"


def _why_tuned(options: Options, recipe: Recipe) -> str | None:
    """What the user has asked for that only tuning can give."""
    if options.teacher:
        return "a --teacher is named"
    if recipe.training.tune == "always":
        return "the recipe asks for tuning"
    if keys := [key for key in recipe.changed if key not in _FOR_ANY_STRATEGY]:
        return f"{keys[0]} is set, which matters only in tuning"
    return None


def _why_no_head(recipe: Recipe, facts: Facts) -> str | None:
    """Why the output layer cannot be fitted to pooled embeddings."""
    if recipe.model.get("negative_slope", 1) != 1:
        return "with a negative_slope, the output is not linear in the pooled embedding"
    if facts.inherits and not facts.task.has_names:
        return f"with {facts.task.flag}, an inherited output layer is changed only by tuning"
    if not recipe.training.head_penalty:
        return "head_penalty is 0"
    return None


def _few_texts(facts: Facts) -> int:
    return min(max(_FEW_EACH * facts.labels, _FEW_TEXTS[0]), _FEW_TEXTS[1])


def _scoring(recipe: Recipe, facts: Facts, strategy: Strategy) -> tuple[Scoring, str]:
    if facts.validation_texts:
        return Scoring.GIVEN, f"that has {facts.validation_texts:,} texts"
    if facts.has_sample and facts.new_texts > 1:
        return Scoring.FOLDS, f"only the {facts.new_texts:,} random texts are a fair test"
    if facts.has_sample:
        return Scoring.NONE, "the teacher labelled too few random texts"
    if not facts.texts:
        return Scoring.NONE, "it has no labelled text"
    if not facts.new_texts:
        return Scoring.NONE, "the model of --from has learnt every one of the texts"
    if facts.new_texts < 2 or facts.lone_texts > facts.new_texts / 2:
        return Scoring.NONE, "most of the texts are the only one of their label"
    old = facts.texts - facts.new_texts
    unscored = f", and the {old:,} texts that the model of --from has learnt do not count" * (
        old > 0
    )
    if "valid_share" in recipe.changed:
        return Scoring.HOLD_OUT, f"valid_share is set{unscored}"
    if strategy in (Strategy.HEAD, Strategy.ADD_LABELS):
        return Scoring.FOLDS, f"an output layer is quick to fit again{unscored}"
    if strategy == Strategy.COMPARE and facts.texts < _few_texts(facts):
        return Scoring.FOLDS, f"there are too few texts to hold some out{unscored}"
    return Scoring.HOLD_OUT, f"tuning it several times would be slow{unscored}"
