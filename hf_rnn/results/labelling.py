"""What `review` and `suggest` found. A `row` counts from 1, and without the header."""

from dataclasses import dataclass

# A name, or for a multi-label task a list of them, or for regression a number.
Answer = str | list[str] | float | None


@dataclass(frozen=True)
class ScoredText:
    """A word or a phrase: characters `start` to `end` of the whole text."""

    text: str
    start: int
    end: int
    score: float


@dataclass(frozen=True)
class ReviewedRow:
    """
    Attributes:
        label: The data's own.
        suggested: That of a model which never saw the row.
        score: From 0 to 1. Above a half, that model disputes the label.
        words: Those that speak most for the change; none if there is no change to make.
    """

    row: int
    text: str
    label: Answer
    suggested: Answer
    score: float
    words: list[ScoredText]


@dataclass(frozen=True)
class Suggestion:
    """
    Attributes:
        label: The model's guess.
        score: How much labelling it is worth, from 0 to 1: the model's doubt, summed over the texts
            that it stands for, as a share of the best suggestion's.
    """

    row: int
    text: str
    label: Answer
    score: float
