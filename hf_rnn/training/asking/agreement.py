"""How often the model agrees with its teacher on the random sample, and where it surely does."""

import dataclasses
from typing import Any

import numpy as np

from ...metrics.coverage import sure_thresholds
from ...metrics.proportions import share_estimate
from ..finishing import HeldOut, outputs_of
from ..job import Job
from .rounds import Answered


def teacher_record(answered: Answered, job: Job, found: HeldOut) -> dict[str, Any]:
    """What `training.json` says of the teacher. Its address is left out."""
    is_sampled, (outputs, labels) = job.rows.is_sampled[found.rows], outputs_of(job, found)
    examples, outputs = (
        [job.rows.examples[row] for row in found.rows[is_sampled]],
        outputs[is_sampled],
    )
    agrees = job.data.task.row_measures(outputs, examples, labels)
    record: dict[str, Any] = {
        "name": answered.teacher,
        "calls": answered.calls,
        "unclear": answered.unclear,
        "agreement": _estimate(agrees),
        "accuracy": _estimate(np.array(answered.checks)),
        "thresholds": None,
    }
    if labels.compete and examples:
        record["thresholds"] = {
            wanted: own
            and {"min_score": own.min_score, "coverage": own.coverage, "at_least": own.at_least}
            for wanted, own in sure_thresholds(outputs.max(1), agrees).items()
        }
    return record


def teacher_sentences(record: dict[str, Any]) -> list[str]:
    lines = [f"{record['name']} was asked about {record['calls']:,} texts."]
    if record["unclear"]:
        lines[0] += f" {record['unclear']:,} of its replies named no label, and were left out."
    if accuracy := record["accuracy"]:
        lines.append(f"It gives your own label to {_share(accuracy, 'rows of yours')}.")
    if not (agreement := record["agreement"]):
        return [*lines, "There was no random sample to measure on. Raise --teacher-calls."]
    lines.append(
        f"The model agrees with it on {_share(agreement, 'random texts')}. That is not its "
        "accuracy, since the teacher makes mistakes too."
    )
    if record["thresholds"] is None:
        return [*lines, "Agreement here means exactly the same labels."]
    for wanted, own in record["thresholds"].items():
        way = "no --min-score that this sample can vouch for."
        if own:
            way = (
                f"--min-score {own['min_score']:g}, which keeps {own['coverage']:.0%} of the texts."
            )
        lines.append(f"  For at least {float(wanted):.0%} agreement: {way}")
    if not all(record["thresholds"].values()):
        lines.append("A higher --teacher-calls gives a larger sample, and a better model.")
    return lines


def _estimate(flags: np.ndarray) -> dict[str, Any] | None:
    return dataclasses.asdict(share_estimate(flags)) if len(flags) else None


def _share(found: dict[str, Any], texts: str) -> str:
    span = f"{found['low']:.1%} to {found['high']:.1%}"
    return f"{found['value']:.1%} of {found['n']:,} {texts} (95% interval: {span})"
