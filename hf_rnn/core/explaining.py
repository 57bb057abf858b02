"""What an explainer is given, and the three that need nothing but a forward pass."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .batching import batches_by_length, runs
from .decoding import Attribution, Inspection, to_explanations
from .evidence import find_evidence
from .labels import Question
from .phrases import Run, scores_and_phrases
from .predictor import Predictor, ReadsParts
from .results import UNSIGNED_METHODS, Explanation
from .texts import Forms, SplitText

# The Shapley estimate's arrays grow with the texts that it works on together.
_GROUP_TEXTS, _GROUP_WORDS = 2048, 16_384


@dataclass(frozen=True)
class ExplainerInput:
    """Texts that a predictor has classified.

    Attributes:
        contrasts: The weight of each label's margin in what is explained, `(texts, labels)`.
    """

    predictor: Predictor
    texts: Sequence[Forms]
    inspection: Inspection
    contrasts: np.ndarray

    def margins(self, index: int, versions: Sequence[Forms]) -> np.ndarray:
        """What is explained of one text, for other versions of that text, `(versions,)`."""
        return (
            self.predictor.labels.margins(self.predictor.logits(versions)) @ self.contrasts[index]
        )


Explainer = Callable[[ExplainerInput], Attribution]


def explain_with(
    explainer: Explainer,
    method: str,
    predictor: Predictor,
    texts: Sequence[SplitText],
    question: Question,
    with_evidence: bool = True,
) -> list[Explanation]:
    forms = [text.forms for text in texts]
    inspection = predictor.inspect(forms, question)
    comparison = question.comparison(inspection.logits)
    attribution = explainer(ExplainerInput(predictor, forms, inspection, comparison.contrasts))
    results = to_explanations(predictor.labels, texts, question, inspection, method, attribution)
    if with_evidence and method not in UNSIGNED_METHODS:
        found = find_evidence(predictor, texts, results, inspection.logits, comparison)
        for result, evidence in zip(results, found, strict=True):
            vars(result)["evidence"] = evidence  # Nobody else holds it yet, and a copy is slow.
    return results


def contribution(given: ExplainerInput) -> Attribution:
    assert given.inspection.contributions is not None
    return given.inspection.contributions


def attention(given: ExplainerInput) -> Attribution:
    assert given.inspection.attention is not None
    return Attribution(given.inspection.attention)


def shapley(given: ExplainerInput) -> Attribution:
    """Share out again what the contributions sum to, and find the phrases."""
    predictor, terms, unit = given.predictor, contribution(given), given.predictor.labels.unit
    assert isinstance(predictor, ReadsParts)
    lengths = np.array([len(text) for text in given.texts], int)
    starts, scores = lengths.cumsum() - lengths, np.empty(lengths.sum())
    phrases: list[list[Run]] = [[] for _ in given.texts]
    filled = np.flatnonzero(lengths)
    for batch in batches_by_length(lengths[filled], _GROUP_TEXTS, _GROUP_WORDS):
        group = filled[batch]
        sizes, indices = lengths[group], group.tolist()
        words = runs(starts[group], sizes)
        read = predictor.part_reader([given.texts[i] for i in indices], given.contrasts[group])
        scores[words], found = scores_and_phrases(read, sizes, terms.scores[words], unit)
        for index, own in zip(indices, found, strict=True):
            phrases[index] = own
    return Attribution(scores, terms.base, phrases)


EXPLAINERS: dict[str, Explainer] = {
    "shapley": shapley,
    "contribution": contribution,
    "attention": attention,
}
