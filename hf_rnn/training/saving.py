"""The last step of training: write the model and the record of its run."""

import dataclasses
import logging
from pathlib import Path

from ..classifier import Classifier
from ..loading import load_classifier
from ..predictors.torch_models import TorchPredictor
from .fitting import Fitted
from .output import OutputFolder
from .preparing import Prepared
from .weights import with_half_tables

logger = logging.getLogger(__name__)


def save(
    student: TorchPredictor,
    prepared: Prepared,
    fitted: Fitted,
    folder: OutputFolder,
    seconds: float,
) -> Classifier:
    """The main process saves the model and opens it again; any others keep the one they have."""
    if not fitted.accelerator.is_main_process:
        fitted.accelerator.wait_for_everyone()
        return Classifier(student.model, student.tokenizer)
    record = {
        "data": Path(prepared.name).name,
        "from": prepared.options.from_ and Path(prepared.options.from_).name,
        "teacher": fitted.teacher,
        "seed": prepared.options.seed,
        "examples": fitted.examples,
        "best_step": fitted.best_step,
        "temperature": fitted.temperature,
        "vote_weight": fitted.vote_weight,
        "seconds": round(seconds, 1),
        "validation": dataclasses.asdict(fitted.validation),
        "history": fitted.history,
    }
    weights = with_half_tables(student.model)
    folder.finish(student.model, student.tokenizer, prepared.recipe, record, weights=weights)
    logger.info(
        "Saved to %s. Validation: %s %.3f, macro-F1 %.3f.",
        folder.path,
        "micro-F1" if student.labels.is_multi_label else "accuracy",
        fitted.validation.micro_f1,
        fitted.validation.macro_f1,
    )
    if fitted.teacher:
        logger.info(
            "It agrees with the teacher on %.1f%% of those texts. The teacher's accuracy "
            "there is %.3f.",
            100 * fitted.teacher["agreement"],
            fitted.teacher["accuracy"],
        )
    fitted.accelerator.wait_for_everyone()
    if student.model.device.type != "cpu":  # It stays on the device that it was trained on.
        return Classifier(student.model, student.tokenizer)
    return load_classifier(folder.path)
