"""A prediction, and its explanation."""

from dataclasses import dataclass

# Their scores only rank the words, and speak neither for a label nor against it.
UNSIGNED_METHODS = ("attention", "gradient", "random")
# A text with a lower familiarity is marked wherever it is shown.
UNFAMILIAR = 0.02


@dataclass(frozen=True)
class Prediction:
    """
    Attributes:
        label: The first of `labels`. It is None if no label applies, if the text is below
            `min_score` or `min_familiarity`, or if it has no words.
        score: Its probability, or without a label, the highest one.
        scores: Every label's probability.
        truncated: Whether the text had more words than the model reads.
        labels: Every label that applies, the most probable first.
        value: A regression model's number, which is also its `score`. It has no `label`.
        familiarity: The share of the model's own kind of texts that look less typical than this
            one, from 0 to 1. None for a model that cannot tell.
    """

    text: str
    label: str | None
    score: float
    scores: dict[str, float]
    truncated: bool
    labels: list[str]
    value: float | None
    familiarity: float | None


@dataclass(slots=True)  # Freezing would make each of the many words four times as slow to build.
class Word:
    """
    Attributes:
        text: The word as typed: characters `start` to `end` of the whole text.
        score: What the method gives the word. Above zero speaks for the target label.
        attention: The word's share of the model's attention; None if it is not one of our models.
        known: False if the vocabulary lacks the word, even where its spelling gave it a vector.
    """

    text: str
    start: int
    end: int
    score: float
    attention: float | None
    known: bool


@dataclass(frozen=True)
class Phrase:
    """A run of words that act together, such as "not bad".

    Attributes:
        text: The phrase as typed: characters `start` to `end` of the whole text.
        score: The sum of its words' scores.
        effect: How far the margin falls when the whole phrase is deleted.
    """

    text: str
    start: int
    end: int
    score: float
    effect: float


@dataclass(frozen=True)
class Evidence:
    """The clause or sentence that best speaks for a label, and that gets the label by itself.

    Attributes:
        text: The passage as typed: characters `start` to `end` of the whole text.
        score: The label's probability, or a regression model's value, for the passage alone.
    """

    text: str
    start: int
    end: int
    score: float


@dataclass(frozen=True)
class Step:
    """One of IRAM's steps: its attention on each word, and on each earlier step's summary."""

    words: list[float]
    summaries: list[float]


@dataclass(frozen=True)
class LabelScores:
    """One label's part of an `Explanation`. `scores` are those of its words."""

    margin: float
    base: float | None
    scores: list[float]
    phrases: list[Phrase]
    evidence: Evidence | None = None


@dataclass(frozen=True)
class Explanation(Prediction):
    """
    Attributes:
        target: The label that the scores speak for or against.
        margin: The target's logit minus the rival's, or without one, the mean of the others.
            Where labels stand alone, it is the target's logit.
        base: The part of `margin` that belongs to no word, for methods whose scores sum to the
            rest of it. Otherwise None.
        steps: IRAM's steps. None for other models.
        against: The rival label, if there is one.
        per_label: For a multi-label model, the explanation of each label that applies.
        phrases: The runs of words that act together, in order. Only `shapley` looks for them.
        evidence: None if no passage gives the target alone, so that the reasons are spread over the
            text; and for a method whose scores have no sign.
    """

    method: str
    target: str
    margin: float
    base: float | None
    words: list[Word]
    steps: list[Step] | None
    against: str | None
    per_label: dict[str, LabelScores] | None
    phrases: list[Phrase]
    evidence: Evidence | None = None
