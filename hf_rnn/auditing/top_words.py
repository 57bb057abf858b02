"""Which words a model leans on."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..core.predictor import Predictor
from ..core.texts import SplitText
from ..explainers.running import explain_every_label, explain_texts
from ..metrics.lexicon_mass import lexicon_mass
from ..results.audit import RowView, TopWord
from ..tasks.task import Sides
from .audited import AuditedText
from .budget import within_budget

TOP_WORDS = 15
# Words are ranked as if each had so many more uses with a score of zero, so that a rare word with
# one high score does not reach the top of the list.
_PRIOR_COUNT = 5


class WordIndex:
    """The audited texts by the words that they hold, and what the model says without a word."""

    def __init__(self, predictor: Predictor, sides: Sides, texts: Sequence[AuditedText]) -> None:
        self.sides = sides
        self.predictor, self._texts = predictor, defaultdict[str, list[AuditedText]](list)
        self._forms = {
            each.index: list(map(predictor.reader.form, each.text.words)) for each in texts
        }
        for each in texts:
            for form in set(self._forms[each.index]):
                self._texts[form].append(each)

    def forms(self, each: AuditedText) -> list[str]:
        return self._forms[each.index]

    def texts(self, word: str) -> list[AuditedText]:
        return self._texts[word]

    def view(self, word: str, each: AuditedText) -> RowView:
        return each.view([each.text.spans[self.forms(each).index(word)]])

    def without(self, word: str, texts: Sequence[AuditedText]) -> np.ndarray:
        """The support for each side once every use of the word is deleted, `(texts, sides)`."""
        parts = [
            [
                kept
                for kept, form in zip(each.text.forms, self.forms(each), strict=True)
                if form != word
            ]
            for each in texts
        ]
        return self.sides.support(self.predictor.logits(parts))


def top_words(
    index: WordIndex, texts: Sequence[AuditedText], scores: Sequence[Sequence[float]]
) -> tuple[dict[str, list[TopWord]], dict[str, dict[str, list[RowView]]]]:
    """For each label, the repeated words with the highest mean score; and the rows of each.

    Args:
        scores: The default method's for the texts, each for its most probable label.
    """
    ranked, views = dict[str, list[TopWord]](), dict[str, dict[str, list[RowView]]]()
    for label, uses in _uses(index, texts, scores).items():
        means = {
            word: sum(own) / (len(own) + _PRIOR_COUNT)
            for word, own in uses.items()
            if len(own) > 1 and sum(own) > 0
        }
        ranked[label], views[label] = [], {}
        for word in sorted(means, key=lambda word: -means[word])[:TOP_WORDS]:
            turned = _turned_wrong(index, word, label)
            holders = sorted(
                index.texts(word),
                key=lambda each: (each.example.row not in turned, each.is_right, each.example.row),
            )
            rows = [each.example.row for each in holders]
            mean = sum(uses[word]) / len(uses[word])
            ranked[label].append(TopWord(word, mean, len(uses[word]), rows, sorted(turned)))
            views[label][word] = [index.view(word, each) for each in holders]
    return ranked, views


def _uses(
    index: WordIndex, texts: Sequence[AuditedText], scores: Sequence[Sequence[float]]
) -> dict[str, dict[str, list[float]]]:
    """Label → word → its scores in the texts that were given that label."""
    labels = index.predictor.labels
    by_label = [{each.predicted: row} for each, row in zip(texts, scores, strict=True)]
    if labels.several_may_apply:
        results = explain_every_label(index.predictor, [each.text for each in texts])
        by_label = [{k: v.scores for k, v in (r.per_label or {}).items()} for r in results]
    uses: dict[str, dict[str, list[float]]] = {
        name: defaultdict(list) for name in index.sides.names
    }
    for each, rows in zip(texts, by_label, strict=True):
        for label, row in rows.items():
            for form, score in zip(index.forms(each), row, strict=True):
                uses[label][form].append(score)
    return uses


def _turned_wrong(index: WordIndex, word: str, label: str) -> set[int]:
    labels = index.predictor.labels
    wrong = [
        each
        for each in index.texts(word)
        if label in set(each.result.labels) - set(each.example.labels)
    ]
    costs = (len(each.text.forms) for each in wrong)
    wrong = [
        wrong[place] for place in within_budget(costs, index.predictor.word_budget // TOP_WORDS)
    ]
    if not wrong:
        return set()
    stays = labels.applying(index.without(word, wrong))[:, labels.index(label)]
    return {each.example.row for each, kept in zip(wrong, stays, strict=True) if not kept}


def opinion_mass(
    predictor: Predictor, texts: Sequence[SplitText], polar: dict[str, set[str]]
) -> dict[str, float]:
    """The share of attention on a lexicon's positive words, its negative ones, and the rest."""
    results = explain_texts(predictor, texts, "attention")
    weights = [[word.score for word in each.words] for each in results]
    return lexicon_mass([text.forms for text in texts], weights, **polar)
