"""Where a model is wrong, and where the data disagrees with itself."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from ..explainers.running import explain_every_label, explain_texts
from ..predictors.protocol import Predictor
from ..results.audit import Conflict, Confusion, Mistake
from ..results.explanation import Explanation
from ..runtime.labels import Question
from ..tasks.examples import Example
from .audited import AuditedText

MISTAKES, PAIRS, PAIR_MISTAKES, PAIR_WORDS = 8, 5, 3, 5


def confident_mistakes(
    predictor: Predictor, texts: Sequence[AuditedText]
) -> tuple[list[Explanation], list[AuditedText]]:
    chosen = _mistakes(texts)[:MISTAKES]
    return explain_every_label(predictor, [each.text for each in chosen]), chosen


def confusions(predictor: Predictor, texts: Sequence[AuditedText]) -> list[Confusion]:
    """The commonest pairs of a missed label and a wrongly given one, with their surest mistakes."""
    by_pair = defaultdict(list)
    for each in _mistakes(texts):
        truth, given = set(each.truth), set(each.given)
        for pair in product(truth - given, given - truth):
            by_pair[pair].append(each)
    found = []
    for true, predicted in sorted(by_pair, key=lambda pair: (-len(by_pair[pair]), pair))[:PAIRS]:
        shown, labels = by_pair[true, predicted][:PAIR_MISTAKES], predictor.labels
        question = Question(labels, predicted, true if labels.compete else None)
        results = explain_texts(predictor, [each.text for each in shown], None, question)
        mistakes = list(map(_with_misleading_words, shown, results))
        found.append(Confusion(true, predicted, len(by_pair[true, predicted]), mistakes))
    return found


def _mistakes(texts: Sequence[AuditedText]) -> list[AuditedText]:
    return sorted((each for each in texts if not each.is_right), key=lambda each: -each.score)


def _with_misleading_words(each: AuditedText, result: Explanation) -> Mistake:
    words = sorted((word for word in result.words if word.score > 0), key=lambda w: -w.score)
    return Mistake(each.example.row, result.text, words[:PAIR_WORDS])


def conflicts(examples: Sequence[Example]) -> list[Conflict]:
    """Texts that repeat with different labels, whatever their letter case and spacing."""
    copies = defaultdict(list)
    for example in examples:
        copies[" ".join(example.text.casefold().split())].append(example)
    found = []
    for same in copies.values():
        names = [e.label if isinstance(e.label, str) else ", ".join(sorted(e.label)) for e in same]
        if len(set(names)) > 1:
            found.append(Conflict(same[0].text, [example.row for example in same], names))
    return found
