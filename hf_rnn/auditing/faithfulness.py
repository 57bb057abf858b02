"""Putting explanation methods to the deletion tests."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.predictor import Ability, Predictor
from ..core.results import UNSIGNED_METHODS
from ..core.texts import SplitText
from ..explainers import METHODS, choose_method, supported_methods
from ..explainers.running import explain_texts
from ..metrics.deletion import deletion_of_texts
from ..metrics.rank_agreement import r_of_text, tau_of_text
from ..metrics.rationale_agreement import agreement_of_text
from ..results.audit import Disagreement, MethodAudit
from ..tasks.examples import Example
from ..tasks.task import Sides
from . import sampled_shapley
from .audited import AuditedText
from .budget import within_budget
from .verdicts import FLOOR, best_reference, estimate_of, pairing, verdict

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
    "r_shapley",
    "idle_top_word",
)
_DELETION_PASSES = 6  # The deletion tests read a text, and five pairs of parts that make it up.
# Sampled orders are quadratic in a text's length, so they are drawn for its start alone.
_SHAPLEY_WORDS, _WORST = 40, 5
# A word is idle if deleting it does less than this share of what deleting another word does.
_IDLE = 0.1


@dataclass(frozen=True)
class MethodScores:
    """One method's word scores, by the place of each text that it explained."""

    scores: dict[int, list[float]]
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
        sides: Sides,
        audited: Sequence[AuditedText],
        asked: dict[str, OwnMethod | None],
    ) -> None:
        self._sides = sides
        self._predictor_for, self._audited, self._asked = predictor_for, audited, asked
        self._scored: dict[str, MethodScores] = {}
        self._compared: dict[str, dict[int, Disagreement]] = {}

    def run(self) -> tuple[dict[str, MethodAudit], list[dict[str, Any]]]:
        """The results of each method that got any texts, and the per-text rows behind them."""
        names = self._asked or supported_methods(self._predictor_for(Ability.GRADIENTS))
        rows = {
            name: self._rows(name)
            for name in sorted(dict.fromkeys([*names, RANKER, FLOOR]), key=FLOOR.__eq__)
            if self.scored(name).scores
        }
        drops = {name: np.full(len(self._audited), np.nan) for name in rows}
        for name, own in rows.items():
            drops[name][list(self.scored(name).scores)] = [row["comprehensiveness"] for row in own]
        results, reference = {}, best_reference(drops)
        for name, own in rows.items():
            figures: dict[str, Any] = {key: estimate_of([r[key] for r in own]) for key in _FIGURES}
            floor, best = (
                pairing(drops, name, FLOOR),
                pairing(drops, name, reference) if reference else None,
            )
            assert floor is not None
            is_signed = any(score < 0 for row in own for score in row["scores"])
            agreement = (figures[key] if is_signed else None for key in ("r_loo", "r_shapley"))
            results[name] = MethodAudit(
                **figures,
                seconds_per_text=self.scored(name).seconds_per_text,
                verdict=verdict(floor, best, figures["idle_top_word"], *agreement),
                against_random=floor,
                against_reference=best,
            )
        return results, [row for own in rows.values() for row in own]

    def worst(self, name: str) -> list[Disagreement]:
        """The texts on which a method agrees least with sampled Shapley values."""
        return sorted(self._compared[name].values(), key=lambda each: each.r)[:_WORST]

    def scored(self, name: str) -> MethodScores:
        if name not in self._scored:
            places, scores, seconds = self._sample(name), [], 0.0
            if audited := [self._audited[place] for place in places]:
                logger.info("Explaining %d texts with %s.", len(audited), name)
                if not self._asked.get(name):  # A first call pays for imports.
                    self._explain(name, [min(audited, key=lambda each: len(each.text.spans))])
                started = time.perf_counter()
                scores = self._explain(name, audited)
                seconds = (time.perf_counter() - started) / len(audited)
            self._scored[name] = MethodScores(dict(zip(places, scores, strict=True)), seconds)
        return self._scored[name]

    def _sample(self, name: str) -> list[int]:
        """The texts for a method. Every other method is set beside `random`, so it comes last."""
        if name in self._asked:
            return list(range(len(self._audited)))
        if name == FLOOR:
            return sorted({0}.union(*(each.scores for each in self._scored.values())))
        lengths = (len(each.text.spans) for each in self._audited)
        costs = (METHODS[name].cost(words) + _DELETION_PASSES * words for words in lengths)
        return within_budget(costs, self._predictor_for(Ability.OUTPUTS).word_budget)

    def _explain(self, name: str, audited: Sequence[AuditedText]) -> list[list[float]]:
        if own := self._asked.get(name):
            return _own_scores(name, own, audited)
        texts = [each.text for each in audited]
        explanations = explain_texts(
            self._predictor_for(METHODS[name].needs), texts, name, with_evidence=False
        )
        signs = (
            1 if name in UNSIGNED_METHODS else self._sides.output(each.side)[1] for each in audited
        )
        return [
            [sign * word.score for word in own.words]
            for own, sign in zip(explanations, signs, strict=True)
        ]

    @cached_property
    def _shapley(self) -> dict[int, tuple[AuditedText, list[float]]]:
        """The starts of some texts, each with its sampled Shapley values."""
        predictor = self._predictor_for(Ability.OUTPUTS)
        # With two words, r is always 1 or −1.
        places = [place for place, each in enumerate(self._audited) if len(each.text.spans) > 2]
        lengths = (min(len(self._audited[place].text.spans), _SHAPLEY_WORDS) for place in places)
        chosen = within_budget(map(sampled_shapley.cost, lengths), predictor.word_budget)
        logger.info("Sampling Shapley values for %d texts.", len(chosen))
        found = {}
        for place in map(places.__getitem__, chosen):
            each = self._audited[place]
            if len(each.text.spans) > _SHAPLEY_WORDS:
                start = replace(each.text, forms=each.text.forms[:_SHAPLEY_WORDS])
                start.spans = each.text.spans[:_SHAPLEY_WORDS]
                side = int(self._sides.leading(predictor.logits([start.forms]))[0])
                each = replace(each, text=start, side=side, predicted=self._sides.names[side])
            target, sign = self._sides.output(each.side)
            values = sign * sampled_shapley.sampled_shapley(predictor, each.text.forms, target)
            found[place] = each, values.tolist()
        return found

    def _compare_with_shapley(self, name: str) -> dict[int, Disagreement]:
        scores = self.scored(name).scores
        shared = {place: pair for place, pair in self._shapley.items() if place in scores}
        cut = {
            place: each for place, (each, _) in shared.items() if each is not self._audited[place]
        }
        scores = scores | dict(
            zip(cut, self._explain(name, list(cut.values())) if cut else [], strict=True)
        )
        return {
            place: Disagreement(
                each.example.row, each.predicted, name, r, each.text.words, scores[place], values
            )
            for place, (each, values) in shared.items()
            if not np.isnan(r := r_of_text(scores[place], values))
        }

    def _predict(self, texts: list[list[str]]) -> np.ndarray:
        return self._sides.support(self._predictor_for(Ability.OUTPUTS).logits(texts))

    def _rows(self, name: str) -> list[dict[str, Any]]:
        scored, deletions = self.scored(name).scores, self.scored(RANKER).scores
        compared = self._compared[name] = self._compare_with_shapley(name)
        forms = [self._audited[place].text.forms for place in scored]
        drops = deletion_of_texts(forms, list(scored.values()), self._predict)
        rows = []
        for (place, scores), drop in zip(scored.items(), drops, strict=True):
            each, effects = self._audited[place], deletions.get(place, [])
            figures = (
                *drop,
                tau_of_text(scores, effects),
                *agreement_of_text(scores, marked_words(each.example, each.text)),
                r_of_text(scores, effects),
                compared[place].r if place in compared else np.nan,
                _top_word_is_idle(scores, effects),
            )
            rows.append(
                {
                    "index": each.index,
                    "text": each.text.text,
                    "label": list(each.example.labels)
                    if isinstance(each.example.label, tuple)
                    else each.example.label,
                }
                | {"predicted": each.predicted, "method": name}
                | {
                    key: None if np.isnan(value) else float(value)
                    for key, value in zip(_FIGURES, figures, strict=True)
                }
                | {"words": each.text.words, "scores": scores}
            )
        return rows


def _top_word_is_idle(scores: Sequence[float], effects: Sequence[float]) -> float:
    """1 or 0; NaN if no word's deletion speaks against the label, or if that is not known."""
    if max(effects, default=0) <= 0:
        return np.nan
    return float(abs(effects[int(np.argmax(scores))]) < _IDLE * max(effects))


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
