"""What an audit found."""

from dataclasses import InitVar, dataclass
from typing import Any, Literal

from ..core.results import Explanation, Word
from .evaluation import AnyEvaluation, Description, Estimate

Verdict = Literal["faithful", "weak", "no_better_than_random"]
# The limits past which a method is weak. Enough texts make any gap significant, so one under a
# point of probability is a draw.
DRAW, LOWEST_R_LOO, LOWEST_R_SHAPLEY, MOST_IDLE = 0.01, 0.7, 0.9, 0.1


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
        r_shapley: Pearson's r against Shapley values from sampled orders.
        idle_top_word: The share of texts whose top word can be deleted to next to no effect.
        against_random: What the verdict rests on.
        against_reference: Likewise, beside the better of integrated gradients and leave-one-out;
            None if the texts were too long for both.
    """

    comprehensiveness: Estimate
    sufficiency: Estimate
    tau_loo: Estimate | None
    rationale_auprc: Estimate | None
    rationale_f1: Estimate | None
    seconds_per_text: float
    verdict: Verdict
    r_loo: Estimate | None
    r_shapley: Estimate | None
    idle_top_word: Estimate | None
    against_random: Pairing
    against_reference: Pairing | None


@dataclass(frozen=True)
class Disagreement:
    """A text, or its start, with a `method`'s scores beside sampled Shapley values, and their r."""

    row: int
    label: str
    method: str
    r: float
    words: list[str]
    scores: list[float]
    shapley: list[float]


@dataclass(frozen=True)
class TopWord:
    """
    Attributes:
        score: Its mean score for a label.
        count: Its uses in the explained texts that were given the label.
        rows: Every audited row that holds it. Those of `turned_wrong` come first.
        turned_wrong: The rows that wrongly get the label with the word, and not without it.
    """

    text: str
    score: float
    count: int
    rows: list[int]
    turned_wrong: list[int]


@dataclass(frozen=True)
class Shortcut:
    """
    Attributes:
        text: One word or several.
        loss: The share of the label's probability, over the texts that were given it, that is due
            to it: what deleting it takes from those texts, or if that is more, what adding it
            gives to other texts.
        lead: How many times that of the label's next word that is.
    """

    text: str
    label: str
    lead: float
    loss: float


@dataclass(frozen=True)
class Swap:
    """A text whose answer changes when characters `start` to `end` become the `replacement`."""

    row: int
    text: str
    start: int
    end: int
    replacement: str
    before: str
    after: str


@dataclass(frozen=True)
class GroupSwaps:
    """
    Attributes:
        texts: How many of the audited texts name a group of this kind.
        mean_change: In the leading label's probability, or in the value, over all of the swaps.
        changed: One swap for each text whose answer changes.
    """

    texts: int
    mean_change: float
    changed: list[Swap]


@dataclass(frozen=True)
class Band:
    """The texts whose true values are from `low` to `high`, with their mean value and error."""

    low: float
    high: float
    texts: int
    predicted: float
    error: float


@dataclass(frozen=True)
class Mistake:
    """A text, its row from 1 and without the header, and the words for the wrong label."""

    row: int
    text: str
    words: list[Word]


@dataclass(frozen=True)
class Confusion:
    """How often one label was taken for another, and each of those mistakes, the surest first."""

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
    """The share of texts that keep their label at a `min_score`, and the accuracy on those.

    Attributes:
        at_least: The lower end of that accuracy's 99% interval.
    """

    min_score: float
    coverage: float
    accuracy: float
    at_least: float


@dataclass(frozen=True)
class Strangers:
    """The `min_familiarity` that best parts the texts whose labels the model lacks from the rest.

    Attributes:
        turned_away: The share of those texts that it leaves unanswered.
        kept: The share of the others that it still answers.
    """

    min_familiarity: float
    turned_away: Estimate
    kept: Estimate


@dataclass(frozen=True)
class RowView:
    """A row of the data as a page shows it, with the characters to point at."""

    row: int
    text: str
    truth: list[str]
    given: list[str]
    marked: list[tuple[int, int]]


@dataclass(frozen=True)
class WordProbabilities:
    """A label's probability for a `whole` text, and with all attention on each word `alone`."""

    label: str
    whole: float
    words: list[str]
    alone: list[float]


@dataclass(frozen=True)
class AuditContext:
    """What the page and the terminal show besides a report's fields.

    Attributes:
        flag: The option of `train` for the model's kind of label.
        support: What the deletion tests measure the fall of, in words.
        judged_method: The model's default method, or the first one if that was not audited.
        top_word_texts: How many texts the top words were read from.
        word_rows: Label → top word → its `rows`, in their order.
        shortcut_rows: For each shortcut, the rows that hold it, the mistaken ones first.
        mistaken: The rows of the report's `mistakes`, and then the next worst.
        unpaired: The mistakes in no `Confusion`, which only miss a label or only add one.
    """

    data: str
    family: str
    description: Description
    flag: str
    support: str
    default_method: str
    judged_method: str
    top_word_texts: int
    word_rows: dict[str, dict[str, list[RowView]]]
    shortcut_rows: list[list[RowView]]
    errors_by_value: list[Band]
    mistaken: list[RowView]
    unpaired: list[RowView]
    word_probabilities: list[WordProbabilities]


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
        thresholds: For the accuracies "0.9", "0.95" and "0.99", the lowest `min_score` whose
            `at_least` reaches each, or None. Texts that the model was trained on take no part.
        accuracy: With its interval, on the audited texts that the model was not trained on.
        sampled_from: The number of texts in the data, if only a sample was audited.
        strangers: None unless some texts have only labels that the model lacks.
        shortcuts: The strongest first. `shortcut` is that one, or None.
        bias: For each kind of group that the texts name, what naming another does.
        left_out: The methods and fields that this model cannot support, each with the reason.
        worst_explanations: The judged method's, by their agreement with sampled Shapley values.
        rows: One dict per text and method, with the word scores and every per-text figure.
    """

    performance: AnyEvaluation
    uniform: Leakage | None
    permuted: Leakage | None
    mutual_information: dict[str, MutualInformation]
    lexicon_mass: dict[str, float] | None
    methods: dict[str, MethodAudit]
    top_words: dict[str, list[TopWord]]
    mistakes: list[Explanation]
    shortcut: Shortcut | None
    confusions: list[Confusion]
    conflicts: list[Conflict]
    coverage: list[Coverage]
    thresholds: dict[str, Coverage | None]
    left_out: dict[str, str]
    worst_explanations: list[Disagreement]
    accuracy: Estimate | None
    sampled_from: int | None
    strangers: Strangers | None
    shortcuts: list[Shortcut]
    bias: dict[str, GroupSwaps]
    per_text: InitVar[list[dict[str, Any]]]
    shown: InitVar[AuditContext]

    def __post_init__(self, per_text: list[dict[str, Any]], shown: AuditContext) -> None:
        self.rows, self.context = per_text, shown
