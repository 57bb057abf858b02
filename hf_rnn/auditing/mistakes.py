"""Where a model is wrong, and where the data disagrees with itself."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..core.labels import Question
from ..core.predictor import Predictor
from ..core.results import Explanation, Word
from ..explainers import METHODS, choose_method
from ..explainers.running import explain_texts
from ..reports.highlights import is_known
from ..reports.reasons import reasons
from ..results.audit import Band, Conflict, Confusion, Mistake, RowView
from ..tasks.examples import Example
from ..tasks.named_labels import label_errors
from ..tasks.task import Task
from .audited import AuditedText
from .budget import within_budget

MISTAKES, _LISTED_MISTAKES, _MOST_VALUES = 8, 500, 11


def confident_mistakes(
    predictor: Predictor, task: Task, texts: Sequence[AuditedText]
) -> tuple[list[Explanation], list[RowView]]:
    """The worst ones: the surest wrong labels, or the values that are furthest off.

    Of several labels a text, the one that is most wrong is explained. The rows go on past those.
    """
    faults = {each.index: task.fault(each.result, each.example) for each in texts}
    wrong = sorted((each for each in texts if faults[each.index]), key=lambda e: -faults[e.index])
    chosen = _affordable(predictor, wrong)[:MISTAKES]
    if predictor.labels.several_may_apply:
        results = [_for_its_worst_label(predictor, each) for each in chosen]
    else:
        results = explain_texts(predictor, [each.text for each in chosen])
    shown = {each.index for each in chosen}
    others = [each for each in wrong if each.index not in shown][:_LISTED_MISTAKES]
    return results, [each.view() for each in (*chosen, *others)]


def _for_its_worst_label(predictor: Predictor, each: AuditedText) -> Explanation:
    errors = label_errors(each.result, each.example)
    question = Question(predictor.labels, max(errors, key=errors.__getitem__, default=None))
    return replace(explain_texts(predictor, [each.text], None, question)[0], per_label={})


def errors_by_value(texts: Sequence[AuditedText]) -> list[Band]:
    """For a model of numbers: a band for each of a few true values, or else for each fifth."""
    pairs = [(e.example.label, e.result.value) for e in texts if e.result.value is not None]
    if not pairs:
        return []
    truth, values = np.array(pairs, float).T
    edges = np.unique(truth)
    if len(edges) > _MOST_VALUES:
        edges = np.unique(np.quantile(truth, np.arange(5) / 5, method="lower"))
    bands = edges.searchsorted(truth, "right") - 1
    return [
        Band(own.min(), own.max(), len(own), given.mean(), np.abs(given - own).mean())
        for own, given in ((truth[bands == n], values[bands == n]) for n in range(len(edges)))
    ]


def confusions(predictor: Predictor, texts: Sequence[AuditedText]) -> list[Confusion]:
    """Each pair of a missed label and a wrongly given one, the commonest first.

    The misleading words are found for as many mistakes as the budget allows, the surest first.
    """
    by_pair, labels, wrong = defaultdict(list), predictor.labels, _mistakes(texts)
    for each in wrong:
        for pair in _pairs(each):
            by_pair[pair].append(each)
    affordable, found = {each.index for each in _affordable(predictor, wrong)}, []
    for (true, predicted), own in sorted(
        by_pair.items(), key=lambda item: (-len(item[1]), item[0])
    ):
        explained = {each.index: each.text for each in own if each.index in affordable}
        question = Question(
            labels, predicted, true if labels.compete and true in labels.names else None
        )
        results = (
            explain_texts(predictor, list(explained.values()), None, question, with_evidence=False)
            if explained
            else []
        )
        words = dict(zip(explained, map(_misleading_words, results), strict=True))
        mistakes = [
            Mistake(each.example.row, each.text.text, words.get(each.index, [])) for each in own
        ]
        found.append(Confusion(true, predicted, len(own), mistakes))
    return found


def unpaired_mistakes(texts: Sequence[AuditedText]) -> list[RowView]:
    return [each.view() for each in _mistakes(texts) if not _pairs(each)]


def _mistakes(texts: Sequence[AuditedText]) -> list[AuditedText]:
    return sorted(
        (each for each in texts if not each.is_right), key=lambda each: -each.result.score
    )


def _pairs(each: AuditedText) -> list[tuple[str, str]]:
    truth, given = set(each.example.labels), set(each.result.labels)
    return list(product(truth - given, given - truth))


def _affordable(predictor: Predictor, texts: Sequence[AuditedText]) -> list[AuditedText]:
    costs = map(METHODS[choose_method(predictor, None)].cost, (len(e.text.forms) for e in texts))
    return [texts[place] for place in within_budget(costs, predictor.word_budget)]


def _misleading_words(result: Explanation) -> list[Word]:
    """The reasons that a card would list, each as one `Word`."""
    return [
        Word(part.text, part.start, part.end, part.score, None, is_known(result, part))
        for part in reasons(result, 1)[0]
    ]


def conflicts(examples: Sequence[Example]) -> list[Conflict]:
    """Texts that repeat with different labels, whatever their letter case and spacing."""
    copies = defaultdict(list)
    for example in examples:
        copies[" ".join(example.text.casefold().split())].append(example)
    found = []
    for same in copies.values():
        names = [", ".join(sorted(example.written)) for example in same]
        if len(set(names)) > 1:
            found.append(Conflict(same[0].text, [example.row for example in same], names))
    return found
