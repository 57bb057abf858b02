"""What an audit found."""

from dataclasses import InitVar, asdict, dataclass, field
from typing import Any, Literal

from .evaluation import Evaluation
from .explanation import Explanation, Word

Verdict = Literal["faithful", "weak", "no_better_than_random"]


@dataclass(frozen=True)
class Estimate:
    """A figure from `n` texts, with a 95% bootstrap interval."""

    value: float
    low: float
    high: float
    n: int


@dataclass(frozen=True)
class Leakage:
    """The harm done by replacing the attention. Near zero, attention says little about words."""

    f1_drop: Estimate
    brier_increase: Estimate


@dataclass(frozen=True)
class MutualInformation:
    """Nats shared by words and their states. `shuffled` is what unrelated ones would score."""

    value: float
    shuffled: float
    clusters: int


@dataclass(frozen=True)
class Pairing:
    """Comprehensiveness on the texts that a method shares with another `method`."""

    method: str
    ours: float
    theirs: float
    gap: Estimate


@dataclass(frozen=True)
class MethodAudit:
    """
    Attributes:
        comprehensiveness: The fall in probability without the top words. Higher is better.
        sufficiency: The fall in probability with only the top words. Lower is better.
        tau_loo: Kendall's τ against leave-one-out.
        rationale_auprc: Against human rationales, where the data has them.
        rationale_f1: Likewise.
        r_loo: Pearson's r against leave-one-out, averaged over the texts.
        against_random: What the verdict rests on.
        against_reference: Likewise, beside the better of integrated gradients and leave-one-out.
    """

    comprehensiveness: Estimate
    sufficiency: Estimate
    tau_loo: Estimate | None
    rationale_auprc: Estimate | None
    rationale_f1: Estimate | None
    seconds_per_text: float
    verdict: Verdict
    r_loo: Estimate | None = None
    against_random: Pairing | None = None
    against_reference: Pairing | None = None


@dataclass(frozen=True)
class TopWord:
    """A word, its mean score for a label (drawn towards zero if it is rare), and its count."""

    text: str
    score: float
    count: int


@dataclass(frozen=True)
class Shortcut:
    """A word whose score for a label is `lead` times that of any other word for any label."""

    text: str
    label: str
    lead: float


@dataclass(frozen=True)
class Mistake:
    """A text, its row from 1 and without the header, and the words for the wrong label."""

    row: int
    text: str
    words: list[Word]


@dataclass(frozen=True)
class Confusion:
    """How often one label was taken for another, and the surest of those mistakes."""

    true: str
    predicted: str
    count: int
    mistakes: list[Mistake]


@dataclass(frozen=True)
class Conflict:
    """A text that the data repeats with different labels: its rows, and the label of each."""

    text: str
    rows: list[int]
    labels: list[str]


@dataclass(frozen=True)
class Coverage:
    """The share of texts that keep their label at a `min_score`, and the accuracy on those."""

    min_score: float
    coverage: float
    accuracy: float


@dataclass
class AuditReport:
    """
    Attributes:
        uniform: With uniform attention.
        permuted: With permuted attention.
        mutual_information: For the `frequent` and the `sampled` words.
        lexicon_mass: The share of attention on `positive`, `negative` and `neutral` words.
        top_words: For each label, the words that the model leans on most.
        mistakes: The most confident ones.
        thresholds: For the accuracies "0.9", "0.95" and "0.99", the lowest `min_score` that
            reaches each, or None.
        left_out: The methods and fields that this model cannot support, each with the reason.
        rows: One dict per text and method, with the word scores and every per-text figure.
    """

    performance: Evaluation
    uniform: Leakage | None
    permuted: Leakage | None
    mutual_information: dict[str, MutualInformation]
    lexicon_mass: dict[str, float] | None
    methods: dict[str, MethodAudit]
    top_words: dict[str, list[TopWord]]
    mistakes: list[Explanation]
    per_text: InitVar[list[dict[str, Any]]]
    context: InitVar[dict[str, Any]]
    shortcut: Shortcut | None = None
    confusions: list[Confusion] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    coverage: list[Coverage] = field(default_factory=list)
    thresholds: dict[str, Coverage | None] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    def __post_init__(self, per_text: list[dict[str, Any]], context: dict[str, Any]) -> None:
        self.rows = per_text
        self._context = context

    def _view(self) -> dict[str, Any]:
        """The fields, and what the page and the terminal show besides."""
        return asdict(self) | self._context

    def _repr_html_(self) -> str:
        from ..reports.html import audit_fragment

        return audit_fragment(self._view())
