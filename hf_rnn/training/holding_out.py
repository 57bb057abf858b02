"""Which texts a run learns from, and which it is measured on. No text is on both sides."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence

from ..core.errors import InputError, listing
from ..data.sources import Data, Source
from ..files.columns import named
from ..tasks.examples import Example, counted_rows
from ..tasks.splitting import grouped_split

logger = logging.getLogger(__name__)

Examples = list[Example]


def labelled_data(origin: Source, valid: Data) -> tuple[list[str], Examples, Examples]:
    """The labels, the training examples, and any examples that were given for validation."""
    task, examples = origin.task, origin.training()
    labels = origin.labels = task.label_names(examples, origin.name, named(origin.columns.label))
    if _counts(examples):
        logger.info("%s has the labels %s.", origin.name, listing(labels, 30))
    other = origin if valid is None else Source(valid, origin.columns, task, labels, is_extra=True)
    given = other.validation()
    if given is None and valid is not None:
        given = other.held_out("validation" if other.splits else None)
    return labels, examples, task.matched(given or [], labels, other.name)


def held_apart(
    examples: Examples,
    given: Examples,
    groups: Mapping[str, int],
    share: float,
    seed: int,
    name: str,
) -> tuple[Examples, Examples, bool]:
    """The training and the validation examples, and whether those were cut from `examples`, as
    `share` of them is without `given` ones.

    Args:
        groups: For each text, a number that it shares with its copies.
    """
    if given:
        taken = {groups[example.text] for example in given}
        rest = [example for example in examples if groups[example.text] not in taken]
        if 2 * len(rest) >= len(examples) and _counts(rest).keys() == _counts(examples).keys():
            if copies := len(examples) - len(rest):
                logger.info("Left out %s that repeat a validation text.", counted_rows(copies))
            return rest, given, False
        # The training data cannot spare its copies, so the validation data gives up its own.
        taken = {groups[example.text] for example in examples}
        if fresh := [example for example in given if groups[example.text] not in taken]:
            copies = len(given) - len(fresh)
            logger.info("Not validating on %s that repeat a training text.", counted_rows(copies))
            return examples, fresh, False
        logger.info("The validation data only repeats the training data, so it is not used.")
    elif len({example.text for example in examples}) <= len(_counts(examples)):
        raise InputError(
            f"{name} has too few texts to hold any out. Add more of each label, or use --valid."
        )
    return *grouped_split(examples, groups, share, seed), True


def _counts(examples: Sequence[Example]) -> Counter[str]:
    return Counter(label for example in examples for label in example.labels)
