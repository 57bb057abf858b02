"""What a model leans on, and where it goes most wrong."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch

from ..inference.running import evaluating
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


def word_probabilities(
    model: Any, subjects: Sequence[Subject], labels: list[str]
) -> list[dict[str, Any]]:
    """For a few texts, the predicted label's probability with all attention on each word in turn
    (Tutek 2022, Figures 3.14 to 3.19). Texts of a size that plots well come first."""
    plots = []
    for subject in sorted(subjects, key=lambda s: not 8 <= len(s.text.spans) <= _PLOTTED_WORDS)[
        :_PLOTTED_TEXTS
    ]:
        ids = torch.from_numpy(subject.text.inputs["input_ids"]).unsqueeze(0).to(model.device)
        with evaluating(model):
            output = model(ids, output_attentions=True, output_hidden_states=True)
            one_word = torch.eye(min(ids.size(1), _PLOTTED_WORDS), ids.size(1), device=model.device)
            attention = torch.cat([output.attentions[0], one_word])
            chances = probabilities_under(model, output.hidden_states[-1][0], attention)
        whole, *alone = chances[:, labels.index(subject.predicted)].tolist()
        words = subject.text.words[:_PLOTTED_WORDS]
        plots.append({"label": subject.predicted, "whole": whole, "words": words, "alone": alone})
    return plots
