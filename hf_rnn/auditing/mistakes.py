"""Where a model is wrong, and where the data disagrees with itself."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from ..core.labels import Question
from ..core.predictor import Predictor
from ..core.results import Explanation, Word
from ..explainers import METHODS, choose_method
from ..explainers.running import explain_every_label, explain_texts
from ..results.audit import Conflict, Confusion, Mistake, RowView
from ..tasks.examples import Example
from ..tasks.task import Task
from .audited import AuditedText
from .budget import within_budget

MISTAKES, PAIR_WORDS = 8, 5


def confident_mistakes(
    predictor: Predictor, task: Task, texts: Sequence[AuditedText]
) -> tuple[list[Explanation], list[RowView]]:
    """The worst ones: the surest wrong labels, or the values that are furthest off."""
    faults = {each.index: task.fault(each.result, each.example) for each in texts}
    wrong = sorted((each for each in texts if faults[each.index]), key=lambda e: -faults[e.index])
    chosen = _affordable(predictor, wrong)[:MISTAKES]
    results = explain_every_label(predictor, [each.text for each in chosen])
    return results, [each.view() for each in chosen]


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
            explain_texts(predictor, list(explained.values()), None, question) if explained else []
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
    words = sorted((word for word in result.words if word.score > 0), key=lambda word: -word.score)
    return words[:PAIR_WORDS]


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
