"""A run's recipe, with what its start and its kind of label change in it."""

from typing import Any

from ...data import vectors
from ...predictors.families import FAMILIES, REGULARIZED_RNN, SENSES
from ...tasks.task import Task
from ..options import Options
from ..recipes import DataSize, Recipe, load_recipe, model_keys
from .checkpoint import Start

# A classifier on a sense model reads senses and not words, so it is the thesis's own.
# It starts from random weights, which need less dropout and a faster output layer.
_ON_SENSES = {
    "embedding_dropout": 0.45,
    "dropout": 0.3,
    "head_penalty": 0.0,
    "output_rate": 10.0,
    "variant": "tying",
    "pooling": "softmax",
    "skip_connection": False,
    "feed_forward_size": 0,
    "tying_weight": 10.0,
    "deletion_weight": 0.0,
    "stand_ins": False,
    "vote_ngrams": 0,
}


def recipe_for(
    options: Options,
    task: Task,
    start: Start | None,
    source: str | None,
    size: DataSize,
    fits_head: bool = False,
) -> Recipe:
    """A model that is fine-tuned keeps its own settings, unless they are overridden.

    Args:
        fits_head: Whether to leave out what the task would change for tuning alone.
    """
    asked, refused = options.settings, dict.fromkeys(task.refused_settings, 0.0)
    fits_head |= asked.get("tune") == "never" or asked.get("epochs") == asked.get("min_steps") == 0
    if start and type(start.labels) is task.labels:
        fits_head |= start.predictor.config.get("negative_slope") == 1
    defaults: dict[str, Any] = {**task.recipe, **({} if fits_head else task.tuning_recipe)}
    own: dict[str, Any]
    if start is None:
        own = (
            {"freeze_embeddings": False, "embedding_rate": 1.0} if source == vectors.RANDOM else {}
        )
        families = [family for family in FAMILIES if family != SENSES]
        recipe = options.recipe or "default"
        return load_recipe(recipe, asked, families, size, source, defaults, own | refused)
    model, family = start.predictor, start.predictor.name
    if family == SENSES:
        family, width = REGULARIZED_RNN, model.config["embedding_size"]
        own = _ON_SENSES | {"embedding_size": width, "hidden_size": width // 2}
        own |= model.config["classifier"] or {}
    else:
        own = {key: model.config[key] for key in model_keys(family)}
    if type(model.labels) is task.labels:
        defaults |= start.settings
    else:
        own = {key: value for key, value in own.items() if key not in task.tuning_recipe}
        defaults |= {key: value for key, value in start.settings.items() if key.startswith("min_")}
    own |= {"keep_punctuation": model.reader.keep_punctuation, "max_length": model.reader.max_words}
    recipe = options.recipe or FAMILIES[family].recipe
    return load_recipe(recipe, asked, [family], size, None, defaults, own | refused)
