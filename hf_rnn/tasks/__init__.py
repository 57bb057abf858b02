"""The kinds of label. Each has a folder here, and a class in `core/labels.py` to decode it."""

from ..core.errors import InputError
from ..core.labels import Labels
from .multi_label.task import MultiLabel
from .regression.task import Regression
from .single_label.task import SingleLabel
from .task import Task

SINGLE_LABEL, MULTI_LABEL, REGRESSION = TASKS = (SingleLabel(), MultiLabel(), Regression())


def task_of(labels: Labels) -> Task:
    for task in TASKS:
        if type(labels) is task.labels:
            return task
    raise InputError("This model's outputs are neither labels nor one value, so cannot be scored.")


def task_to_train(multi_label: bool, regression: bool, start: Labels | None) -> Task:
    """Without a flag, a model that this package trained goes on with its own kind of label."""
    if multi_label and regression:
        raise InputError("Choose one of --multi-label and --regression.")
    if multi_label or regression:
        return MULTI_LABEL if multi_label else REGRESSION
    is_ours = start is not None and (start.thresholds or type(start) is REGRESSION.labels)
    return task_of(start) if start and is_ours else SINGLE_LABEL
