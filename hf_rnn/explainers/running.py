"""Running an explainer over texts."""

from collections.abc import Sequence
from functools import partial

from ..core.decoding import with_every_label
from ..core.explaining import explain_with
from ..core.labels import Question
from ..core.predictor import WORD_BUDGET, Predictor
from ..core.results import Explanation
from ..core.texts import SplitText
from ..progress import tracked, without_progress
from . import METHODS, choose_method

_SLOW_BATCH = 4


def explain_every_label(
    predictor: Predictor,
    texts: Sequence[SplitText],
    method: str | None = None,
    question: Question | None = None,
) -> list[Explanation]:
    """`explain_texts`, with `per_label` for a multi-label model."""
    return with_every_label(
        lambda some, asked: explain_texts(predictor, some, method, asked),
        predictor.labels,
        texts,
        question or Question(predictor.labels),
    )


def explain_texts(
    predictor: Predictor,
    texts: Sequence[SplitText],
    method: str | None = None,
    question: Question | None = None,
    with_evidence: bool = True,
) -> list[Explanation]:
    name, question = choose_method(predictor, method), question or Question(predictor.labels)
    explain = partial(
        explain_with, METHODS[name].explainer, name, predictor, with_evidence=with_evidence
    )
    if predictor.word_budget >= WORD_BUDGET:
        return explain(texts, question)
    batches = [texts[start : start + _SLOW_BATCH] for start in range(0, len(texts), _SLOW_BATCH)]
    costs = [sum(METHODS[name].cost(len(text.forms)) for text in batch) for batch in batches]
    results = []
    for batch in tracked(batches, costs, f"Explaining with {name}"):
        with without_progress():
            results += explain(batch, question)
    return results
