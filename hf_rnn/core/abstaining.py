"""Leaving a text unanswered when the model is unsure of it, or finds it strange."""

from dataclasses import replace
from typing import Any, TypeVar

from .errors import InputError
from .predictor import Predictor
from .results import Prediction

Result = TypeVar("Result", bound=Prediction)


class Abstention:
    def __init__(
        self, predictor: Predictor, min_score: float | None, min_familiarity: float | None
    ) -> None:
        if min_score is not None and not predictor.labels.are_probabilities:
            raise InputError(
                "This model gives numbers and no probabilities. Leave out --min-score."
            )
        if min_score is not None and not 0 <= min_score <= 1:
            raise InputError(f"--min-score is a probability, from 0 to 1, and not {min_score}.")
        if min_familiarity is not None and not 0 <= min_familiarity <= 1:
            raise InputError(
                f"--min-familiarity is a share, from 0 to 1, and not {min_familiarity}."
            )
        if min_familiarity is not None and not predictor.config.get("has_familiarity"):
            raise InputError(
                "This model has no record of its own kind of texts, so cannot tell a strange one. "
                "Leave out --min-familiarity, or train a model on texts, labelled or not."
            )
        self.min_score, self.min_familiarity = min_score or 0, min_familiarity or 0

    def applied(self, results: list[Result]) -> list[Result]:
        return (
            list(map(self._answer, results)) if self.min_score or self.min_familiarity else results
        )

    def _answer(self, result: Result) -> Result:
        is_stranger = (result.familiarity or 0) < self.min_familiarity
        kept = [
            label
            for label in result.labels
            if not is_stranger and result.scores[label] >= self.min_score
        ]
        changes: dict[str, Any] = {"label": kept[0] if kept else None, "labels": kept}
        if per_label := getattr(result, "per_label", None):
            changes["per_label"] = {label: per_label[label] for label in kept}
        return replace(result, value=None if is_stranger else result.value, **changes)
