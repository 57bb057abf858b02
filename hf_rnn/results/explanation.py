"""A prediction, and its explanation."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Prediction:
    """
    Attributes:
        label: The most probable label.
        score: Its probability.
        scores: Every label's probability.
        truncated: Whether the text had more words than the model reads.
    """

    text: str
    label: str
    score: float
    scores: dict[str, float]
    truncated: bool


@dataclass(slots=True)  # Freezing would make each of the many words four times as slow to build.
class Word:
    """
    Attributes:
        text: The word as typed: characters `start` to `end` of the whole text.
        score: What the method gives the word. Above zero speaks for the target label.
        attention: The word's share of the model's attention.
        known: False if the vocabulary lacks the word, even where its spelling gave it a vector.
    """

    text: str
    start: int
    end: int
    score: float
    attention: float
    known: bool


@dataclass(frozen=True)
class Step:
    """One of IRAM's steps: its attention on each word, and on each earlier step's summary."""

    words: list[float]
    summaries: list[float]


@dataclass(frozen=True)
class Explanation(Prediction):
    """
    Attributes:
        target: The label that the scores speak for or against.
        margin: The target's logit minus the rival's, or without one, the mean of the others.
        base: The part of `margin` that belongs to no word, for methods whose scores sum to the
            rest of it. Otherwise None.
        steps: IRAM's steps. None for other models.
        against: The rival label, if there is one.
    """

    method: str
    target: str
    margin: float
    base: float | None
    words: list[Word]
    steps: list[Step] | None
    against: str | None = None

    def _repr_html_(self) -> str:
        from ..reports.html import explanation_fragment

        return explanation_fragment(asdict(self))
