"""Running an explainer over texts."""

from collections.abc import Sequence

from ..predictors.protocol import Predictor
from ..results.explanation import Explanation
from ..runtime.labels import Question
from ..runtime.results import to_explanations
from ..runtime.texts import SplitText
from . import METHODS, choose_method
from .interface import ExplainerInput


def explain_texts(
    predictor: Predictor,
    texts: Sequence[SplitText],
    method: str | None = None,
    question: Question | None = None,
) -> list[Explanation]:
    name, question = choose_method(predictor, method), question or Question(predictor.labels)
    forms = [text.forms for text in texts]
    inspection = predictor.inspect(forms, question)
    contrasts = question.comparison(inspection.logits).contrasts
    attribution = METHODS[name].explainer(ExplainerInput(predictor, forms, inspection, contrasts))
    return to_explanations(predictor.labels, texts, question, inspection, name, attribution)
