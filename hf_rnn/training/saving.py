"""The last step of training: write the model and the record of its run."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Classifier
from ..data.copies import fingerprints, seen_texts
from ..errors import listing
from ..files.model_folders import SEEN_FILE
from ..loading import load_classifier, locate
from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import Evaluation
from ..runtime.labels import Labels
from .fitting import Fitted
from .output import OutputFolder
from .preparing import Prepared
from .weights import with_half_tables

logger = logging.getLogger(__name__)

# A label is thinly measured on fewer texts than this, beside a label with ten times as many.
_FEW_TEXTS = 5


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
        "validation": fitted.validation and _record_of(fitted.validation),
        "history": fitted.history,
    }
    weights = with_half_tables(student.model)
    seen = fingerprints(map(prepared.corpus.forms, range(len(prepared.examples))))
    if prepared.options.from_:
        seen = np.concatenate([seen, seen_texts(locate(prepared.options.from_))])
    more = {SEEN_FILE: np.unique(seen).tobytes()}
    folder.finish(student.model, student.tokenizer, prepared.recipe, record, more, weights)
    logger.info("Saved to %s. %s", folder.path, _summary(fitted.validation, student.labels))
    if fitted.teacher and fitted.validation:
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


def _record_of(validation: Evaluation) -> dict[str, Any]:
    """The confusion matrix keeps only its counts above zero, or it would grow with its square."""
    rows = validation.confusion.items()
    counted = {true: {given: n for given, n in row.items() if n} for true, row in rows}
    return dataclasses.asdict(dataclasses.replace(validation, confusion=counted))


def _summary(validation: Evaluation | None, labels: Labels) -> str:
    if validation is None:
        return "No text could be held out that is not a copy of another, so there is no score."
    measure = "micro-F1" if labels.is_multi_label else "accuracy"
    summary = (
        f"Validation: {measure} {validation.micro_f1:.3f}, macro-F1 {validation.macro_f1:.3f}, on "
        f"{validation.examples:,} texts."
    )
    texts = {label: scores.support for label, scores in validation.per_class.items()}
    most = max(texts.values())
    if most >= 0.8 * validation.examples and not labels.is_multi_label:
        summary += f" Always guessing the commonest label scores {most / validation.examples:.3f}."
    if thin := [
        f"{label} ({n})" for label, n in texts.items() if n < _FEW_TEXTS and 10 * n <= most
    ]:
        summary += (
            f" Too few validation texts stand for these labels to judge them: {listing(thin)}."
        )
    if validation.unknown_labels:
        summary += f" Labels that it lacks count as wrong: {listing(validation.unknown_labels)}."
    return summary
