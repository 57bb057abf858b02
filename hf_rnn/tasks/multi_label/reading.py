"""Reading several labels a text, in any of the forms that people keep them in."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from ...errors import InputError, listing
from ...files.columns import LABEL_NAMES, Columns, label_cell, label_columns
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
from ..joined_labels import SEPARATORS, WEAK_SEPARATORS, separators_of, split, written_list

logger = logging.getLogger(__name__)

_USUAL_NAMES = ("labels", *LABEL_NAMES, "tags", "categories", "topics", "intents")
_FLAGS = dict.fromkeys(["1", "true", "yes", "y", "x"], True) | dict.fromkeys(
    ["0", "false", "no", "n", ""], False
)


def read_examples(table: Table, columns: Columns, known: Sequence[str] = ()) -> list[Example]:
    """The rows that have a text. Each one's `label` is a tuple, which may be empty.

    Args:
        known: The model's labels, if there is a model already.
    """
    has_own_columns = known and not columns.label and set(known) <= set(table.columns)
    names = label_columns(table, known if has_own_columns else columns.label, _USUAL_NAMES)
    if len(names) > 1 or (known and names[0] in known and names[0] not in _USUAL_NAMES):
        examples = examples_in(table, columns.text, lambda row: _flagged(table, row, names))
        form = "from a column each"
    else:
        cells = examples_in(table, columns.text, lambda row: label_cell(table, row, names[0]))
        labels, form = _labels_of_cells({example.label for example in cells}, known)
        examples = [replace(example, label=labels[example.label]) for example in cells]
    unlabelled = sum(not example.label for example in examples)
    logger.info(
        "%s: %s labels, %.1f a text, %s%s.",
        table.name,
        f"{len({label for example in examples for label in example.label}):,}",
        sum(len(example.label) for example in examples) / len(examples),
        form,
        f"; {counted_rows(unlabelled)} with none" if unlabelled else "",
    )
    return examples


def _flagged(table: Table, row: Row, columns: Sequence[str]) -> tuple[str, ...]:
    cells = {column: str(label_cell(table, row, column)) for column in columns}
    for column, cell in cells.items():
        if cell.lower() not in _FLAGS:
            raise InputError(
                f'Column "{column}" of {table.name} holds "{listing([cell])}". Where each label '
                "has a column, its cells must be 0 or 1."
            )
    return tuple(str(column) for column, cell in cells.items() if _FLAGS[cell.lower()])


def _labels_of_cells(
    cells: set[str | tuple[str, ...]], known: Sequence[str]
) -> tuple[dict[object, tuple[str, ...]], str]:
    """The labels of each distinct cell, and how they were found."""
    parsed = {cell: written_list(cell) if isinstance(cell, str) else list(cell) for cell in cells}
    lists = {cell: items for cell, items in parsed.items() if items is not None}
    joined = {str(cell): _without_brackets(str(cell)) for cell in cells - lists.keys()}
    separators, form = separators_of(set(joined.values()) - {""}, known), "from lists"
    if _are_flags(list(lists.values())):
        width, form = len(next(iter(lists.values()))), "from lists of 0 and 1"
        names = known if len(known) == width else list(map(str, range(width)))
        lists = {
            cell: [name for name, flag in zip(names, flags, strict=True) if _FLAGS[flag.lower()]]
            for cell, flags in lists.items()
        }
    elif separators:
        form = "split at " + " and ".join((SEPARATORS | WEAK_SEPARATORS)[s] for s in separators)
    elif not lists:
        form = "with no separator found"
    lists |= {cell: split(text, separators, known) for cell, text in joined.items()}
    return {cell: tuple(dict.fromkeys(filter(None, items))) for cell, items in lists.items()}, form


def _without_brackets(cell: str) -> str:
    """Of a list whose items have no quotes, such as `[billing, refund]`."""
    return cell[1:-1].strip() if cell.startswith("[") and cell.endswith("]") else cell


def _are_flags(lists: list[list[str]]) -> bool:
    """Whether the lists are rows of an indicator matrix, and not lists of label numbers."""
    values, widths = {item.lower() for items in lists for item in items}, set(map(len, lists))
    return len(widths) == 1 and min(widths) > 1 and values <= {"0", "1", "true", "false"}


def label_names(examples: Sequence[Example], name: str) -> list[str]:
    labels = {label for example in examples for label in example.label}
    if len(labels) < 2:
        raise InputError(
            f"{name} has fewer than two labels. Choose their column with --label-column, or "
            "repeat it for each column of 0 and 1."
        )
    if len(labels) > max(sum(len(example.label) for example in examples) / 2, 5):
        raise InputError(
            f"{name} has {len(labels)} different labels in {len(examples)} rows, so they look like "
            "ids or free text. Choose another column with --label-column."
        )
    return ordered_labels(labels, name)


def with_known_labels(
    examples: Sequence[Example], labels: Sequence[str], name: str
) -> list[Example]:
    """Every example, with only the labels that the model has."""
    match, known = label_matcher(labels), set(labels)
    matched = [tuple(map(match, example.label)) for example in examples]
    found = {label for own in matched for label in own}
    if found and not found & known:
        raise InputError(f"{name} has only {unknown_labels(found, labels)}. {RENAME}")
    if found - known:
        logger.warning("%s: ignoring %s.", name, unknown_labels(found, labels))
    return [
        replace(example, label=tuple(label for label in own if label in known))
        for example, own in zip(examples, matched, strict=True)
    ]
