"""The last step of training: write the model and the record of its run."""

import dataclasses
import datetime
import logging
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..classifier import Classifier
from ..data.copies import fingerprints
from ..files.model_folders import SEEN_FILE
from ..results.evaluation import AnyEvaluation, Evaluation
from .asking.agreement import teacher_record, teacher_sentences
from .asking.rounds import Answered
from .finishing import Finished
from .job import Job
from .learner import Learner
from .loop.devices import processes
from .loop.weights import packed
from .output import OutputFolder
from .plan import Scoring

logger = logging.getLogger(__name__)


def save(
    learner: Learner,
    finished: Finished,
    answered: Answered | None,
    folder: OutputFolder,
    seconds: float,
) -> Classifier:
    """The main process saves the model. On a CPU it opens it again, to run on the kernel."""
    job, is_main = learner.job, processes().is_main_process
    model, tokenizer, seen = job.predictor.model, job.predictor.tokenizer, _seen_texts(job)
    if is_main:
        record = _record(job, finished)
        record |= {"seconds": round(seconds, 1), "teacher": None}
        record |= {"version": __version__, "date": str(datetime.date.today())}
        if learner.taught:
            record["teacher"] = learner.taught.record(job, *finished.held_out[:2])
        if answered:
            record["labelled_by"] = teacher_record(answered, job, finished.held_out)
        more = {SEEN_FILE: seen.tobytes()}
        folder.finish(model, tokenizer, job.recipe, record, more, packed(model))
        has_summary = finished.estimate or not answered
        summary = _summary(job, finished, record) if has_summary else []
        logger.info("Saved to %s. %s", folder.path, " ".join(summary))
        for line in teacher_sentences(record["labelled_by"]) if answered else ():
            logger.info("%s", line)
    processes().wait_for_everyone()
    if is_main and model.device.type == "cpu":
        return Classifier.named(folder.path)
    classifier = Classifier(model, tokenizer)
    classifier.seen_texts = seen
    return classifier


def _seen_texts(job: Job) -> np.ndarray:
    """A text that only a teacher labelled has its hash inverted, as a person may yet label it."""
    rows = job.rows
    own = np.arange(len(job.data.examples))
    own = own[np.isin(rows.groups[own], rows.groups[job.final[job.final < len(own)]])]
    taught = np.intersect1d(rows.taught, job.final)
    parts = [fingerprints(job.forms(own)), ~fingerprints(job.forms(taught))]
    return np.unique(np.concatenate([*parts, *([job.data.start.seen] if job.data.start else [])]))


def _record(job: Job, finished: Finished) -> dict[str, Any]:
    trained, weights, start = (
        finished.trained,
        finished.held_out.calibration.weights,
        job.data.start,
    )
    is_crossed = job.plan.scoring == Scoring.FOLDS and bool(finished.estimate)
    is_learnt = np.isin(finished.held_out.rows, job.final).any()
    return {
        "data": ", ".join(Path(name).name for name in job.data.names),
        "from": job.options.from_ and Path(job.options.from_).name,
        "lacks_hashes": bool(start and start.lacks_hashes),
        "seed": job.options.seed,
        "examples": len(job.final),
        "learnt_validation": bool(is_learnt and job.plan.scoring == Scoring.HOLD_OUT),
        "tuned_share": trained.tuned_share,
        "best_step": trained.best_step,
        "temperature": 1 / weights[0],
        "vote_weight": weights[1] if len(weights) > 1 else None,
        "validation": finished.validation and _record_of(finished.validation),
        "estimate": finished.estimate and dataclasses.asdict(finished.estimate),
        "folds": len(job.splits) if is_crossed else None,
        "kept_labels": len(job.data.kept_labels),
        "history": list(trained.history),
    }


def _record_of(validation: AnyEvaluation) -> dict[str, Any]:
    """A confusion matrix keeps only its counts above zero, or it would grow with its square."""
    if isinstance(validation, Evaluation):
        rows = validation.confusion.items()
        counted = {true: {given: n for given, n in row.items() if n} for true, row in rows}
        validation = dataclasses.replace(validation, confusion=counted)
    return dataclasses.asdict(validation)


def _summary(job: Job, finished: Finished, record: dict[str, Any]) -> list[str]:
    validation, estimate, task = finished.validation, finished.estimate, job.data.task
    if validation is None or estimate is None:
        is_planned = job.plan.scoring == Scoring.NONE
        reason = job.plan.why_scoring if is_planned else "no text could be held out"
        return [
            f"There is no score, since {reason}.",
            "To measure it, label a few more texts of each label and run `hf-rnn evaluate`.",
        ]
    texts = f"{validation.examples:,} validation texts"
    if record["folds"]:
        texts = f"{validation.examples:,} texts, in {record['folds']}-fold cross-validation"
    found, span = task.describe(validation, texts), task.written_interval(estimate)
    sentences = [found.sentences[0], f"On new texts like them, expect {span} (a 95% interval)."]
    if job.data.kept_labels and job.plan.scoring != Scoring.GIVEN:
        sentences = [
            f"It finds the data's labels in {estimate.value:.1%} of {texts} ({span}).",
            "That is their recall, and not the model's accuracy, since the labels that it kept "
            "were not measured. To see what they lost, run `hf-rnn evaluate` on texts of all "
            "labels, with the old model as --baseline.",
        ]
    else:
        sentences += [*found.sentences[1:], *found.cautions]
    if record["learnt_validation"]:
        sentences.append("It learnt from those texts only afterwards.")
    if record["lacks_hashes"]:
        sentences.append(
            "The model of --from has no list of the texts that it learnt. If some of these were "
            "among them, the score flatters it."
        )
    if teacher := record["teacher"]:
        sentences.append(
            f"It agrees with the teacher on {teacher['agreement']:.1%} of those texts. The "
            f"teacher's accuracy there is {teacher['accuracy']:.3f}."
        )
    return sentences
