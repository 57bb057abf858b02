"""Reading one label a text, and checking the set of labels."""

import logging
from collections.abc import Sequence

from ...errors import InputError, listing
from ...files.columns import Columns, label_columns
from ...files.grids import Row
from ...files.tables import Table
from ...models.normalization import clean_label
from ..examples import (
    Example,
    examples_in,
    ordered_labels,
)
from ..joined_labels import SEPARATORS, likeliest_separator, split
from ..label_cells import label_cell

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
        cell = label_cell(table, row[column], column, known)
        cell = (clean_label(cell),) if isinstance(cell, str) else cell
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
    if joined := [label for label in labels if len(split(label, mark)) > 1]:
        logger.warning(
            '%s has labels that look like several joined, such as "%s". Each is taken as a class '
            "of its own. %s",
            name,
            listing(joined[:1]),
            _SEVERAL,
        )


def within(examples: Sequence[Example], labels: Sequence[str]) -> list[Example]:
    known = set(labels)
    return [example for example in examples if example.label in known]
