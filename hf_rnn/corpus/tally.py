"""What a run has found so far: the count of each label, and of the texts that look strange."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from ..core.results import UNFAMILIAR, Prediction
from ..core.texts import cells_of
from .batches import Added

logger = logging.getLogger(__name__)

_STRANGE_SHARE, _SHOWN_LABELS = 0.25, 100


@dataclass
class Tally:
    """
    Attributes:
        measured: The texts that have a familiarity. One without words has none.
        guesses: The unfamiliar texts that got an answer all the same.
    """

    texts: int = 0
    answered: int = 0
    measured: int = 0
    unfamiliar: int = 0
    guesses: int = 0
    labels: Counter[str] = field(default_factory=Counter)

    def count(self, texts: Sequence[str], added: Added) -> None:
        if "value" in added:
            has_answer = ~np.isnan(np.array(added["value"], float))
        else:
            has_answer = np.array(added["label"], object) != np.array(None)
            given = chain.from_iterable(added["labels"]) if "labels" in added else added["label"]
            self.labels.update(cells_of(given))
            self.labels.pop(None, None)  # type: ignore[call-overload]
        familiarity = np.array(added["familiarity"], float)
        is_blank = np.fromiter(map(str.isspace, texts), bool) | ~np.fromiter(map(bool, texts), bool)
        is_strange = (familiarity < UNFAMILIAR) & ~is_blank
        counts = has_answer, ~np.isnan(familiarity) & ~is_blank, is_strange, is_strange & has_answer
        names = ("answered", "measured", "unfamiliar", "guesses")
        self.add({"texts": len(texts)} | dict(zip(names, np.sum(counts, 1).tolist(), strict=True)))

    def count_results(self, results: Sequence[Prediction], fields: Sequence[str]) -> None:
        added = {
            name: [getattr(each, name) for each in results] for name in (*fields, "familiarity")
        }
        self.count([each.text for each in results], added)

    def add(self, other: dict[str, Any]) -> None:
        """`other` has the fields of a tally."""
        for name, value in other.items():
            setattr(
                self, name, getattr(self, name) + (Counter(value) if name == "labels" else value)
            )

    def summary(self) -> str:
        counts = self.labels.most_common(_SHOWN_LABELS)
        counts += [("(no answer)", self.texts - self.answered)] * (self.answered < self.texts)
        lines = [f"Read {self.texts:,} text{'s' * (self.texts != 1)}."]
        width = len(f"{self.texts:,}")
        lines += [f"  {n:>{width},}  {n / self.texts:6.1%}  {label}" for label, n in counts]
        if (more := len(self.labels) - _SHOWN_LABELS) > 0:
            lines.append(f"  and {more:,} rarer labels")
        if self.measured:
            lines.append(
                f"{self.unfamiliar / self.measured:.1%} are unfamiliar, where {UNFAMILIAR:.0%} is "
                "usual on the model's own kind of text."
            )
        return "\n".join(lines)

    def warn_of_guesses(self) -> None:
        """A line of `predict` does not show the familiarity, so say if many answers mean little."""
        if self.guesses > _STRANGE_SHARE * self.answered:
            logger.warning(
                "%s unlike the model's training texts, so its answers there mean little. To leave "
                "such texts unanswered, add --min-familiarity %g.",
                "The text is"
                if self.answered == 1
                else f"{self.guesses:,} of {self.answered:,} texts are",
                UNFAMILIAR,
            )
