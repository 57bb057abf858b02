"""Several labels a text, or none."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from ...core.labels import Labels, SeparateLabels
from ...files.columns import Columns
from ...files.headers import name_key
from ...files.tables import Table
from ...results.evaluation import Description, Evaluation
from ..examples import Example
from ..named_labels import NamedLabels, cautions, line_of, shared_figures
from ..task import Examples
from . import reading, scores


class MultiLabel(NamedLabels):
    labels, flag, steps_for_each_label = SeparateLabels, "--multi-label", True
    recipe = MappingProxyType(
        {
            "negative_slope": 0.1,
            "head_penalty": 0.0,  # The output is then not linear in the summary.
            "output_rate": 10.0,
            "embedding_dropout": 0.45,
            "dropout": 0.3,
            "class_weights": "none",
            "teacher_temperature": 1.0,
        }
    )
    refused_settings = MappingProxyType(
        {"prior_adjustment": "it shifts labels that compete, and here each has a threshold instead"}
    )
    left_out = dict.fromkeys(
        ("uniform", "permuted", "coverage", "thresholds"), "a text may have several labels"
    )

    def read_examples(self, table: Table, columns: Columns, known: Sequence[str]) -> list[Example]:
        return reading.read_examples(table, columns, known)

    def label_names(self, examples: Examples, name: str, columns: Sequence[str] = ()) -> list[str]:
        """Lists of 0 and 1 are later read in the model's order, so that follows any columns'."""
        labels, order = reading.label_names(examples, name), list(map(name_key, columns))
        return (
            sorted(labels, key=lambda label: order.index(name_key(label))) if order[1:] else labels
        )

    def within(self, examples: Examples, labels: Sequence[str]) -> list[Example]:
        known = set(labels).__contains__
        return [replace(each, label=tuple(filter(known, each.labels))) for each in examples]

    def truth_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        return scores.label_flags(examples, labels)

    def score(self, probabilities: np.ndarray, truth: np.ndarray, labels: Labels) -> Evaluation:
        return scores.score(probabilities, truth, labels)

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
