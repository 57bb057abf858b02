"""What both ways of fitting a model share: their answers, their last step and their result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.labels import Labels
from ..core.texts import Forms
from ..metrics.bootstrap import estimate
from ..metrics.proportions import interval
from ..models.modeling_base import WordPreTrainedModel
from ..predictors.torch_models import TorchPredictor
from ..results.evaluation import AnyEvaluation, Estimate
from ..tasks.calibration import Calibration
from ..tasks.examples import Example
from .prepared import Prepared
from .votes import FittedVotes, add_votes
from .weights import rescale_output, round_tables


@dataclass(frozen=True)
class Fitted:
    """How a run went.

    Attributes:
        learnt_held_out: Whether it went on to learn from the validation texts, once measured.
        temperature: What the network's logits were divided by.
        vote_weight: What the votes were multiplied by; None without votes.
        teacher: How the teacher did, and how often the student agrees with it.
        validation: None if there was nothing to measure on.
        estimate: The task's `measure` there, with the interval to expect on new texts.
        folds: How many there were, if it was cross-validated.
    """

    examples: int
    learnt_held_out: bool
    best_step: int
    temperature: float
    vote_weight: float | None
    teacher: dict[str, Any] | None
    validation: AnyEvaluation | None
    estimate: Estimate | None
    folds: int | None
    history: list[dict[str, float]]


def forms_of(student: TorchPredictor, examples: Sequence[Example]) -> list[Forms]:
    return [student.reader.forms_within_limits(example.text)[0] for example in examples]


def answers_of(
    prepared: Prepared, examples: Sequence[Example] | None = None
) -> dict[str, np.ndarray]:
    """The `labels` of the training examples or of others, and their `weights`, with a mean of 1."""
    examples = prepared.examples if examples is None else examples
    usual = np.mean([example.weight for example in prepared.examples] or 1)
    return {
        "labels": prepared.task.truth_of(examples, prepared.labels),
        "weights": np.array([example.weight / usual for example in examples], np.float32),
    }


def finish(
    model: WordPreTrainedModel,
    prepared: Prepared,
    votes: FittedVotes | None,
    found: Calibration,
    scaling: tuple[float, float] | None,
) -> None:
    """Fold everything into the weights, so that every way of running the model is calibrated."""
    rescale_output(model, found.weights[0], found.bias)
    if votes:
        add_votes(model, votes, found.weights[1], prepared.recipe.training.vote_megabytes)
    if found.threshold is not None:
        model.config.thresholds = dict.fromkeys(prepared.labels, found.threshold)
    if scaling:
        rescale_output(model, scaling[1], scaling[0])
    round_tables(model)


def measured(
    prepared: Prepared,
    labels: Labels,
    logits: np.ndarray,
    examples: Sequence[Example],
    left_out: float,
    is_crossed: bool = False,
) -> tuple[AnyEvaluation, Estimate]:
    """Copies of a text count as one in the interval.

    Args:
        left_out: The share of its rows that the finished model has learnt, and the measured one has
            not. Errors fall at most with the square root of the rows, and the interval allows that.
        is_crossed: The logits are cross-validated. Each row then trains the models that score the
            others, so errors are correlated (Bates et al. 2021), and a text counts as half.
    """
    task, outputs = prepared.task, labels.outputs(logits)
    values, gain = task.row_measures(outputs, examples, labels), (1 - left_out) ** 0.5
    mean, count = float(values.mean()), len({prepared.groups[each.text] for each in examples})
    if labels.are_probabilities:
        worth = count / 2 if is_crossed else count
        low, high = interval(mean * worth, worth)
        high = 1 - (1 - high) * gain
    else:
        drawn = estimate(lambda counts: counts @ values / len(values), len(values))
        low, high = drawn["low"] * gain, drawn["high"]
    return task.evaluate(outputs, examples, labels), Estimate(mean, low, high, len(values))
