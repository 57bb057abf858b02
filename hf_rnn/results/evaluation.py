"""How well a classifier does on labelled data."""

from dataclasses import dataclass

from .labelling import Answer


@dataclass(frozen=True)
class Estimate:
    """A figure from `n` texts, with a 95% interval."""

    value: float
    low: float
    high: float
    n: int


@dataclass(frozen=True)
class ClassScores:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class ChangedRow:
    """A row, counted from 1, with its own `label`, the baseline's answer and the model's."""

    row: int
    text: str
    label: Answer
    before: Answer
    after: Answer


@dataclass(frozen=True)
class Baseline:
    """Another model on the same rows.

    Attributes:
        measure: `accuracy`, or for regression the mean absolute error.
        value: The baseline's own.
        difference: The model's minus the baseline's, with an interval that pairs their rows.
        fixed: The rows that only the model gets right. For regression, those on which it is closer
            by half a standard deviation of the labels.
        broken: The other way round.
        seen_in_training: How many of the texts the baseline is known to have been trained on.
    """

    measure: str
    value: float
    difference: Estimate
    fixed: list[ChangedRow]
    broken: list[ChangedRow]
    seen_in_training: int


@dataclass(frozen=True)
class Evaluation:
    """For a multi-label model, each label of each text is a decision of its own.

    Attributes:
        accuracy: The share of texts that get exactly their labels.
        macro_f1: The mean F1 of the labels that occur in the data or among the predictions.
        brier: Half the squared distance from the probabilities to the truth, from 0 to 1. For
            a multi-label model, the mean squared error of a decision.
        calibration_error: The mean gap between confidence and accuracy, over ten equal bins.
        confusion: True label → predicted label → count. For a multi-label model, two labels are
            confused where the first is missed and the second is wrongly given.
        micro_f1: The F1 of all decisions together. For a single-label model, its accuracy.
        unknown_labels: The texts of each label that the model lacks. They count as wrong.
        seen_in_training: How many of the texts the model is known to have been trained on.
        baseline: The comparison with another model, if one was asked for.
    """

    examples: int
    accuracy: float
    macro_f1: float
    brier: float
    calibration_error: float
    per_class: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
    micro_f1: float
    unknown_labels: dict[str, int]
    seen_in_training: int
    baseline: Baseline | None = None


@dataclass(frozen=True)
class Errors:
    """How far some values are from the true ones. A correlation is None if either is constant.

    Attributes:
        mae: The mean absolute error.
        rmse: The root mean squared error.
    """

    mae: float
    rmse: float
    pearson: float | None
    spearman: float | None


@dataclass(frozen=True)
class RegressionEvaluation(Errors):
    """
    Attributes:
        guessing_the_mean: The errors of always answering with these texts' mean value.
        seen_in_training: As in `Evaluation`, and so is `baseline`.
    """

    examples: int
    guessing_the_mean: Errors
    seen_in_training: int
    baseline: Baseline | None = None


AnyEvaluation = Evaluation | RegressionEvaluation


@dataclass(frozen=True)
class Description:
    """An evaluation in words, by its task, for the terminal and the pages.

    Attributes:
        line: All of its figures.
        sentences: The main ones, in plain words.
        cautions: What a reader must know of them.
        figures: Each figure's value, by its title.
        classes: The evaluation, if it has figures for each label.
    """

    line: str
    sentences: list[str]
    cautions: list[str]
    figures: dict[str, str]
    loses_to_guessing: bool
    classes: Evaluation | None
    has_matrix: bool
