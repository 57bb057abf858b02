"""Putting explanation methods to the deletion tests, and judging them."""

import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..data.examples import Example
from ..errors import InputError
from ..explainers import choose_method, supported_methods
from ..inference.classifier import Classifier
from ..inference.explaining import explain_texts
from ..inference.running import SplitText, logits_of
from ..metrics.bootstrap import mean_estimate
from ..metrics.deletion import deletion_of_texts
from ..metrics.rank_agreement import tau_of_text
from ..metrics.rationale_agreement import agreement_of_text
from ..models.classification import probabilities
from ..results.audit import Estimate, MethodAudit, Verdict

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
class Subject:
    """A text under audit. `index` is its place among the data's usable rows."""

    index: int
    example: Example
    text: SplitText
    predicted: str


@dataclass(frozen=True)
class Scored:
    """One method's word scores for the first so many subjects."""

    scores: list[list[float]]
    seconds_per_text: float


def asked_methods(config: Any, methods: Methods) -> dict[str, OwnMethod | None]:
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
            asked[choose_method(config, method)[0]] = None
        elif name in asked or name in supported_methods(config):
            raise InputError(
                f'Two methods are named "{name}". Pass a dict from distinct names to functions.'
            )
        else:
            asked[name] = method
    return asked


class Trial:
    """The deletion tests of one classifier on some texts, which come in random order."""

    def __init__(
        self,
        classifier: Classifier,
        subjects: Sequence[Subject],
        asked: dict[str, OwnMethod | None],
    ) -> None:
        self._classifier, self._subjects, self._asked = classifier, subjects, asked
        self._scored: dict[str, Scored] = {}

    def run(self) -> tuple[dict[str, MethodAudit], list[dict[str, Any]]]:
        """Each method's results, and the per-text rows behind them."""
        names = dict.fromkeys(
            [*(self._asked or supported_methods(self._classifier.model.config)), REFERENCE, FLOOR]
        )
        rows = {name: self._rows(name) for name in names}
        falls = {name: np.array([row["comprehensiveness"] for row in rows[name]]) for name in names}
        results = {
            name: MethodAudit(
                **{figure: _estimate([row[figure] for row in rows[name]]) for figure in _FIGURES},
                seconds_per_text=self.scored(name).seconds_per_text,
                verdict=verdict(falls[name], falls[FLOOR], falls[REFERENCE]),
            )
            for name in names
        }
        return results, [row for name in names for row in rows[name]]

    def scored(self, name: str) -> Scored:
        if name not in self._scored:
            subjects = self._subjects[: self._sample_size(name)]
            logger.info("Explaining %d texts with %s.", len(subjects), name)
            own = self._asked.get(name)
            explain = (
                partial(_own_scores, name, own) if own else partial(self._built_in_scores, name)
            )
            if not own:  # A first call pays for imports, which are no part of the method's cost.
                explain([min(subjects, key=lambda subject: len(subject.text.spans))])
            started = time.perf_counter()
            scores = explain(subjects)
            self._scored[name] = Scored(scores, (time.perf_counter() - started) / len(subjects))
        return self._scored[name]

    def _sample_size(self, name: str) -> int:
        if name in self._asked or (name == FLOOR and self._asked):
            return len(self._subjects)
        words, texts = _SAMPLES.get(name, _USUAL_SAMPLE)
        filled = np.cumsum([len(subject.text.spans) for subject in self._subjects])
        return max(int(np.searchsorted(filled, words, side="right")), texts)

    def _built_in_scores(self, name: str, subjects: Sequence[Subject]) -> list[list[float]]:
        texts = [subject.text for subject in subjects]
        explanations = explain_texts(
            self._classifier.model, self._classifier.tokenizer, texts, name, None
        )
        return [[word.score for word in explanation.words] for explanation in explanations]

    def _predict(self, texts: list[list[str]]) -> np.ndarray:
        model = self._classifier.model
        inputs = [self._classifier.tokenizer.word_inputs(words) for words in texts]
        return probabilities(logits_of(model, inputs), model.config).numpy()

    def _rows(self, name: str) -> list[dict[str, Any]]:
        scores, ranks = self.scored(name).scores, self.scored(RANKER).scores
        subjects = self._subjects[: len(scores)]
        words = [subject.text.words for subject in subjects]
        falls = deletion_of_texts(words, scores, self._predict)
        rows = []
        for place, subject in enumerate(subjects):
            tau = tau_of_text(scores[place], ranks[place]) if place < len(ranks) else np.nan
            figures = (
                *falls[place],
                tau,
                *agreement_of_text(scores[place], marked_words(subject.example, subject.text)),
            )
            rows.append(
                {"index": subject.index, "text": subject.text.text, "label": subject.example.label}
                | {"predicted": subject.predicted, "method": name}
                | {
                    key: None if np.isnan(value) else float(value)
                    for key, value in zip(_FIGURES, figures, strict=True)
                }
                | {"words": words[place], "scores": scores[place]}
            )
        return rows


def verdict(falls: np.ndarray, floor: np.ndarray, reference: np.ndarray) -> Verdict:
    """Judge per-text comprehensiveness against random scores' and integrated gradients'."""
    if paired_gap(falls, floor).low <= 0:
        return "no_better_than_random"
    return "weak" if paired_gap(falls, reference).high < 0 else "faithful"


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


def _own_scores(name: str, method: OwnMethod, subjects: Sequence[Subject]) -> list[list[float]]:
    rows = [
        np.asarray(method(subject.text.words, subject.predicted), dtype=float)
        for subject in subjects
    ]
    for subject, row in zip(subjects, rows, strict=True):
        if row.shape != (len(subject.text.spans),) or not np.isfinite(row).all():
            raise InputError(
                f"{name} must return one finite score per word. For a text of "
                f"{len(subject.text.spans)} words it returned {np.array2string(row, threshold=6)}."
            )
    return [row.tolist() for row in rows]


def _estimate(values: Any) -> Any:
    result = mean_estimate(values)
    return result and Estimate(**result)
