"""Labelled texts, and how to split and compare them."""

import logging
import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..errors import InputError, listing
from .columns import TextColumn, label_reader, text_reader
from .tables import Table

logger = logging.getLogger(__name__)

MAX_LABELS = 2_000  # An evaluation's confusion matrix grows with the square of this.


@dataclass(frozen=True)
class Example:
    """`rationale` is the stretches that people marked, as `[start, end)` into `text.split()`."""

    text: str
    label: str
    rationale: Sequence[Sequence[int]] | None = None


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
        logger.warning("%s: left out %s without %s.", table.name, _rows(count), missing)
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
        logger.warning("%s: left out %s with %s.", name, _rows(len(examples) - len(kept)), problem)
    return kept


def stratified_split(
    examples: Sequence[Example], share: float, seed: int
) -> tuple[list[Example], list[Example]]:
    """Hold out `share` of each label, and at least one text. Copies of a text stay together."""
    texts_by_label: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        texts_by_label[example.label][example.text] = None
    generator, held_out = random.Random(seed), set()
    for _, texts in sorted(texts_by_label.items()):
        count = min(max(round(share * len(texts)), 1), len(texts) - 1)
        held_out.update(generator.sample(list(texts), count))
    if lone := [label for label, texts in texts_by_label.items() if len(texts) == 1]:
        logger.warning("These labels have one text each, too few to split: %s.", listing(lone))
    kept = [example for example in examples if example.text not in held_out]
    return kept, [example for example in examples if example.text in held_out]


def warn_of_overlap(train: Iterable[Example], valid: Iterable[Example]) -> None:
    seen = {example.text for example in train}
    if shared := sum(example.text in seen for example in valid):
        logger.warning(
            "The training data repeats %s of the validation data, which flatters its scores.",
            _rows(shared),
        )


def loose_label(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _natural_order(label: str) -> tuple[float, str]:
    return (float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else float("inf"), label)
