"""Which labels a run's model gets."""

import logging
from collections.abc import Mapping, Sequence

from ...core.errors import InputError, listing
from ...core.labels import Labels
from ...files.columns import named
from ...tasks.examples import Example, loose_label, ordered_labels, respelt
from ...tasks.task import Task
from .names import catch_alls, in_words

logger = logging.getLogger(__name__)


def settled_labels(
    task: Task,
    examples: list[Example],
    listed: Mapping[str, str],
    start: Labels | None,
    name: str,
    columns: Sequence[str] | str | None,
) -> tuple[dict[str, str], list[Example]]:
    """The model's labels, each `in_words`, and the examples with their labels spelt that way.

    Args:
        start: Those of the model that `--from` names. Unless the run is a new task, they all stay.
    """
    if not task.has_names:
        if listed:
            raise InputError("A regression model has no labels to name. Leave out --labels.")
        return dict.fromkeys(task.label_names(examples, name), ""), examples
    old = start.names if start and type(start) is task.labels else []
    spelling = {loose_label(label): label for label in old}
    listed = {spelling.get(loose_label(label), label): text for label, text in listed.items()}
    examples = respelt(examples, list(dict.fromkeys([*old, *listed])))
    found = {label for example in examples for label in example.possible_labels}
    if listed and (unlisted := sorted(found - {*listed, *old})):
        raise InputError(
            f"{name} has labels that --labels lacks: {listing(unlisted)}. List them too, or mend "
            "their rows."
        )
    is_evident = bool(old) and (len(found) == 1 or found <= set(old))
    own = list(listed) or (
        list(found) if is_evident else task.label_names(examples, name, named(columns))
    )
    if old and (len(own) == 1 or set(old) & {*own, *found}):
        labels = list(dict.fromkeys([*old, *own]))
        ordered_labels(labels, f"With those of --from, {name}")
    elif len(labels := own) < 2:
        raise InputError(f'--labels names only "{own[0]}". A new model needs at least two.')
    elif start:
        logger.info(
            "None of these labels is one of the model's (%s), so this is a new task: the new model "
            "starts from its weights, and has none of its labels.",
            listing(start.names),
        )
    rest = catch_alls(labels)
    texts = {each: "" if each in rest else in_words(each, listed.get(each, "")) for each in labels}
    logger.info("The labels are %s.", listing(labels, 30))
    return texts, examples
