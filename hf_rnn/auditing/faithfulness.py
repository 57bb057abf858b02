"""Putting explanation methods to the deletion tests."""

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
from ..metrics.rank_agreement import r_of_text, tau_of_text
from ..metrics.rationale_agreement import agreement_of_text
from ..predictors.protocol import Ability, Predictor
from ..results.audit import Estimate, MethodAudit
from ..runtime.texts import SplitText
from ..tasks.examples import Example
from .audited import AuditedText
from .verdicts import FLOOR, REFERENCES, best_reference, pairing, verdict

logger = logging.getLogger(__name__)

# A researcher's own method: a text's words and the label to explain, to one score per word.
OwnMethod = Callable[[list[str], str], Sequence[float]]
Methods = str | Sequence[str | OwnMethod] | Mapping[str, OwnMethod] | None

RANKER = "leave_one_out"
_FIGURES = (
    "comprehensiveness",
    "sufficiency",
    "tau_loo",
    "rationale_auprc",
    "rationale_f1",
    "r_loo",
)
# A method that was not asked for by name gets the texts that fit the model's budget of words, and
# at least this many. Each sample starts with the smaller ones, so any two methods can be paired.
FEWEST_TEXTS = 20
_DELETION_PASSES = 6  # The deletion tests read a text, and five pairs of parts that make it up.


@dataclass(frozen=True)
class MethodScores:
    """One method's word scores for the first so many texts."""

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
    """

    def __init__(
        self,
        predictor_for: Callable[[Ability], Predictor],
        audited: Sequence[AuditedText],
        asked: dict[str, OwnMethod | None],
    ) -> None:
        self._predictor_for, self._audited, self._asked = predictor_for, audited, asked
        self._scored: dict[str, MethodScores] = {}

    def run(self) -> tuple[dict[str, MethodAudit], list[dict[str, Any]]]:
        """Each method's results, and the per-text rows behind them."""
        offered = supported_methods(self._predictor_for(Ability.GRADIENTS))
        needed = (name for name in (*REFERENCES, FLOOR) if name in offered)
        rows = {
            name: self._rows(name) for name in dict.fromkeys([*(self._asked or offered), *needed])
        }
        drops = {name: np.array([row["comprehensiveness"] for row in rows[name]]) for name in rows}
        results, reference = {}, best_reference(drops)
        for name, own in rows.items():
            figures = {figure: _estimate([row[figure] for row in own]) for figure in _FIGURES}
            floor, best = pairing(drops, name, FLOOR), pairing(drops, name, reference)
            is_signed = any(score < 0 for row in own for score in row["scores"])
            results[name] = MethodAudit(
                **figures,
                seconds_per_text=self.scored(name).seconds_per_text,
                verdict=verdict(floor, best, figures["r_loo"] if is_signed else None),
                against_random=floor,
                against_reference=best,
            )
        return results, [row for own in rows.values() for row in own]

    def scored(self, name: str) -> MethodScores:
        if name not in self._scored:
            audited = self._audited[: self._sample_size(name)]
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
            return len(self._audited)
        lengths = [len(each.text.spans) for each in self._audited]
        spent = np.cumsum(
            [METHODS[name].cost(words) + _DELETION_PASSES * words for words in lengths]
        )
        budget = self._predictor_for(Ability.OUTPUTS).word_budget
        return max(int(np.searchsorted(spent, budget, side="right")), FEWEST_TEXTS)

    def _built_in_scores(self, name: str, audited: Sequence[AuditedText]) -> list[list[float]]:
        texts = [each.text for each in audited]
        explanations = explain_texts(self._predictor_for(METHODS[name].needs), texts, name)
        return [[word.score for word in explanation.words] for explanation in explanations]

    def _predict(self, texts: list[list[str]]) -> np.ndarray:
        predictor = self._predictor_for(Ability.OUTPUTS)
        return predictor.labels.probabilities(predictor.logits(texts))

    def _rows(self, name: str) -> list[dict[str, Any]]:
        scores, ranks = self.scored(name).scores, self.scored(RANKER).scores
        audited = self._audited[: len(scores)]
        words = [each.text.words for each in audited]
        drops = deletion_of_texts([each.text.forms for each in audited], scores, self._predict)
        rows = []
        for place, each in enumerate(audited):
            pair = scores[place], ranks[place] if place < len(ranks) else []
            figures = (
                *drops[place],
                tau_of_text(*pair),
                *agreement_of_text(scores[place], marked_words(each.example, each.text)),
                r_of_text(*pair),
            )
            rows.append(
                {
                    "index": each.index,
                    "text": each.text.text,
                    "label": each.truth
                    if isinstance(each.example.label, tuple)
                    else each.example.label,
                }
                | {"predicted": each.predicted, "method": name}
                | {
                    key: None if np.isnan(value) else float(value)
                    for key, value in zip(_FIGURES, figures, strict=True)
                }
                | {"words": words[place], "scores": scores[place]}
            )
        return rows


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
