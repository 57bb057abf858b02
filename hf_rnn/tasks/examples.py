"""Labelled texts, and what holds for their labels in any task."""

import json
import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

from ..core.errors import InputError, listing
from ..files.columns import Columns, cell_text, find_column, text_reader
from ..files.grids import Row
from ..files.tables import Table
from ..results.labelling import Answer
from .numbers import numbers_in

logger = logging.getLogger(__name__)

MAX_LABELS = 2_000  # An evaluation's confusion matrix grows with the square of this.

Label = str | tuple[str, ...] | float
Probabilities = dict[str, float]


@dataclass(frozen=True)
class SoftLabel:
    """A row's probabilities, and the `label` that they come to."""

    label: Label
    probabilities: Probabilities


@dataclass(frozen=True)
class Example:
    """
    Attributes:
        label: A name, or in a multi-label task a tuple of names, or in regression a number.
        rationale: The stretches that people marked, as `[start, end)` into `text.split()`.
        row: Its place in the data, counted from 1 and without the header.
        weight: How much it counts in training, beside the other rows.
        probabilities: Those that it was given, if any is between 0 and 1. They are what is learnt,
            and `label` is what they come to.
    """

    text: str
    label: Label
    rationale: Sequence[Sequence[int]] | None = None
    row: int = field(default=0, compare=False, repr=False)
    weight: float = 1.0
    probabilities: Probabilities | None = field(default=None, hash=False)

    @classmethod
    def of(cls, text: str, label: Label | SoftLabel, **more: Any) -> "Example":
        if not isinstance(label, SoftLabel):
            return cls(text, label, **more)
        is_soft = any(0 < each < 1 for each in label.probabilities.values())
        return cls(
            text, label.label, probabilities=label.probabilities if is_soft else None, **more
        )

    @property
    def possible_labels(self) -> tuple[str, ...]:
        """Its labels, and any others that it gives some probability."""
        given = self.probabilities
        return tuple(label for label in given if given[label]) if given else self.labels

    @property
    def labels(self) -> tuple[str, ...]:
        """Its named labels. A number is none."""
        label = self.label
        return (label,) if isinstance(label, str) else label if isinstance(label, tuple) else ()

    @property
    def answer(self) -> Answer:
        """Its label, for JSON or a table."""
        return list(self.label) if isinstance(self.label, tuple) else self.label

    @property
    def written(self) -> list[str]:
        """Its labels or its number, for a page."""
        return [f"{self.label:g}"] if isinstance(self.label, float) else list(self.labels)


def examples_in(
    table: Table, columns: Columns, label_of: Callable[[Row], Label | SoftLabel | None]
) -> list[Example]:
    """The rows that have a text, and a label other than None. A warning counts the others."""
    text_of, skipped = text_reader(table, columns.text), Counter[str]()
    column = columns.weight and find_column(table, columns.weight, (), "--weight-column")
    examples, cells = [], []
    for number, row in enumerate(table.rows, start=1):
        text, label = text_of(row), label_of(row)
        if _is_refused(row, label):
            skipped["an accepted answer"] += 1
        elif not text.strip() or label is None:
            skipped["a label" if text.strip() else "a text"] += 1
        else:
            spans = _rationale(row, table.name, number)
            examples.append(Example.of(text, label, rationale=spans, row=number))
            cells += [number_cell(table, row[column], column)] if column else []
    if column:
        weights = numbers_in(cells, [each.row for each in examples], table.name, column)
        pairs = list(zip(examples, weights, strict=True))
        if negative := [each.row for each, weight in pairs if weight < 0]:
            raise InputError(f"{table.name}, row {negative[0]}: a weight cannot be below 0.")
        examples = [replace(each, weight=weight) for each, weight in pairs if weight]
        skipped += Counter({"a weight above zero": len(pairs) - len(examples)})
    if not examples:
        weighed = " and a weight above zero" * bool(column)
        raise InputError(f"{table.name} has no row with both a text and a label{weighed}.")
    for missing, count in skipped.items():
        logger.warning("%s: left out %s without %s.", table.name, counted_rows(count), missing)
    return examples


def number_cell(table: Table, value: Any, column: str) -> Any:
    """A number as it is, and anything else as text."""
    is_number = isinstance(value, Number) and not isinstance(value, bool) and value == value
    return value if is_number else cell_text(table, value, column)


def _is_refused(row: Row, label: Label | SoftLabel | None) -> bool:
    """Prodigy keeps the rows whose label a person rejected or passed over."""
    answer = row.get("answer")
    return isinstance(answer, str) and answer in ("reject", "ignore") and answer != label


def _rationale(row: Row, name: str, number: int) -> list[tuple[int, int]] | None:
    spans = row.get("rationale_spans")
    try:
        spans = json.loads(spans.strip() or "null") if isinstance(spans, str) else spans
        return None if spans is None else [(int(start), int(end)) for start, end in spans]
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name}, row {number}: rationale_spans must be a list of pairs, such as [[0, 2]]."
        ) from error


def ordered_labels(labels: Collection[str], name: str) -> list[str]:
    """Numbers in numeric order and then the rest, if a model can have all of these labels."""
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"{name} has {len(labels):,} labels, over the limit of {MAX_LABELS:,}. Merge the rare "
            "ones, or choose another column with --label-column."
        )
    spellings = defaultdict(list)
    for label in labels:
        spellings[loose_label(label)].append(label)
    if clash := next((group for group in spellings.values() if len(group) > 1), None):
        raise InputError(
            f"{name} has labels that differ only by case, width or a full stop: "
            f"{listing(clash)}. Spell them one way."
        )
    return sorted(labels, key=_natural_order)


def _natural_order(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else float("inf"), label)


def matched(examples: Sequence[Example], labels: Sequence[str], name: str) -> list[Example]:
    """`respelt`, unless the model has none of the labels."""
    examples = respelt(examples, labels)
    found = {label for example in examples for label in example.labels}
    unknown = sorted(found - set(labels))
    if (unknown and len(unknown) == len(found)) or len(unknown) > MAX_LABELS:
        raise InputError(
            f"{name} has {'only' if len(unknown) <= MAX_LABELS else 'many'} labels that the model "
            f"does not have ({listing(unknown)}); its labels are {listing(labels)}. Pair the names "
            "with --label-map, or choose another column with --label-column."
        )
    return examples


def respelt(examples: Sequence[Example], labels: Sequence[str]) -> list[Example]:
    """With each label as the model spells it: "Positive" can only mean "positive"."""
    loose = {loose_label(label): label for label in labels}
    spelt = {
        label: loose.get(loose_label(label), label) if len(loose) == len(labels) else label
        for label in {name for each in examples for name in each.probabilities or each.labels}
    }
    return [
        replace(
            each,
            label=spelt[each.label]
            if isinstance(each.label, str)
            else tuple(map(spelt.__getitem__, each.labels)),
            probabilities=each.probabilities
            and {spelt[label]: value for label, value in each.probabilities.items()},
        )
        for each in examples
    ]


def text_key(text: str) -> str:
    """What two rows share if they are the same text, even after a spreadsheet has saved one."""
    return " ".join(text.encode(errors="replace").decode().split()).casefold()


def loose_label(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def counted_rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def seen_caution(seen: int) -> list[str]:
    return [f"It was trained on {seen:,} of the texts, so they flatter it."] if seen else []
