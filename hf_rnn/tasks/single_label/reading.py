"""Reading one label a text, and checking the set of labels."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ...errors import InputError, listing
from ...files.columns import TextColumn, label_reader, text_reader
from ...files.tables import Table
from ..examples import Example, counted_rows, loose_label

logger = logging.getLogger(__name__)

MAX_LABELS = 2_000  # An evaluation's confusion matrix grows with the square of this.


def read_examples(table: Table, text_column: TextColumn, label_column: str | None) -> list[Example]:
    """The rows that have both a text and a label. The others are counted in a warning."""
    text_of, label_of = text_reader(table, text_column), label_reader(table, label_column)
    examples, skipped = [], Counter[str]()
    for row in table.rows:
        text, label = text_of(row), label_of(row)
        if text.strip() and label:
            examples.append(Example(text, label, row.get("rationale_spans")))
        else:
            skipped["a label" if text.strip() else "a text"] += 1
    if not examples:
        raise InputError(f"{table.name} has no row with both a text and a label.")
    for missing, count in skipped.items():
        logger.warning("%s: left out %s without %s.", table.name, counted_rows(count), missing)
    return examples


def label_names(examples: Sequence[Example], name: str) -> list[str]:
    """The labels to train on, numbers in numeric order, if they can be classes at all."""
    counts = Counter(example.label for example in examples)
    if len(counts) < 2:
        raise InputError(
            f'{name} has only one label, "{listing(counts)}". Training needs at least two; '
            "add rows, or choose another column with --label-column."
        )
    if len(counts) > max(len(examples) / 2, 5):
        raise InputError(
            f"{name} has {len(counts)} different labels in {len(examples)} rows, so they look like "
            "ids or free text. Choose another column with --label-column."
        )
    if len(counts) > MAX_LABELS:
        raise InputError(
            f"{name} has {len(counts):,} labels, over the limit of {MAX_LABELS:,}. Merge the rare "
            "ones, or choose another column with --label-column."
        )
    spellings = defaultdict(list)
    for label in counts:
        spellings[loose_label(label)].append(label)
    if clash := next((group for group in spellings.values() if len(group) > 1), None):
        raise InputError(
            f"{name} has labels that differ only by case, width or a full stop: "
            f"{listing(clash)}. Spell them one way."
        )
    return sorted(counts, key=_natural_order)


def with_known_labels(
    examples: Sequence[Example], labels: Sequence[str], name: str
) -> list[Example]:
    """The examples that a model with these labels can be scored on."""
    known, loose = set(labels), {loose_label(label): label for label in labels}
    if len(loose) == len(known):  # "Positive" can only mean "positive".
        examples = [replace(e, label=loose.get(loose_label(e.label), e.label)) for e in examples]
    kept = [example for example in examples if example.label in known]
    if len(kept) < len(examples):
        unknown = listing(sorted({example.label for example in examples} - known))
        problem = (
            f"labels that the model does not have ({unknown}); its labels are {listing(labels)}"
        )
        if not kept:
            raise InputError(f"{name} has only {problem}. Rename them, or use --label-column.")
        logger.warning(
            "%s: left out %s with %s.", name, counted_rows(len(examples) - len(kept)), problem
        )
    return kept


def _natural_order(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else float("inf"), label)
