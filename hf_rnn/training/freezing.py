"""When a single-label run leaves the network as it is, and fits only its output layer."""

import logging
from collections.abc import Sequence

from ..core.errors import InputError, listing
from ..predictors.torch_models import TorchPredictor
from ..tasks import SINGLE_LABEL
from ..tasks.examples import Example
from .pretrained_rnn import is_pretrained
from .recipes import Recipe

logger = logging.getLogger(__name__)

# Tuning the network gains nothing on fewer texts than so many a label, within these bounds.
_FEW_EACH, _FEW_TEXTS = 20, (500, 4000)

# A run that sets only these is free to leave the network alone.
OUTPUT_LAYER_SETTINGS = {
    *("vocab_size", "min_texts", "min_number_count", "keep_punctuation", "max_length"),
    *("class_weights", "prior_adjustment", "label_smoothing", "calibrate"),
    *("vote_ngrams", "vote_megabytes", "stand_ins", "precision"),
}


def leaves_network(
    examples: Sequence[Example],
    labels: Sequence[str],
    start: TorchPredictor | None,
    recipe: Recipe,
    source: str | None,
    asks_for_tuning: bool,
    teacher: str | None,
) -> bool:
    """It must, if there are no rows, or if tuning would forget the labels that have none."""
    old = start.labels.names if start and type(start.labels) is SINGLE_LABEL.labels else []
    found = {example.label for example in examples}
    kept = [label for label in old if label in labels and label not in found]
    is_ready = start.name == "regularized-rnn" if start else is_pretrained(recipe, source)
    if teacher and (kept or not examples):
        raise InputError(
            f"--teacher needs rows of every label, and there are none of {listing(kept or labels)}."
            " Add some, or leave it out."
        )
    if start and kept and not start.model.config.mean_count:
        raise InputError(
            f"The data has no rows of {listing(kept)}, and --from names a model that is too old to "
            "keep labels without their rows. Add some rows of each; the new model will be able to."
        )
    if kept:
        logger.info("Keeping the labels that have no rows here: %s.", listing(kept))
    elif not examples and not is_ready:
        raise InputError(
            "Only the default model can start from the labels' names alone. Add labelled texts as "
            "DATA, or leave out --from, --recipe, --vectors and --set."
        )
    is_few = len(examples) < min(max(_FEW_EACH * len(labels), _FEW_TEXTS[0]), _FEW_TEXTS[1])
    is_asked = not (recipe.training.epochs or recipe.training.min_steps)
    is_free = is_asked or (is_few and is_ready and not asks_for_tuning)
    return bool(kept) or not examples or (is_free and not teacher)
