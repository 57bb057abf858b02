"""What an audit found."""

from dataclasses import InitVar, asdict, dataclass
from typing import Any, Literal

from .evaluation import Evaluation
from .explanation import Explanation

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
class MethodAudit:
    """
    Attributes:
        comprehensiveness: The fall in probability without the top words. Higher is better.
        sufficiency: The fall in probability with only the top words. Lower is better.
        tau_loo: Kendall's τ against leave-one-out.
        rationale_auprc: Against human rationales, where the data has them.
        rationale_f1: Likewise.
    """

    comprehensiveness: Estimate
    sufficiency: Estimate
    tau_loo: Estimate | None
    rationale_auprc: Estimate | None
    rationale_f1: Estimate | None
    seconds_per_text: float
    verdict: Verdict


@dataclass(frozen=True)
class TopWord:
    """A word, its mean score for a label (drawn towards zero if it is rare), and its count."""

    text: str
    score: float
    count: int


@dataclass
class AuditReport:
    """
    Attributes:
        uniform: With uniform attention. None for IRAM, whose attention cannot be replaced.
        permuted: With permuted attention. None for IRAM.
        mutual_information: For the `frequent` and the `sampled` words.
        lexicon_mass: The share of attention on `positive`, `negative` and `neutral` words.
        top_words: For each label, the words that the model leans on most.
        mistakes: The most confident ones.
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

    def __post_init__(self, per_text: list[dict[str, Any]], context: dict[str, Any]) -> None:
        self.rows = per_text
        self._context = context

    def _view(self) -> dict[str, Any]:
        """The fields, and what the page and the terminal show besides."""
        return asdict(self) | self._context

    def _repr_html_(self) -> str:
        from ..reports.html import audit_fragment

        return audit_fragment(self._view())
