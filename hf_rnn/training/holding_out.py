"""Which texts a run learns from, and which it is measured on. No text is on both sides."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace

from ..data.sources import Data, Source
from ..tasks.examples import Example, counted_rows
from ..tasks.splitting import grouped_split

logger = logging.getLogger(__name__)

Examples = list[Example]


def validation_data(origin: Source, valid: Data, labels: Sequence[str]) -> Examples:
    """Those that were given for validation, by `--valid` or as a split of the data."""
    columns = replace(origin.columns, weight=None)
    other = copy(origin) if valid is None else Source(valid, columns, origin.task, is_extra=True)
    other.columns, other.labels = columns, labels
    given = other.validation()
    if given is None and valid is not None:
        given = other.held_out("validation" if other.splits else None)
    return origin.task.matched(given or [], labels, other.name)


def held_apart(
    examples: Examples,
    given: Examples,
    groups: Mapping[str, int],
    share: float | None,
    seed: int,
) -> tuple[Examples, Examples, bool]:
    """The training and the validation examples, and whether those were cut from `examples`, as
    `share` of them is without `given` ones. With no `share`, none are.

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
    if share is None:
        return examples, [], False
    return *grouped_split(examples, groups, share, seed), True


def _counts(examples: Sequence[Example]) -> Counter[str]:
    return Counter(label for example in examples for label in example.labels)
