"""The last step of training: write the model and the record of its run."""

import dataclasses
import logging
from pathlib import Path
from typing import Any

import numpy as np

from ..classifier import Classifier
from ..data.copies import fingerprints, seen_texts
from ..files.model_folders import SEEN_FILE
from ..loading import load_classifier, locate
from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import AnyEvaluation, Evaluation
from .devices import processes
from .finishing import Fitted
from .output import OutputFolder
from .prepared import Prepared
from .weights import packed

logger = logging.getLogger(__name__)


def save(
    student: TorchPredictor,
    prepared: Prepared,
    fitted: Fitted,
    folder: OutputFolder,
    seconds: float,
) -> Classifier:
    """The main process saves the model and opens it again; any others keep the one they have."""
    if not processes().is_main_process:
        processes().wait_for_everyone()
        return Classifier(student.model, student.tokenizer)
    record = {
        "data": Path(prepared.name).name,
        "from": prepared.options.from_ and Path(prepared.options.from_).name,
        "teacher": fitted.teacher,
        "seed": prepared.options.seed,
        "examples": fitted.examples,
        "learnt_validation": fitted.learnt_held_out,
        "best_step": fitted.best_step,
        "temperature": fitted.temperature,
        "vote_weight": fitted.vote_weight,
        "seconds": round(seconds, 1),
        "validation": fitted.validation and _record_of(fitted.validation),
        "estimate": fitted.estimate and dataclasses.asdict(fitted.estimate),
        "folds": fitted.folds,
        "kept_labels": len(prepared.kept_labels),
        "history": fitted.history,
    }
    weights = packed(student.model)
    learnt = prepared.examples + prepared.held_out * fitted.learnt_held_out
    seen = fingerprints(student.reader.forms_within_limits(each.text)[0] for each in learnt)
    if prepared.options.from_:
        seen = np.concatenate([seen, seen_texts(locate(prepared.options.from_))])
    more = {SEEN_FILE: np.unique(seen).tobytes()}
    folder.finish(student.model, student.tokenizer, prepared.recipe, record, more, weights)
    logger.info("Saved to %s. %s", folder.path, _summary(fitted, prepared))
    if fitted.teacher and fitted.validation:
        logger.info(
            "It agrees with the teacher on %.1f%% of those texts. The teacher's accuracy "
            "there is %.3f.",
            100 * fitted.teacher["agreement"],
            fitted.teacher["accuracy"],
        )
    processes().wait_for_everyone()
    if student.model.device.type != "cpu":  # It stays on the device that it was trained on.
        return Classifier(student.model, student.tokenizer)
    return load_classifier(folder.path)


def _record_of(validation: AnyEvaluation) -> dict[str, Any]:
    """A confusion matrix keeps only its counts above zero, or it would grow with its square."""
    if isinstance(validation, Evaluation):
        rows = validation.confusion.items()
        counted = {true: {given: n for given, n in row.items() if n} for true, row in rows}
        validation = dataclasses.replace(validation, confusion=counted)
    return dataclasses.asdict(validation)


def _summary(fitted: Fitted, prepared: Prepared) -> str:
    validation, estimate, task = fitted.validation, fitted.estimate, prepared.task
    if validation is None or estimate is None:
        reason = (
            "no labelled text could be held out, as each is a copy or its label's only one"
            if prepared.examples
            else "it had no labelled text"
        )
        return (
            f"There is no score, since {reason}. To measure it, label a few more texts of each "
            "label and run `hf-rnn evaluate`."
        )
    texts = f"{validation.examples:,} validation texts"
    if fitted.folds:
        texts = f"{validation.examples:,} texts, in {fitted.folds}-fold cross-validation"
    found, span = task.describe(validation, texts), task.written_interval(estimate)
    last = ["It learnt from those texts only afterwards."] * fitted.learnt_held_out
    if fitted.folds and prepared.kept_labels:
        return (
            f"{found.sentences[0]} On new texts of the same labels, expect {span} (a 95% "
            "interval). The labels that it kept were not measured: to see what they lost, run "
            "`hf-rnn evaluate` on their texts, with the old model as --baseline."
        )
    expected = f"On new texts like them, expect {span} (a 95% interval)."
    return " ".join([found.sentences[0], expected, *found.sentences[1:], *last, *found.cautions])
