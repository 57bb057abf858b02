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

from ...data.tables import DEFAULT_ENCODING, open_text
from ...errors import InputError, listing
from ...inference.loading import FAMILIES
from ...models.configuration_base import FORMAT_VERSION
from ...models.settings import AboveZero, Chance, Count, Positive, Share, Weight, check_settings

_FOLDER = Path(__file__).parent
SENSES = "sense-autoencoder"
DEFAULT_RECIPES = {"regularized-rnn": "default", "iram": "iram", SENSES: "senses"}

# Sentences repeat a word too seldom to improve its vector, so tuning them only overfits.
_LONG_TEXT = 100
# So many words take so many steps that, at the full rate, vectors lose what they came with.
_MANY_WORDS, _SLOW_RATE = 2_000_000, 0.25
# Among so few texts, attention at the full rate finds one word by which to remember each.
_FEW_TEXTS, _SLOW_ATTENTION = 3000, 0.03

# Settings that a saved recipe may be too old to have, with the values that its run had in effect.
_IF_NOT_SAVED: dict[str, dict[str, Any]] = {
    "regularized-rnn": {"attention_rate": 1.0},
    "iram": {"attention_rate": 1.0, "scaled_attention": False},
}

# Config fields that the data and the vectors decide, not the recipe.
_DERIVED = {field.name for field in dataclasses.fields(PreTrainedConfig)} | {
    "format_version",
    "vocab_size",
    "trainable_words",
    "vector_source",
    "vector_source_size",
    "pad_token_id",
    "unk_token_id",
    "mask_token_id",
    "classifier",
}


@dataclass(frozen=True)
class Training:
    """Every setting that is not the model's own. `default.toml` says what each one means."""

    vocab_size: Positive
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
    keep_punctuation: bool
    excerpt_share: Chance
    embedding_rate: Weight
    attention_rate: Weight
    class_weights: Literal["none", "sqrt", "balanced"]
    prior_adjustment: Weight
    calibrate: bool
    teacher_weight: Chance
    teacher_temperature: AboveZero


@dataclass(frozen=True)
class SenseTraining(Training):
    """`senses.toml` says what these mean."""

    sequence_length: Positive
    whitening: Chance
    start: Literal["uniform", "ksvd"]
    ksvd_iterations: Positive
    teacher: str
    teacher_share: Chance
    teacher_words: Positive
    track_scws: bool


@dataclass(frozen=True)
class Recipe:
    family: str
    model: dict[str, Any]
    training: Any

    def to_toml(self) -> str:
        """Every setting, so that later changes to the defaults leave this recipe as it is."""
        header = {"format_version": FORMAT_VERSION, "family": self.family}
        settings = header | self.model | dataclasses.asdict(self.training)
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def model_keys(family: str) -> list[str]:
    return [
        field.name for field in dataclasses.fields(FAMILIES[family]) if field.name not in _DERIVED
    ]


def load_recipe(
    recipe: str | Path,
    overrides: Mapping[str, Any],
    families: Sequence[str],
    words: int = 0,
    texts: int = 1,
    new_on_vectors: bool = False,
) -> Recipe:
    """A bundled recipe or a file. Keys that it leaves out come from its family's default recipe.

    Args:
        words: With `texts`, the size of the training data, which settles the "auto" settings.
        new_on_vectors: Whether the model is a new one that starts from pretrained word vectors.
    """
    own = _read(recipe)
    family = own.pop("family", families[0])
    if family not in families:
        raise InputError(
            f"The recipe {recipe} is for {family} models, and this run needs one for "
            f"{' or '.join(families)} models."
        )
    if "format_version" in own:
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

    settings = _read(_FOLDER / f"{DEFAULT_RECIPES[family]}.toml") | own | dict(overrides)
    if settings.get("freeze_embeddings") == "auto":
        settings["freeze_embeddings"] = words < _LONG_TEXT * texts
    if settings.get("scaled_attention") == "auto":
        settings["scaled_attention"] = words >= _LONG_TEXT * texts
    if settings.get("embedding_rate") == "auto":
        settings["embedding_rate"] = _SLOW_RATE if words >= _MANY_WORDS else 1.0
    if settings.get("attention_rate") == "auto":
        slow = new_on_vectors and texts < _FEW_TEXTS
        settings["attention_rate"] = _SLOW_ATTENTION if slow else 1.0
    training = kind(**{key: settings[key] for key in of_training})
    try:
        check_settings(training)
        config = FAMILIES[family](**{key: settings[key] for key in of_model if key in settings})
    except ValueError as error:
        raise InputError(str(error)) from error
    return Recipe(family, {key: getattr(config, key) for key in of_model}, training)


def _read(recipe: str | Path) -> dict[str, Any]:
    bundled = {path.stem: path for path in sorted(_FOLDER.glob("*.toml"))}
    path = Path(recipe) if Path(recipe).is_file() else bundled.get(str(recipe))
    if path is None:
        raise InputError(
            f"There is no recipe {recipe}. Name a TOML file or one of: {listing(bundled)}."
        )
    try:
        with open_text(path, DEFAULT_ENCODING) as file:
            return tomllib.loads(file.read())
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{recipe} is not valid TOML: {error}.") from error
