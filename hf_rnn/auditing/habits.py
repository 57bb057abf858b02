"""Which words a model leans on, and what it makes of each one alone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from ..inference.classifier import Classifier
from ..inference.explaining import explain_texts
from ..inference.running import SplitText, evaluating
from ..metrics.lexicon_mass import lexicon_mass
from ..models.word_splitting import normal_form
from ..results.audit import TopWord
from .faithfulness import Subject
from .states import probabilities_under

TOP_WORDS = 15
# A word's mean is taken as if it had also scored zero this often, so one lucky use tops no list.
_PRIOR_COUNT = 5
_PLOTTED_TEXTS, _PLOTTED_WORDS = 3, 40


def top_words(
    subjects: Sequence[Subject], scores: Sequence[Sequence[float]], labels: Sequence[str]
) -> dict[str, list[TopWord]]:
    """For each label, the words with the highest mean score in the texts that were given it."""
    seen: dict[str, dict[str, list[float]]] = {label: defaultdict(list) for label in labels}
    for subject, row in zip(subjects, scores, strict=False):
        for word, score in zip(subject.text.words, row, strict=True):
            seen[subject.predicted][normal_form(word)].append(score)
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
    classifier: Classifier, texts: Sequence[SplitText], polar: dict[str, set[str]]
) -> dict[str, float]:
    """The share of attention on a lexicon's positive words, its negative ones, and the rest."""
    explanations = explain_texts(classifier.model, classifier.tokenizer, texts, "attention", None)
    words = [list(map(normal_form, text.words)) for text in texts]
    return lexicon_mass(
        words, [[word.attention for word in each.words] for each in explanations], **polar
    )


def word_probabilities(
    model: Any, subjects: Sequence[Subject], labels: list[str]
) -> list[dict[str, Any]]:
    """Per-word plots of the predicted label for a few texts, first those of a size that suits."""
    ordered = sorted(subjects, key=lambda s: not 8 <= len(s.text.spans) <= _PLOTTED_WORDS)
    return [
        {"label": subject.predicted}
        | one_word_probabilities(model, subject.text, labels.index(subject.predicted))
        for subject in ordered[:_PLOTTED_TEXTS]
    ]


def one_word_probabilities(model: Any, text: SplitText, label: int) -> dict[str, Any]:
    """A label's probability for the `whole` text, and with all attention on each word `alone`
    (Tutek 2022, Figures 3.14 to 3.19)."""
    ids = torch.from_numpy(text.inputs["input_ids"]).unsqueeze(0).to(model.device)
    with evaluating(model):
        output = model(ids, output_attentions=True, output_hidden_states=True)
        one_word = torch.eye(min(ids.size(1), _PLOTTED_WORDS), ids.size(1), device=model.device)
        attention = torch.cat([output.attentions[0], one_word])
        chances = probabilities_under(model, output.hidden_states[-1][0], attention)
    whole, *alone = chances[:, label].tolist()
    return {"whole": whole, "words": text.words[:_PLOTTED_WORDS], "alone": alone}
