"""One label a text."""

import statistics
from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...core.errors import InputError, listing
from ...core.labels import Labels
from ...core.normalization import clean_label
from ...files.columns import Columns, label_columns
from ...files.grids import Row
from ...files.tables import Table
from ...metrics.scores import brier_scores, calibration_error, confusion
from ...results.evaluation import Description, Evaluation
from ..examples import (
    Example,
    Probabilities,
    SoftLabel,
    examples_in,
    ordered_labels,
)
from ..joined_labels import SEPARATORS, likeliest_separator, split
from ..label_cells import label_cell, probabilities_in
from ..named_labels import NamedLabels, cautions, evaluation, line_of, shared_figures
from ..numbers import number_in
from ..task import Examples

_MOST_NUMBERS = 20
_ROUNDING = 0.05  # How far rounded probabilities may add up to more than 1.
# One row a label is enough, for up to so many labels whose names have up to so many words.
_LONE_ROWS, _NAME_WORDS = 200, 5
_SEVERAL = "For several labels a text, add --multi-label."


def _is_a_scale(counts: Counter[str]) -> bool:
    """Whether labels are many numbers that measure something, and not ids or codes of classes."""
    numbers = [number_in(label.replace(",", ".")) for label in counts]
    values = sorted(number for number in numbers if number is not None)
    if len(values) < len(numbers) or len(values) < 6:
        return False
    if values == list(range(len(values))) and len(values) == counts.total() <= _LONE_ROWS:
        return False
    if len(values) > counts.total() / 2 or not all(value.is_integer() for value in values):
        return len(values) > min(counts.total() / 2, _MOST_NUMBERS)
    filled = len(values) / (values[-1] - values[0] + 1)
    are_ids = values[0] in (0, 1) and filled >= 0.8 and values[-1] != 100
    are_codes = filled < 0.3 and statistics.median(counts.values()) >= 5
    return len(values) > _MOST_NUMBERS and not (are_ids or are_codes)


def _refuse_joined_labels(labels: list[str], name: str) -> None:
    mark = likeliest_separator(labels, SEPARATORS) or ""
    if joined := [label for label in labels if len(split(label, mark)) > 1]:
        raise InputError(
            f'{name} has labels that look like several joined, such as "{listing(joined[:1])}". '
            f"{_SEVERAL} If each is a class of its own, list the classes in a file for --labels."
        )


class SingleLabel(NamedLabels):
    labels = Labels

    def read_examples(self, table: Table, columns: Columns, known: Sequence[str]) -> list[Example]:
        """The rows that have both a text and a label.

        Args:
            known: The model's labels, if there is a model already.
        """
        column, *others = label_columns(table, columns.label)

        def label_of(row: Row) -> str | SoftLabel | None:
            if others:
                return self.soft_label(probabilities_in(table, row, [column, *others]), table.name)
            cell = label_cell(table, row[column], column, known)
            if isinstance(cell, dict):
                return self.soft_label(cell, table.name)
            cell = (clean_label(cell),) if isinstance(cell, str) else cell
            if len(cell) > 1:
                raise InputError(
                    f'Column "{column}" of {table.name} holds lists of labels, such as '
                    f"[{listing(cell, 3)}]. {_SEVERAL}"
                )
            return next(filter(None, cell), None)

        return examples_in(table, columns, label_of)

    def soft_label(self, given: Probabilities, name: str) -> SoftLabel | None:
        if sum(given.values()) > 1 + _ROUNDING:
            shown = listing((f"{label}: {value:g}" for label, value in given.items() if value), 4)
            raise InputError(
                f"{name} gives a text labels that add up to more than 1 ({shown}). {_SEVERAL}"
            )
        return SoftLabel(max(given, key=given.__getitem__), given) if any(given.values()) else None

    def probabilities_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        """What a row's probabilities leave over is shared among the labels that it omits."""
        found = super().probabilities_of(examples, labels)
        for row, example in zip(found, examples, strict=True):
            if example.probabilities:
                omitted = [label not in example.probabilities for label in labels]
                row[omitted] = max(1 - row.sum(), 0) / max(sum(omitted), 1)
                row /= row.sum() or 1
        return found

    def hides_labels(self, table: Table, columns: Columns, known: Sequence[str]) -> bool:
        """The Hub's copies of competitions have −1 in every row."""
        column = label_columns(table, columns.label)[0]
        cells = (label_cell(table, row[column], column, ()) for row in table.rows)
        return "-1" not in known and all(cell in ("", "-1") for cell in cells)

    def label_names(self, examples: Examples, name: str, columns: Sequence[str] = ()) -> list[str]:
        """The labels to train on, if they can be classes at all."""
        labels = Counter(label for example in examples for label in example.possible_labels)
        _refuse_joined_labels(list(labels), name)
        if len(labels) < 2:
            raise InputError(
                f'{name} has only one label, "{listing(labels)}". Training needs at least two; '
                "add rows, or choose another column with --label-column."
            )
        if _is_a_scale(labels):
            raise InputError(
                f"{name} has {len(labels):,} different numbers as labels. To predict a number, add "
                "--regression. If they are the names of classes, put a letter before each."
            )
        words = statistics.mean(len(label.split()) for label in labels)
        if len(labels) > max(len(examples) / 2, 5 if words > _NAME_WORDS else _LONE_ROWS):
            raise InputError(
                f"{name} has {len(labels)} different labels in {len(examples)} rows, so they "
                "look like ids or free text. Choose another column with --label-column, or if they "
                "are the labels, list them with --labels."
            )
        return ordered_labels(labels, name)

    def truth_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        ids = {label: index for index, label in enumerate(labels)}
        return np.array([ids.get(example.labels[0], -1) for example in examples], int)

    def score(self, probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation:
        """`probabilities` is `(texts, labels)`, and `truth` holds indices into `labels`."""
        counts = confusion(truth, labels.applying(probabilities).argmax(1), len(labels.names))
        accuracy = float(counts.trace() / len(truth))
        return evaluation(
            labels.names,
            counts,
            counts.sum(0),
            counts.sum(1),
            examples=len(truth),
            accuracy=accuracy,
            micro_f1=accuracy,
            brier=float(brier_scores(probabilities, truth).mean()),
            calibration_error=calibration_error(probabilities, truth),
        )

    def describe(self, found: Evaluation, texts: str = "") -> Description:
        guessing = max(own.support for own in found.per_class.values()) / found.examples
        return Description(
            line=line_of(found, "accuracy"),
            sentences=[
                f"The model is right on {found.accuracy:.1%} of {texts}.",
                f"Always guessing the commonest label would be right on {guessing:.1%}.",
            ],
            cautions=cautions(found),
            figures={"accuracy": f"{found.accuracy:.1%}"} | shared_figures(found),
            loses_to_guessing=found.accuracy <= guessing < 1,
            classes=found,
            has_matrix=True,
        )
