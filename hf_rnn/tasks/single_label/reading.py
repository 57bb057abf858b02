"""Reading one label a text, and checking the set of labels."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ...errors import InputError, listing
from ...files.columns import Columns, label_cell, label_columns
from ...files.tables import Row, Table
from ..examples import (
    RENAME,
    Example,
    counted_rows,
    examples_in,
    label_matcher,
    ordered_labels,
    unknown_labels,
)
from ..joined_labels import SEPARATORS, likeliest_separator, split, written_list

logger = logging.getLogger(__name__)

_SEVERAL = "For several labels a text, train with --multi-label."


def read_examples(table: Table, columns: Columns, known: Sequence[str] = ()) -> list[Example]:
    """The rows that have both a text and a label.

    Args:
        known: The model's labels, if there is a model already.
    """
    column, *others = label_columns(table, columns.label)
    if others:
        raise InputError(f"One label a text needs only one --label-column. {_SEVERAL}")

    def label_of(row: Row) -> str | None:
        cell = label_cell(table, row, column)
        if isinstance(cell, str):
            items = written_list(cell)
            is_wrapped = items is not None and len(items) < 2 and cell not in known
            cell = tuple(items or ()) if is_wrapped else (cell,)
        if len(cell) > 1:
            raise InputError(
                f'Column "{column}" of {table.name} holds lists of labels, such as '
                f"[{listing(cell, 3)}]. {_SEVERAL}"
            )
        return next(filter(None, cell), None)

    return examples_in(table, columns.text, label_of)


def label_names(examples: Sequence[Example], name: str) -> list[str]:
    """The labels to train on, if they can be classes at all."""
    labels = dict.fromkeys(example.label for example in examples)
    _warn_of_joined_labels(list(labels), name)
    if len(labels) < 2:
        raise InputError(
            f'{name} has only one label, "{listing(labels)}". Training needs at least two; '
            "add rows, or choose another column with --label-column."
        )
    if len(labels) > max(len(examples) / 2, 5):
        raise InputError(
            f"{name} has {len(labels)} different labels in {len(examples)} rows, so they look like "
            "ids or free text. Choose another column with --label-column."
        )
    return ordered_labels(labels, name)


def _warn_of_joined_labels(labels: list[str], name: str) -> None:
    mark = likeliest_separator(labels, SEPARATORS) or ""
    if joined := [label for label in labels if len(written_list(label) or split(label, mark)) > 1]:
        logger.warning(
            '%s has labels that look like several joined, such as "%s". Each is taken as a class '
            "of its own. %s",
            name,
            listing(joined[:1]),
            _SEVERAL,
        )


def with_known_labels(
    examples: Sequence[Example], labels: Sequence[str], name: str
) -> list[Example]:
    """The examples that a model with these labels can be scored on."""
    match, known = label_matcher(labels), set(labels)
    examples = [replace(example, label=match(example.label)) for example in examples]
    kept = [example for example in examples if example.label in known]
    if len(kept) < len(examples):
        problem = unknown_labels((example.label for example in examples), labels)
        if not kept:
            raise InputError(f"{name} has only {problem}. {RENAME}")
        logger.warning(
            "%s: left out %s with %s.", name, counted_rows(len(examples) - len(kept)), problem
        )
    return kept
