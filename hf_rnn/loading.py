"""`hf_rnn.load`: from a folder, a starter or a Hub id to the object that runs it."""

import os
from typing import TYPE_CHECKING, Any, Literal, overload

from .classifier import Classifier
from .core.errors import InputError
from .data.copies import seen_texts
from .predictors.locating import locate, locate_own
from .predictors.opening import is_tagger, open_model

if TYPE_CHECKING:
    from .models.torch_predictor import TorchPredictor
    from .senses.tagger import SenseTagger

Name = str | os.PathLike[str]


@overload
def load(
    model: Literal["sentiment", "sentiment-iram"], *, device: str | None = None
) -> Classifier: ...
@overload
def load(model: Literal["senses"], *, device: str | None = None) -> "SenseTagger": ...
@overload
def load(model: Name, *, device: str | None = None) -> "Classifier | SenseTagger": ...
def load(model: Name, *, device: str | None = None) -> "Classifier | SenseTagger":
    """Load a folder, a bundled starter or a Hub model, looked for in that order.

    It may be one of ours, or any Hugging Face sequence classifier with safetensors weights. No
    code that it carries is run. A Hub id may end in `@REVISION`: a branch, a tag or a commit.

    Args:
        device: Where to run it, such as `cuda` or `mps`. By default the CPU.

    Returns:
        A `Classifier`, or a `SenseTagger` for a sense model that has no classifier on top.
    """
    predictor: Any = open_model(folder := locate(str(model)), str(model), device)
    if is_tagger(predictor):
        from .senses.tagger import SenseTagger

        return SenseTagger(predictor.model, predictor.tokenizer)
    classifier = Classifier.from_predictor(predictor)
    classifier.seen_texts = seen_texts(folder)
    return classifier


def torch_predictor(model: Name) -> "TorchPredictor":
    """One of our own models, on torch."""
    from .models.torch_predictor import TorchPredictor
    from .predictors.torch_loading import from_folder

    return TorchPredictor(*from_folder(locate_own(str(model), "fine-tuned"), str(model)))


def load_tagger(model: Name, device: str | None = None) -> "SenseTagger":
    if isinstance(loaded := load(model, device=device), Classifier):
        raise InputError(f"{model} is a classifier. Name a sense model, such as senses.")
    return loaded
