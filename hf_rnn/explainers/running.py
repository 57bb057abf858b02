"""Running an explainer over texts."""

from collections.abc import Sequence

from ..predictors.protocol import WORD_BUDGET, Predictor
from ..results.explanation import Explanation
from ..runtime.labels import Question
from ..runtime.results import to_explanations, with_every_label
from ..runtime.texts import SplitText
from . import METHODS, choose_method
from .interface import ExplainerInput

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
) -> list[Explanation]:
    name, question = choose_method(predictor, method), question or Question(predictor.labels)
    if predictor.word_budget >= WORD_BUDGET:
        return _explained(predictor, texts, name, question)
    from ..progress import tracked, without_progress

    batches = [texts[start : start + _SLOW_BATCH] for start in range(0, len(texts), _SLOW_BATCH)]
    costs = [sum(METHODS[name].cost(len(text.forms)) for text in batch) for batch in batches]
    results = []
    for batch in tracked(batches, costs, f"Explaining with {name}"):
        with without_progress():
            results += _explained(predictor, batch, name, question)
    return results


def _explained(
    predictor: Predictor, texts: Sequence[SplitText], method: str, question: Question
) -> list[Explanation]:
    forms = [text.forms for text in texts]
    inspection = predictor.inspect(forms, question)
    contrasts = question.comparison(inspection.logits).contrasts
    attribution = METHODS[method].explainer(ExplainerInput(predictor, forms, inspection, contrasts))
    return to_explanations(predictor.labels, texts, question, inspection, method, attribution)
