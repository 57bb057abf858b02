"""Several labels a text, or none."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from ...core.errors import InputError, listing
from ...core.labels import Labels, SeparateLabels
from ...core.normalization import clean_label
from ...core.results import Prediction
from ...files.columns import Columns, label_columns
from ...files.grids import Row
from ...files.headers import LABEL_NAMES, LIST_NAMES, name_key
from ...files.tables import Table
from ...metrics.scores import confidence_gap, precision_recall_f1
from ...results.evaluation import Description, Evaluation
from ..examples import (
    Example,
    Label,
    Probabilities,
    SoftLabel,
    counted_rows,
    examples_in,
    ordered_labels,
)
from ..joined_labels import SEPARATORS, WEAK_SEPARATORS, separators_of, split
from ..label_cells import FLAGS, label_cell, probabilities_in, unwrapped
from ..named_labels import NamedLabels, cautions, evaluation, label_errors, line_of, shared_figures
from ..task import Examples

logger = logging.getLogger(__name__)

_MOST_FROM_FEW_ROWS = 200
_USUAL_NAMES = ("labels", *LABEL_NAMES, *LIST_NAMES)
# What is left of a structure that was cut at its commas, or a probability.
_JUNK = re.compile(r"""^[\[{'"]|[{}]|^[^(]*\)$|^\([^)]*$|^[^\[]*\]$|^0\.\d+$""")


def _merged(examples: list[Example]) -> list[Example]:
    """Where no row has two labels, the rows of one text hold a label each."""
    if any(len(example.possible_labels) > 1 or example.probabilities for example in examples):
        return examples
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        labels[example.text].update(dict.fromkeys(example.labels))
    firsts = {example.text: example for example in reversed(examples)}
    return [
        replace(example, label=tuple(labels[example.text]))
        for example in examples
        if len(labels[example.text]) < 2 or example is firsts[example.text]
    ]


def _labels_of_cells(
    cells: set[Label], known: Sequence[str]
) -> tuple[dict[object, tuple[str, ...]], str]:
    """The labels of each distinct cell, and how they were found."""
    lists: dict[object, list[str]] = {cell: list(cell) for cell in cells if isinstance(cell, tuple)}
    joined = {cell: _without_brackets(cell) for cell in cells if isinstance(cell, str)}
    flags = lists | {cell: re.split(r"[\s,;|]+", text) for cell, text in joined.items() if text}
    if _are_flags(list(flags.values())):
        width = len(next(iter(flags.values())))
        names = known if len(known) == width else list(map(str, range(width)))
        return dict.fromkeys(cells, ()) | {
            cell: tuple(name for name, flag in zip(names, row, strict=True) if FLAGS[flag.lower()])
            for cell, row in flags.items()
        }, f"from lists of 0 and 1 in the order {listing(names)}"
    separators, form = separators_of(set(joined.values()) - {""}, known), "from lists"
    if separators:
        form = "split at " + " and ".join((SEPARATORS | WEAK_SEPARATORS)[s] for s in separators)
    elif not lists:
        form = "with no separator found"
    lists |= {
        cell: [clean_label(unwrapped(part)) for part in split(text, separators, known)]
        for cell, text in joined.items()
    }
    return {cell: tuple(dict.fromkeys(filter(None, items))) for cell, items in lists.items()}, form


def _without_brackets(cell: str) -> str:
    """Of a list whose items have no quotes, such as `[billing, refund]`."""
    return cell[1:-1].strip() if cell.startswith("[") and cell.endswith("]") else cell


def _are_flags(lists: list[list[str]]) -> bool:
    """Whether the lists are rows of an indicator matrix, and not lists of label numbers."""
    values, widths = {item.lower() for items in lists for item in items}, set(map(len, lists))
    return len(widths) == 1 and min(widths) > 1 and values <= {"0", "1", "true", "false"}


class MultiLabel(NamedLabels):
    labels, flag, steps_for_each_label = SeparateLabels, "--multi-label", True
    recipe = MappingProxyType({"class_weights": "none", "teacher_temperature": 1.0})
    tuning_recipe = MappingProxyType(
        {
            "negative_slope": 0.1,
            "head_penalty": 0.0,  # The output is then not linear in the summary.
            "output_rate": 10.0,
            "embedding_dropout": 0.45,
            "dropout": 0.3,
        }
    )
    refused_settings = MappingProxyType(
        {"prior_adjustment": "it shifts labels that compete, and here each has a threshold instead"}
    )
    left_out = dict.fromkeys(
        ("uniform", "permuted", "coverage", "thresholds"), "a text may have several labels"
    )

    def read_examples(self, table: Table, columns: Columns, known: Sequence[str]) -> list[Example]:
        """The rows that have a text. Each one's `label` is a tuple, which may be empty.

        Args:
            known: The model's labels, if there is a model already.
        """
        has_own_columns = known and not columns.label and set(known) <= set(table.columns)
        names = label_columns(table, known if has_own_columns else columns.label, _USUAL_NAMES)
        if len(names) > 1 or (known and names[0] in known and names[0] not in _USUAL_NAMES):
            examples = examples_in(
                table, columns, lambda row: self.soft_label(probabilities_in(table, row, names))
            )
            form = "from a column each"
        else:

            def cell_of(row: Row) -> Label | SoftLabel:
                cell = label_cell(table, row[names[0]], names[0], known)
                return self.soft_label(cell) if isinstance(cell, dict) else cell

            cells = examples_in(table, columns, cell_of)
            labels, form = _labels_of_cells({example.label for example in cells}, known)
            examples = _merged([replace(example, label=labels[example.label]) for example in cells])
        found = sorted({label for example in examples for label in example.labels})
        if junk := [label for label in found if _JUNK.search(label) and label not in known]:
            raise InputError(
                f'Column "{names[0]}" of {table.name} would give labels such as '
                f"{listing(junk, 3)}, which look like pieces of something else. Write each cell as "
                'a list: ["a", "b"].'
            )
        unlabelled = sum(not example.label for example in examples)
        logger.info(
            "%s: %s labels, %.1f a text, %s%s. They are: %s.",
            table.name,
            f"{len(found):,}",
            sum(len(example.labels) for example in examples) / len(examples),
            form,
            f"; {counted_rows(unlabelled)} with none" if unlabelled else "",
            listing(found, 30),
        )
        return examples

    def soft_label(self, given: Probabilities, name: str = "") -> SoftLabel:
        return SoftLabel(tuple(label for label, value in given.items() if value >= 0.5), given)

    def label_names(self, examples: Examples, name: str, columns: Sequence[str] = ()) -> list[str]:
        labels = {label for example in examples for label in example.possible_labels}
        if len(labels) < 2:
            raise InputError(
                f"{name} has fewer than two labels. Choose their column with --label-column, or "
                "repeat it for each column of 0 and 1."
            )
        # Few rows may bring many labels, but some come back, which ids and free text do not.
        uses = sum(len(each.possible_labels) for each in examples)
        if len(labels) > max(uses / 2, min(0.8 * uses, _MOST_FROM_FEW_ROWS), 5):
            raise InputError(
                f"{name} has {len(labels)} different labels in {len(examples)} rows, so they "
                "look like ids or free text. Choose another column with --label-column."
            )
        # Lists of 0 and 1 are later read in the model's order, so that follows any columns'.
        names, order = ordered_labels(labels, name), list(map(name_key, columns))
        return sorted(names, key=lambda label: order.index(name_key(label))) if order[1:] else names

    def truth_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        """Whether each text has each label, `(texts, labels)`."""
        ids = {label: index for index, label in enumerate(labels)}
        flags = np.zeros((len(examples), len(labels)), bool)
        for row, example in zip(flags, examples, strict=True):
            row[[ids[label] for label in example.labels if label in ids]] = True
        return flags

    def score(self, probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation:
        """Both arrays are `(texts, labels)`."""
        predicted = labels.applying(probabilities)
        right, given, true = (predicted & truth).sum(0), predicted.sum(0), truth.sum(0)
        missed, added = (
            (a & ~b).astype(float) for a, b in ((truth, predicted), (predicted, truth))
        )
        return evaluation(
            labels.names,
            (missed.T @ added).astype(int) + np.diag(right),
            given,
            true,
            examples=len(truth),
            accuracy=float((predicted == truth).all(1).mean()),
            micro_f1=float(precision_recall_f1(right.sum(), given.sum(), true.sum())[2]),
            brier=float(np.square(probabilities - truth).mean()),
            calibration_error=confidence_gap(probabilities.ravel(), truth.ravel()),
        )

    def fault(self, result: Prediction, example: Example) -> float:
        return max(label_errors(result, example).values(), default=0.0)

    def describe(self, found: Evaluation, texts: str = "") -> Description:
        own = {"all labels right": f"{found.accuracy:.1%}", "micro-F1": f"{found.micro_f1:.3f}"}
        return Description(
            line=line_of(found, f"micro-F1 {found.micro_f1:.4f}, all labels right"),
            sentences=[
                f"The model gives exactly the right labels to {found.accuracy:.1%} of {texts}.",
                f"Label by label, its micro-F1 is {found.micro_f1:.3f}, where 1 is perfect.",
            ],
            cautions=cautions(found),
            figures=own | shared_figures(found),
            loses_to_guessing=False,
            classes=found,
            has_matrix=False,
        )
