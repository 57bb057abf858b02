"""Which words a model leans on, and what it makes of each one alone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from ..explainers.running import explain_texts
from ..metrics.lexicon_mass import lexicon_mass
from ..predictors.batches import evaluating, pad
from ..predictors.protocol import Predictor
from ..predictors.torch_models import TorchPredictor
from ..results.audit import TopWord
from ..runtime.texts import SplitText
from .faithfulness import AuditedText
from .states import probabilities_under

TOP_WORDS = 15
# A word's mean score is shrunk towards zero by this many imaginary uses, so that a rare word with
# one high score does not reach the top of the list.
_PRIOR_COUNT = 5
_PLOTTED_TEXTS, _PLOTTED_WORDS = 3, 40


def top_words(
    audited: Sequence[AuditedText], scores: Sequence[Sequence[float]], labels: Sequence[str]
) -> dict[str, list[TopWord]]:
    """For each label, the words with the highest mean score in the texts that were given it."""
    seen: dict[str, dict[str, list[float]]] = {label: defaultdict(list) for label in labels}
    for each, row in zip(audited, scores, strict=False):
        for word, score in zip(each.text.forms, row, strict=True):
            seen[each.predicted][word].append(score)
    ranked = {}
    for label, uses in seen.items():
        words = [
            TopWord(word, sum(row) / (len(row) + _PRIOR_COUNT), len(row))
            for word, row in uses.items()
        ]
        ranked[label] = sorted(
            (word for word in words if word.score > 0), key=lambda word: -word.score
        )[:TOP_WORDS]
    return ranked


def opinion_mass(
    predictor: Predictor, texts: Sequence[SplitText], polar: dict[str, set[str]]
) -> dict[str, float]:
    """The share of attention on a lexicon's positive words, its negative ones, and the rest."""
    explanations = explain_texts(predictor, texts, "attention")
    words = [text.forms for text in texts]
    return lexicon_mass(
        words, [[word.attention for word in each.words] for each in explanations], **polar
    )


def word_probabilities(
    predictor: TorchPredictor, audited: Sequence[AuditedText]
) -> list[dict[str, Any]]:
    """Per-word plots of the predicted label for a few texts, first those of a size that suits."""
    ordered = sorted(audited, key=lambda s: not 8 <= len(s.text.spans) <= _PLOTTED_WORDS)
    return [
        {"label": each.predicted}
        | one_word_probabilities(predictor, each.text, predictor.labels.index(each.predicted))
        for each in ordered[:_PLOTTED_TEXTS]
    ]


def one_word_probabilities(
    predictor: TorchPredictor, text: SplitText, label: int
) -> dict[str, Any]:
    """A label's probability for the `whole` text, and with all attention on each word `alone`
    (Tutek 2022, Figures 3.14 to 3.19)."""
    model, words = predictor.model, len(text.forms)
    batch = {
        key: rows.to(model.device) for key, rows in pad(predictor.inputs([text.forms])).items()
    }
    with evaluating(model):
        output = model(**batch, output_attentions=True, output_hidden_states=True)
        one_word = torch.eye(min(words, _PLOTTED_WORDS), words, device=model.device)
        attention = torch.cat([output.attentions[0], one_word])
        probabilities = probabilities_under(model, output, 0, attention)
    whole, *alone = probabilities[:, label].tolist()
    return {"whole": whole, "words": text.words[:_PLOTTED_WORDS], "alone": alone}
