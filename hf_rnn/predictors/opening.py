"""From a model's folder to the predictor that runs it best."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.checkpoint import Checkpoint, NotServedError
from ..core.checksums import CONFIG_FILE
from ..core.errors import InputError, first_line
from ..core.predictor import Predictor
from .locating import is_foreign_classifier
from .runtime import RuntimePredictor


def open_model(folder: Path, name: str, device: str | None) -> Predictor:
    """`name` is what the user called it. Torch is imported only if the core cannot run it."""
    predictor: Any = None
    if device in (None, "cpu"):
        # If NumPy cannot run it, transformers either opens it or finds out what is wrong with it.
        with suppress(NotServedError):
            predictor = RuntimePredictor(Checkpoint.read(folder))
    if predictor is None:
        from ..models.torch_predictor import TorchPredictor
        from .torch_loading import checked_device, foreign_classifier, from_folder
        from .transformer import TransformerPredictor

        place = checked_device(device or "cpu")
        if is_foreign_classifier(folder / CONFIG_FILE):
            network, tokenizer = foreign_classifier(folder, name)
            return TransformerPredictor(network.to(place), tokenizer)
        network, tokenizer = from_folder(folder, name)
        predictor = TorchPredictor(network.to(place), tokenizer)
    try:
        predictor.reader.spans("1")
    except ImportError as error:
        raise InputError(
            f'{name} reads "{predictor.reader.language}", which needs a word splitter: '
            f"{first_line(error)}"
        ) from error
    return predictor


def is_tagger(predictor: Predictor) -> bool:
    """Whether it is a sense model with no classifier on top."""
    return "num_senses" in predictor.config and predictor.config["classifier"] is None
