"""Recipes: flat TOML files that hold a model's settings and those of its training."""

import dataclasses
import difflib
import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from transformers import PreTrainedConfig

from ...core.errors import InputError, listing
from ...core.settings import (
    FORMAT_VERSION,
    AboveZero,
    Count,
    Positive,
    Probability,
    Share,
    Weight,
    check_settings,
)
from ...files.text import DEFAULT_ENCODING, read_text
from ...models.configuration_regularized_rnn import SHARED_SPACE_VARIANTS
from ...predictors.families import FAMILIES, REGULARIZED_RNN, SENSES
from .automatic import DataSize, automatic_settings

_FOLDER, RECIPE_FILE = Path(__file__).parent, "recipe.toml"

# Settings that a saved recipe may be too old to have, with the values that its run had in effect.
_EARLIER_TRAINING = {
    "attention_rate": 1.0,
    "output_rate": 1.0,
    "label_smoothing": 0.0,
    "later_bonus": 0.0,
    "head_penalty": 0.0,
    "final_share": 0.0,
    "tune": "always",
    "max_copies": 0,
}
_IF_NOT_SAVED: dict[str, dict[str, Any]] = {
    REGULARIZED_RNN: _EARLIER_TRAINING
    | {
        "pooling": "softmax",
        "skip_connection": False,
        "deletion_weight": 0.0,
        "stand_ins": False,
        "vote_ngrams": 0,
        "negative_slope": 1.0,
        "feed_forward_size": 0,
    },
    "iram": _EARLIER_TRAINING
    | {"scaled_attention": False, "stand_ins": False, "integration_steps": 50},
    SENSES: {
        "stand_ins": False,
        "context_strength": 0.8,
        "context_emphasis": 2.2,
        "context_affinity": 0.0,
        "context_gate": True,
        "detail_senses": 0,
    },
}

# What the default recipe comes to under any variant but `lookup`.
_FULL_WIDTH = {
    "variant": "tying",
    "hidden_size": 96,
    "skip_connection": True,
    "feed_forward_size": 384,
}

_INHERITED = (
    *("min_texts", "min_number_count", "excerpt_share", "vote_megabytes", "calibrate"),
    *("class_weights", "prior_adjustment", "label_smoothing"),
)

# Config fields that the data and the vectors decide, not the recipe.
_DERIVED = {field.name for field in dataclasses.fields(PreTrainedConfig)} | {
    "format_version",
    "vocab_size",
    "embedding_step",
    "trainable_words",
    "vector_source",
    "vector_source_size",
    "pad_token_id",
    "unk_token_id",
    "mask_token_id",
    "vote_rows",
    "linear_labels",
    "thresholds",
    "value_spread",
    "mean_count",
    "has_familiarity",
    "text_columns",
    "label_columns",
    "classifier",
}


@dataclass(frozen=True)
class Training:
    """Every setting that is not the model's own. `default.toml` says what each one means."""

    vocab_size: Positive
    min_texts: Positive
    min_number_count: Count
    max_length: Positive
    valid_share: Share
    epochs: Weight
    min_steps: Count
    word_budget: Count
    evaluations: Positive
    batch_size: Positive
    batch_words: Positive
    gradient_accumulation: Positive
    learning_rate: Weight
    schedule: Literal["constant", "linear"]
    amsgrad: bool
    weight_decay: Weight
    max_grad_norm: Weight
    average_decay: Share
    precision: Literal["auto", "float32", "bf16"]


@dataclass(frozen=True)
class ClassifierTraining(Training):
    tune: Literal["auto", "always", "never"]
    max_copies: Count
    keep_punctuation: bool
    excerpt_share: Probability
    embedding_rate: Weight
    attention_rate: Weight
    output_rate: Weight
    later_bonus: Weight
    head_penalty: Weight
    final_share: Weight
    label_smoothing: Share
    class_weights: Literal["none", "sqrt", "balanced"]
    prior_adjustment: Weight
    calibrate: bool
    vote_megabytes: AboveZero
    teacher_weight: Probability
    teacher_temperature: AboveZero
    teacher_epochs: AboveZero
    teacher_learning_rate: AboveZero
    teacher_copies: Weight


@dataclass(frozen=True)
class SenseTraining(Training):
    """`senses.toml` says what these mean."""

    sequence_length: Positive
    whitening: Probability
    start: Literal["uniform", "ksvd", "states"]
    ksvd_iterations: Positive
    teacher: str
    teacher_share: Probability
    teacher_words: Positive
    track_scws: bool


@dataclass(frozen=True)
class Recipe:
    """
    Attributes:
        changed: The settings that the user gave another value than they would have had. Those of
            a saved recipe, which lists them all, do not count.
    """

    family: str
    model: dict[str, Any]
    training: Any
    changed: tuple[str, ...] = dataclasses.field(default=(), compare=False)

    def to_toml(self) -> str:
        """Every setting, so that later changes to the defaults leave this recipe as it is."""
        header = {"format_version": FORMAT_VERSION, "family": self.family}
        settings = header | self.model | dataclasses.asdict(self.training)
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def model_keys(family: str) -> list[str]:
    return [
        field.name
        for field in dataclasses.fields(FAMILIES[family].config)
        if field.name not in _DERIVED
    ]


def load_recipe(
    recipe: str | Path,
    overrides: Mapping[str, Any],
    families: Sequence[str],
    size: DataSize | None = None,
    source: str | None = None,
    defaults: Mapping[str, Any] | None = None,
    inherited: Mapping[str, Any] | None = None,
) -> Recipe:
    """A bundled recipe or a file. Keys that it leaves out come from its family's default recipe.

    Args:
        size: That of the training data, which settles the "auto" settings.
        source: Where a new model's word vectors come from; None if a model is fine-tuned.
        defaults: What the kind of label and the start change in the family's default recipe.
        inherited: The settings of a model that is fine-tuned, which only `overrides` change.
    """
    own = _read(recipe)
    family = own.pop("family", families[0])
    if family not in families:
        raise InputError(
            f"The recipe {recipe} is for {family} models, and this run needs one for "
            f"{' or '.join(families)} models."
        )
    if is_saved := "format_version" in own:
        own = _IF_NOT_SAVED.get(family, {}) | own
    if own.pop("format_version", FORMAT_VERSION) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{recipe} has a format version that this hf_rnn does not know. Upgrade hf_rnn."
        )
    of_model = model_keys(family)
    kind = SenseTraining if family == SENSES else ClassifierTraining
    of_training = [field.name for field in dataclasses.fields(kind)]
    known = of_model + of_training
    for key in [*own, *overrides]:
        if key not in known:
            close = difflib.get_close_matches(key, known, n=1)
            hint = (
                f'Did you mean "{close[0]}"?'
                if close
                else f"Its settings are: {listing(known, 50)}."
            )
            raise InputError(f'The recipe {recipe} has no setting "{key}". {hint}')

    settings = _read(_FOLDER / f"{FAMILIES[family].recipe}.toml")
    own = {} if str(recipe) == FAMILIES[family].recipe and not Path(recipe).is_file() else own
    if family == REGULARIZED_RNN and not _is_lookup({**own, **(inherited or {}), **overrides}):
        settings |= _FULL_WIDTH
    blank = FAMILIES[family].config()
    settings, changed = {key: getattr(blank, key) for key in of_model} | settings, dict[str, None]()
    for changes in map(dict, (defaults or {}, own, inherited or {}, overrides)):
        before, settings = settings, settings | _with_matching_widths(changes, settings)
        if changes == overrides or (changes == own and not is_saved):
            changed |= {key: None for key in changes if changes[key] != before.get(key)}
    if "tune" in settings and settings["epochs"] == settings["min_steps"] == 0:
        settings["tune"] = "never"
        changed = {key: None for key in changed if key not in ("epochs", "min_steps")}
    settings |= {
        key: value
        for key, value in automatic_settings(settings, size or DataSize(), source).items()
        if settings.get(key) == "auto"
    }
    training = kind(**{key: settings[key] for key in of_training})
    try:
        check_settings(training)
        config = FAMILIES[family].config(**{key: settings[key] for key in of_model})
    except ValueError as error:
        raise InputError(str(error)) from error
    return Recipe(family, {key: getattr(config, key) for key in of_model}, training, (*changed,))


def inherited_settings(folder: Path) -> dict[str, Any]:
    """What a saved model's recipe says on reading, storing and weighing texts. The length of a run
    and its optimiser follow the new data instead."""
    saved = _read(folder / RECIPE_FILE) if (folder / RECIPE_FILE).is_file() else {}
    return {key: saved[key] for key in _INHERITED if key in saved}


def _is_lookup(asked: dict[str, Any]) -> bool:
    """Without a `variant`, a setting that `lookup` cannot have asks for `tying`."""
    size, attention = asked.get("feed_forward_size"), asked.get("attention", "additive")
    is_narrow = isinstance(size, int) and size < 128 and "context_size" not in asked
    cannot_be = is_narrow or attention != "additive" or asked.get("skip_connection")
    return asked.get("variant", "tying" if cannot_be else "lookup") == "lookup"


def _with_matching_widths(given: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Where states and word vectors must be equally wide, one of the two widths gives the other."""
    settings, embedding, hidden = (
        defaults | given,
        given.get("embedding_size"),
        given.get("hidden_size"),
    )
    if settings.get("variant") in SHARED_SPACE_VARIANTS or settings.get("skip_connection"):
        if embedding is None and isinstance(hidden, int):
            return given | {"embedding_size": 2 * hidden}
        if hidden is None and isinstance(embedding, int):
            return given | {"hidden_size": embedding // 2}
    return given


def _read(recipe: str | Path) -> dict[str, Any]:
    bundled = {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}
    path = Path(recipe) if Path(recipe).is_file() else bundled.get(str(recipe))
    if path is None:
        raise InputError(
            f"There is no recipe {recipe}. Name a TOML file or one of: {listing(bundled)}."
        )
    try:
        return tomllib.loads(read_text(path, DEFAULT_ENCODING))
    except (ValueError, RecursionError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{recipe} is not valid TOML: {error}.") from error
