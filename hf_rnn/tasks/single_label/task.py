"""One label a text."""

from collections.abc import Sequence

import numpy as np

from ...core.labels import Labels
from ...files.columns import Columns, label_columns
from ...files.tables import Table
from ...results.evaluation import Description, Evaluation
from ..examples import Example
from ..label_cells import label_cell
from ..named_labels import NamedLabels, cautions, line_of, shared_figures
from ..task import Examples
from . import reading, scores


class SingleLabel(NamedLabels):
    labels = Labels

    def read_examples(self, table: Table, columns: Columns, known: Sequence[str]) -> list[Example]:
        return reading.read_examples(table, columns, known)

    def hides_labels(self, table: Table, columns: Columns, known: Sequence[str]) -> bool:
        """The Hub's copies of competitions have −1 in every row."""
        column = label_columns(table, columns.label)[0]
        cells = (label_cell(table, row[column], column, ()) for row in table.rows)
        return "-1" not in known and all(cell in ("", "-1") for cell in cells)

    def label_names(self, examples: Examples, name: str, columns: Sequence[str] = ()) -> list[str]:
        return reading.label_names(examples, name)

    def within(self, examples: Examples, labels: Sequence[str]) -> list[Example]:
        known = set(labels)
        return [example for example in examples if example.label in known]

    def truth_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        return scores.label_indices(examples, labels)

    def score(self, probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation:
        return scores.score(probabilities, truth, labels)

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
