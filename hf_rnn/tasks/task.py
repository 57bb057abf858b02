"""What a kind of label must say of itself: how it is read, scored, worded and audited."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..core.labels import Labels
from ..core.results import Prediction
from ..files.columns import Columns
from ..files.tables import Table
from ..results.evaluation import AnyEvaluation, Description, Estimate
from .examples import Example

if TYPE_CHECKING:
    from .objective import Objective

Examples = Sequence[Example]


@dataclass(frozen=True)
class Sides:
    """What the audit takes a prediction to be for. Here, one of the labels."""

    labels: Labels

    @property
    def names(self) -> list[str]:
        return self.labels.names

    def output(self, side: int) -> tuple[int, int]:
        """The output that speaks for a side, and the sign with which it does."""
        return side, 1

    def support(self, logits: np.ndarray) -> np.ndarray:
        """How strongly the model is on each side, `(texts, sides)`."""
        return self.labels.outputs(logits)

    def leading(self, logits: np.ndarray) -> np.ndarray:
        return self.labels.ranking(logits).argmax(1)


class Task(ABC):
    """A *truth* is an array with a row for each text: a label's index, a flag for each label, or a
    number. A label that the model lacks has the index −1, or no flag.

    Attributes:
        labels: The class that decodes its outputs.
        measure: The figure that a run reports with its interval.
        flag: The option of `train` that chooses it.
        recipe: What it changes in the default recipe.
        tuning_recipe: What it changes besides, in a run that does not first fit the output layer.
        refused_settings: Those that it cannot honour, each with the reason.
        left_out: The audit's tests that make no sense for it, each with the reason.
        support: What `Sides.support` is, in words.
        steps_for_each_label: Whether more labels need a longer run.
        has_names: Whether its labels are names, and not numbers.
    """

    labels: ClassVar[type[Labels]]
    measure: ClassVar[str] = "accuracy"
    flag: ClassVar[str] = ""
    recipe: ClassVar[Mapping[str, object]] = MappingProxyType({})
    tuning_recipe: ClassVar[Mapping[str, object]] = MappingProxyType({})
    refused_settings: ClassVar[Mapping[str, str]] = MappingProxyType({})
    left_out: ClassVar[Mapping[str, str]] = MappingProxyType({})
    support: ClassVar[str] = "the predicted label's probability"
    steps_for_each_label: ClassVar[bool] = False
    has_names: ClassVar[bool] = True

    @property
    def objective(self) -> "Objective":
        """Its part in training, which is imported only then, since it needs torch."""
        folder = type(self).__module__.rpartition(".")[0]
        return importlib.import_module(f"{folder}.objective").OBJECTIVE

    @abstractmethod
    def read_examples(self, table: Table, columns: Columns, known: Sequence[str]) -> list[Example]:
        """`known` holds the model's labels, if there is a model already."""

    def hides_labels(self, table: Table, columns: Columns, known: Sequence[str]) -> bool:
        """Whether a test split has only stand-ins for its labels."""
        return False

    @abstractmethod
    def label_names(self, examples: Examples, name: str, columns: Sequence[str] = ()) -> list[str]:
        """The names of the outputs to train, given the data's `name` and its label `columns`."""

    def matched(self, examples: Examples, labels: Sequence[str], name: str) -> list[Example]:
        """With each label as the model spells it."""
        return list(examples)

    @abstractmethod
    def truth_of(self, examples: Examples, labels: Sequence[str]) -> np.ndarray: ...

    @abstractmethod
    def evaluate(
        self, outputs: np.ndarray, examples: Examples, labels: Labels
    ) -> AnyEvaluation: ...

    @abstractmethod
    def row_measures(self, outputs: np.ndarray, examples: Examples, labels: Labels) -> np.ndarray:
        """Each text's own part of the `measure`, which is their mean."""

    @abstractmethod
    def describe(self, found: Any, texts: str = "") -> Description:
        """Of one of its own evaluations. `texts` says in words what that was made on."""

    def written_interval(self, estimate: Estimate) -> str:
        return f"{estimate.low:.1%} to {estimate.high:.1%}"

    def sides(self, labels: Labels, examples: Examples) -> Sides:
        return Sides(labels)

    @abstractmethod
    def fault(self, result: Prediction, example: Example) -> float:
        """How bad a mistake a prediction is; 0 if it is right."""
