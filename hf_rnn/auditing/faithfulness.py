"""Putting explanation methods to the deletion tests, and judging them."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..explainers import METHODS, choose_method, supported_methods
from ..explainers.running import explain_texts
from ..metrics.bootstrap import mean_estimate
from ..metrics.deletion import deletion_of_texts
from ..metrics.rank_agreement import tau_of_text
from ..metrics.rationale_agreement import agreement_of_text
from ..predictors.protocol import Ability, Predictor
from ..results.audit import Estimate, MethodAudit, Verdict
from ..runtime.texts import SplitText
from ..tasks.examples import Example

logger = logging.getLogger(__name__)

# A researcher's own method: a text's words and the label to explain, to one score per word.
OwnMethod = Callable[[list[str], str], Sequence[float]]
Methods = str | Sequence[str | OwnMethod] | Mapping[str, OwnMethod] | None

FLOOR, REFERENCE, RANKER = "random", "integrated_gradients", "leave_one_out"
_FIGURES = ("comprehensiveness", "sufficiency", "tau_loo", "rationale_auprc", "rationale_f1")

# A method that was not asked for by name gets the texts that fill this many words, and at least
# this many texts. Each sample starts with the smaller ones, so any two methods can be paired.
_SAMPLES = {REFERENCE: (5_000, 50), RANKER: (5_000, 20), "lime": (1_000, 20)}
_USUAL_SAMPLE = (25_000, 200)


@dataclass(frozen=True)
class AuditedText:
    """A text under audit. `index` is its place among the data's usable rows."""

    index: int
    example: Example
    text: SplitText
    predicted: str


@dataclass(frozen=True)
class MethodScores:
    """One method's word scores for the first so many audited."""

    scores: list[list[float]]
    seconds_per_text: float


def asked_methods(predictor: Predictor, methods: Methods) -> dict[str, OwnMethod | None]:
    """The methods by name, each with the user's function or None. Empty means the default set."""
    if isinstance(methods, str):
        methods = [name.strip() for name in methods.split(",") if name.strip()]
    if isinstance(methods, Mapping):
        pairs: list[tuple[str, Any]] = list(methods.items())
    else:
        pairs = [
            (m if isinstance(m, str) else getattr(m, "__name__", repr(m)), m) for m in methods or []
        ]
    asked: dict[str, OwnMethod | None] = {}
    for name, method in pairs:
        if isinstance(method, str):
            asked[choose_method(predictor, method)] = None
        elif name in asked or name in supported_methods(predictor):
            raise InputError(
                f'Two methods are named "{name}". Pass a dict from distinct names to functions.'
            )
        else:
            asked[name] = method
    return asked


class DeletionTest:
    """The deletion tests of one classifier on some texts, which come in random order.

    Args:
        predictor_for: The fastest way to run the classifier that has an ability.
        offered: The methods to test if none is asked for.
    """

    def __init__(
        self,
        predictor_for: Callable[[Ability], Predictor],
        audited: Sequence[AuditedText],
        asked: dict[str, OwnMethod | None],
        offered: Sequence[str],
    ) -> None:
        self._predictor_for, self._subjects = predictor_for, audited
        self._asked, self._offered = asked, offered
        self._scored: dict[str, MethodScores] = {}

    def run(self) -> tuple[dict[str, MethodAudit], list[dict[str, Any]]]:
        """Each method's results, and the per-text rows behind them."""
        names = dict.fromkeys([*(self._asked or self._offered), REFERENCE, FLOOR])
        rows = {name: self._rows(name) for name in names}
        drops = {name: np.array([row["comprehensiveness"] for row in rows[name]]) for name in names}
        results = {
            name: MethodAudit(
                **{figure: _estimate([row[figure] for row in rows[name]]) for figure in _FIGURES},
                seconds_per_text=self.scored(name).seconds_per_text,
                verdict=verdict(drops[name], drops[FLOOR], drops[REFERENCE]),
            )
            for name in names
        }
        return results, [row for name in names for row in rows[name]]

    def scored(self, name: str) -> MethodScores:
        if name not in self._scored:
            audited = self._subjects[: self._sample_size(name)]
            logger.info("Explaining %d texts with %s.", len(audited), name)
            own = self._asked.get(name)
            explain = (
                partial(_own_scores, name, own) if own else partial(self._built_in_scores, name)
            )
            if not own:  # A first call pays for imports, which are no part of the method's cost.
                explain([min(audited, key=lambda each: len(each.text.spans))])
            started = time.perf_counter()
            scores = explain(audited)
            self._scored[name] = MethodScores(
                scores, (time.perf_counter() - started) / len(audited)
            )
        return self._scored[name]

    def _sample_size(self, name: str) -> int:
        if name in self._asked or (name == FLOOR and self._asked):
            return len(self._subjects)
        words, texts = _SAMPLES.get(name, _USUAL_SAMPLE)
        filled = np.cumsum([len(each.text.spans) for each in self._subjects])
        return max(int(np.searchsorted(filled, words, side="right")), texts)

    def _built_in_scores(self, name: str, audited: Sequence[AuditedText]) -> list[list[float]]:
        texts = [each.text for each in audited]
        explanations = explain_texts(self._predictor_for(METHODS[name].needs), texts, name)
        return [[word.score for word in explanation.words] for explanation in explanations]

    def _predict(self, texts: list[list[str]]) -> np.ndarray:
        predictor = self._predictor_for(Ability.OUTPUTS)
        return predictor.labels.probabilities(predictor.logits(texts))

    def _rows(self, name: str) -> list[dict[str, Any]]:
        scores, ranks = self.scored(name).scores, self.scored(RANKER).scores
        audited = self._subjects[: len(scores)]
        words = [each.text.words for each in audited]
        drops = deletion_of_texts([each.text.forms for each in audited], scores, self._predict)
        rows = []
        for place, each in enumerate(audited):
            tau = tau_of_text(scores[place], ranks[place]) if place < len(ranks) else np.nan
            figures = (
                *drops[place],
                tau,
                *agreement_of_text(scores[place], marked_words(each.example, each.text)),
            )
            rows.append(
                {"index": each.index, "text": each.text.text, "label": each.example.label}
                | {"predicted": each.predicted, "method": name}
                | {
                    key: None if np.isnan(value) else float(value)
                    for key, value in zip(_FIGURES, figures, strict=True)
                }
                | {"words": words[place], "scores": scores[place]}
            )
        return rows


def verdict(drops: np.ndarray, floor: np.ndarray, reference: np.ndarray) -> Verdict:
    """Judge per-text comprehensiveness against random scores' and integrated gradients'."""
    if paired_gap(drops, floor).low <= 0:
        return "no_better_than_random"
    return "weak" if paired_gap(drops, reference).high < 0 else "faithful"


def paired_gap(ours: np.ndarray, theirs: np.ndarray) -> Estimate:
    """The mean difference on the texts that both have."""
    shared = min(len(ours), len(theirs))
    return _estimate(ours[:shared] - theirs[:shared])


def marked_words(example: Example, text: SplitText) -> list[bool]:
    """Which of our words lie in a rationale, whose spans count whitespace-separated pieces."""
    marked = np.zeros(len(text.text), dtype=bool)
    if example.rationale is not None:
        pieces = [match.span() for match in re.finditer(r"\S+", text.text)]
        for first, last in example.rationale:
            for start, end in pieces[first:last]:
                marked[start:end] = True
    return [bool(marked[start]) for start, _ in text.spans]


def _own_scores(name: str, method: OwnMethod, audited: Sequence[AuditedText]) -> list[list[float]]:
    rows = [np.asarray(method(each.text.words, each.predicted), dtype=float) for each in audited]
    for each, row in zip(audited, rows, strict=True):
        if row.shape != (len(each.text.spans),) or not np.isfinite(row).all():
            raise InputError(
                f"{name} must return one finite score per word. For a text of "
                f"{len(each.text.spans)} words it returned {np.array2string(row, threshold=6)}."
            )
    return [row.tolist() for row in rows]


def _estimate(values: Any) -> Any:
    result = mean_estimate(values)
    return result and Estimate(**result)
