"""Reading, scoring and wording a number for each text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from ...core.errors import InputError, listing
from ...core.labels import Labels, Number
from ...core.results import Prediction
from ...files.columns import Columns, label_columns
from ...files.grids import Row
from ...files.headers import LABEL_NAMES
from ...files.tables import Table
from ...results.evaluation import Description, Errors, Estimate, RegressionEvaluation
from ..examples import Example, examples_in, seen_caution
from ..label_cells import label_cell
from ..numbers import numbers_in
from ..task import Examples, Sides, Task

_USUAL_NAMES = (*LABEL_NAMES, "value", "score", "rating", "stars", "price")
_STRAY, _FEWEST_TO_JUDGE = 15, 10
_FINEST = 1e5  # Standard deviations from zero, at which single precision has a hundredth of one.
_TITLES = {
    "mae": "mean absolute error",
    "rmse": "root mean squared error",
    "pearson": "Pearson's r",
    "spearman": "Spearman's ρ",
}


@dataclass(frozen=True)
class SidesOfMean(Sides):
    """A value is for `lower` or for `higher`, by so many standard deviations from the mean."""

    mean: float
    spread: float

    @property
    def names(self) -> list[str]:
        return ["lower", "higher"]

    def output(self, side: int) -> tuple[int, int]:
        return 0, 2 * side - 1

    def support(self, logits: np.ndarray) -> np.ndarray:
        return (logits.astype(float) - self.mean) / self.spread * [-1, 1]

    def leading(self, logits: np.ndarray) -> np.ndarray:
        return self.support(logits).argmax(1)


def _ends_in_a_total(values: np.ndarray) -> bool:
    """Among a few values, or within their range, a sum could be chance."""
    others = values[:-1]
    return (
        len(others) >= 5
        and not others.min() <= values[-1] <= others.max()
        and bool(np.isclose(values[-1], others.sum(), rtol=1e-3))
    )


def _stray_value(values: np.ndarray) -> int | None:
    """The furthest of a few values that lie many times as far out as all the others."""
    distances = np.abs(values - np.median(values))
    order = np.argsort(-distances)[: 2 + len(values) // 50]
    outer, inner = distances[order[:-1]], distances[order[1:]]
    is_apart = (inner > 0) & (outer > _STRAY * inner)
    return int(order[0]) if is_apart.any() and len(values) >= _FEWEST_TO_JUDGE else None


class Regression(Task):
    labels, flag, measure = Number, "--regression", _TITLES["mae"]
    recipe = MappingProxyType({"class_weights": "none"})
    refused_settings = MappingProxyType({"prior_adjustment": "it shifts labels that compete"})
    left_out = dict.fromkeys(
        ("uniform", "permuted", "coverage", "thresholds"), "the model gives a number"
    )
    has_names = False
    support = "the value's distance from the mean, in standard deviations,"

    def read_examples(self, table: Table, columns: Columns, known: Sequence[str]) -> list[Example]:
        column, *others = label_columns(table, columns.label, _USUAL_NAMES)
        if others:
            raise InputError("--regression predicts one number, so takes one --label-column.")

        def cell_of(row: Row) -> Any:
            cell = label_cell(table, row[column], column, ())
            cell = cell[0] if isinstance(cell, tuple) and len(cell) == 1 else cell
            cell = str(cell) if isinstance(cell, dict) else cell  # It is refused as no number.
            return (row[column] if type(row[column]) in (int, float) else cell) if cell else None

        examples = examples_in(table, columns, cell_of)
        cells, rows = [each.label for each in examples], [each.row for each in examples]
        values = numbers_in(cells, rows, table.name, column)
        examples = [replace(e, label=value) for e, value in zip(examples, values, strict=True)]
        if _ends_in_a_total(self.truth_of(examples, known)):
            raise InputError(
                f'{table.name} ends in a total: its last row, "{listing([examples[-1].text])}", '
                f'has the sum of the others in column "{column}". Delete that row.'
            )
        return examples

    def label_names(self, examples: Examples, name: str, columns: Sequence[str] = ()) -> list[str]:
        if len({example.label for example in examples}) < 2:
            raise InputError(
                f"{name} has the same number in every row, so there is nothing to learn. Choose "
                "another column with --label-column."
            )
        values = self.truth_of(examples, ())
        if (stray := _stray_value(values)) is not None:
            raise InputError(
                f"{name}, row {examples[stray].row}: {values[stray]:g} is so far from the other "
                "numbers that the model would learn little else. Mend or delete it. If it is "
                "right, train on the numbers' logarithms."
            )
        if abs(values.mean()) > _FINEST * values.std():
            raise InputError(
                f"The numbers of {name} differ only in their last digits, which a model in single "
                f"precision loses. Subtract {values.min():,.0f} from each, and add it to the "
                "predictions."
            )
        return ["value"]

    def truth_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray:
        return np.array([example.label for example in examples], float)

    def evaluate(
        self, outputs: np.ndarray, examples: Examples, labels: Labels
    ) -> RegressionEvaluation:
        truth = self.truth_of(examples, labels.names)
        return RegressionEvaluation(
            **vars(errors_of(outputs[:, 0], truth)),
            examples=len(truth),
            guessing_the_mean=errors_of(np.full(len(truth), truth.mean()), truth),
            seen_in_training=0,
        )

    def row_measures(self, outputs: np.ndarray, examples: Examples, labels: Labels) -> np.ndarray:
        return np.abs(outputs[:, 0] - self.truth_of(examples, labels.names))

    def describe(self, found: RegressionEvaluation, texts: str = "") -> Description:
        guessed = found.guessing_the_mean
        pairs = {
            title: [_written(getattr(each, key)) for each in (found, guessed)]
            for key, title in _TITLES.items()
        }
        listed = ", ".join(f"{title} {ours} ({mean})" for title, (ours, mean) in pairs.items())
        return Description(
            line=f"{found.examples:,} texts: {listed}. In brackets: always guessing the mean.",
            sentences=[
                f"On {texts}, the model is off by {_written(found.mae)} on average, and its values "
                f"correlate with the true ones at {_written(found.pearson)}.",
                f"Always guessing the mean would be off by {_written(guessed.mae)}.",
            ],
            cautions=seen_caution(found.seen_in_training),
            figures={f"{title} (the mean: {mean})": ours for title, (ours, mean) in pairs.items()},
            loses_to_guessing=found.rmse >= guessed.rmse > 0,
            classes=None,
            has_matrix=False,
        )

    def written_interval(self, estimate: Estimate) -> str:
        return f"it to be off by {_written(estimate.low)} to {_written(estimate.high)} on average"

    def sides(self, labels: Labels, examples: Examples) -> Sides:
        truth = self.truth_of(examples, labels.names)
        return SidesOfMean(labels, float(truth.mean()), float(truth.std()) or labels.unit)

    def fault(self, result: Prediction, example: Example) -> float:
        return abs(result.score - float(self.truth_of([example], ())[0]))


def errors_of(values: np.ndarray, truth: np.ndarray) -> Errors:
    gaps = values - truth
    correlations = (_correlation(values, truth), _correlation(_ranks(values), _ranks(truth)))
    return Errors(float(np.abs(gaps).mean()), float(np.sqrt(np.square(gaps).mean())), *correlations)


def _correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else None


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ties share their mean rank. Importing SciPy for this would double a command's time."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2


def _written(figure: float | None) -> str:
    return (
        "undefined"
        if figure is None
        else f"{figure:,.0f}"
        if figure >= 1000
        else f"{figure:#.3g}".rstrip(".")
    )
