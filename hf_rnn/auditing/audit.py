"""`hf_rnn.audit`: the evidence for or against a classifier's explanations."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from ..core.errors import InputError
from ..core.predictor import Ability, Predictor
from ..data.copies import are_seen
from ..data.lexicon import load_lexicon
from ..data.sources import Data, Source
from ..explainers import METHODS, choose_method, supported_methods
from ..files.columns import Columns, LabelColumn, TextColumn
from ..files.text import DEFAULT_ENCODING
from ..metrics.bootstrap import estimate
from ..metrics.proportions import share_estimate
from ..reports.html import audit_fragment
from ..results.audit import AuditContext, AuditReport, WordProbabilities
from ..results.evaluation import Description, Estimate
from ..tasks import task_of
from ..tasks.task import Task
from ..wrapping import wrap
from .audited import AuditedText, audited_texts
from .bias import group_swaps
from .coverage import coverage_curve, strangers, thresholds
from .faithfulness import RANKER, DeletionTest, Methods, asked_methods
from .mistakes import confident_mistakes, conflicts, confusions, errors_by_value, unpaired_mistakes
from .shortcuts import find_shortcuts
from .top_words import WordIndex, opinion_mass, top_words

logger = logging.getLogger(__name__)

EXPLAINED_TEXTS, _CHANCE = 1000, 0.01


def audit(
    classifier: Any,
    data: Data,
    *,
    split: str | None = None,
    methods: Methods = None,
    limit: int | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: str = DEFAULT_ENCODING,
    label_map: Mapping[str, str] | None = None,
    sheet: str | None = None,
    subset: str | None = None,
) -> AuditReport:
    """Measure, on labelled data, where a classifier fails and whether its explanations are true.

    Args:
        classifier: A `Classifier`, or anything that `wrap` takes.
        data: As for `Classifier.evaluate`, and so is `label_map`.
        methods: Method names, or your own functions from `(words, label)` to one score per word.
            Each runs on every explained text, and `random` and `leave_one_out` are added. By
            default all that the model supports run, the slow ones on fewer texts.
        limit: Audit only a random sample of this many texts. Without it, all texts are
            scored, and at most 1,000 are explained.
        lexicon: A folder with `positive-words.txt` and `negative-words.txt`, or
            `opinion_lexicon` for the lists of Hu and Liu.
    """
    wrapped = wrap(classifier).relabelled(label_map)
    predictor_for = wrapped.predictor_for
    predictor, whole = predictor_for(Ability.OUTPUTS), predictor_for(Ability.STATES)
    asked, labels, task = asked_methods(whole, methods), predictor.labels, task_of(predictor.labels)
    if limit is not None and limit < 1:
        raise InputError("--limit must be at least 1.")
    polar = None if lexicon is None else load_lexicon(Path(lexicon))
    columns = wrapped.columns(Columns(text_column, label_column, encoding, sheet, subset))
    source = Source(data, columns, task, labels.names)
    sides = task.sides(labels, examples := source.scorable(split))

    order = np.random.default_rng(0).permutation(len(examples))[:limit].tolist()
    logger.info("Scoring %d texts.", len(order))
    texts, outputs = audited_texts(predictor, sides, examples, order)
    explained = [each for each in texts if each.text.spans][: limit or EXPLAINED_TEXTS]
    if not explained:
        raise InputError(
            f"{source.name} has no words to explain. Choose another column with --text-column."
        )
    left_out = dict(task.left_out) | _left_out(whole, polar is not None)
    states, plots = _state_tests(whole, texts, explained)
    deletion_test = DeletionTest(predictor_for, sides, explained, asked)
    results, rows = deletion_test.run()

    default = choose_method(predictor, None)
    judged = default if default in results else next(iter(results))
    wanted = asked or supported_methods(whole)
    too_long = [name for name in (*wanted, RANKER) if name not in results]
    left_out |= dict.fromkeys(too_long, "the texts are too long for it")
    scores, index = deletion_test.scored(default).scores, WordIndex(predictor, sides, texts)
    leaned_on, word_rows = top_words(index, [explained[i] for i in scores], list(scores.values()))
    seen = are_seen([each.text.forms for each in texts], wrapped.seen_texts)
    unseen = [each for each, is_seen in zip(texts, seen, strict=True) if not is_seen]
    performance = task.evaluate(outputs, [each.example for each in texts], labels)
    performance = replace(performance, seen_in_training=len(texts) - len(unseen))
    which = f"these {len(texts):,} texts"
    if len(texts) < len(examples):
        which = f"a random sample of {len(texts):,} of the {len(examples):,} texts"
    if not unseen:
        left_out |= dict.fromkeys(
            ("coverage", "thresholds"), "it was trained on all of these texts"
        )
    mistakes, wrong = confident_mistakes(predictor, task, texts)
    scored = [] if "coverage" in left_out else [each for each in unseen if each.text.forms]
    shortcuts = find_shortcuts(index, leaned_on, explained)
    if "en" not in getattr(predictor.reader, "languages", ["en"]):
        left_out["bias"] = "it swaps English words"
    description = _described(task.describe(performance, which), task, texts, unseen, outputs)
    return AuditReport(
        performance=performance,
        **states,
        lexicon_mass=opinion_mass(predictor, [each.text for each in texts], polar)
        if polar and "lexicon_mass" not in left_out
        else None,
        methods=results,
        top_words=leaned_on,
        mistakes=mistakes,
        shortcut=shortcuts[0][0] if shortcuts else None,
        shortcuts=[shortcut for shortcut, _ in shortcuts],
        bias={} if "bias" in left_out else group_swaps(predictor, texts),
        confusions=confusions(predictor, texts),
        conflicts=conflicts(examples),
        coverage=coverage_curve(scored),
        thresholds=thresholds(scored),
        left_out=left_out,
        worst_explanations=deletion_test.worst(judged),
        accuracy=_accuracy(unseen) if labels.are_probabilities else None,
        sampled_from=len(examples) if len(texts) < len(examples) else None,
        strangers=strangers(unseen, labels.names),
        per_text=rows,
        shown=AuditContext(
            data=Path(source.name).name,
            family=predictor.name,
            description=description,
            flag=task.flag,
            support=task.support,
            default_method=default,
            judged_method=judged,
            top_word_texts=len(scores),
            word_rows=word_rows,
            shortcut_rows=[rows for _, rows in shortcuts],
            errors_by_value=errors_by_value(texts),
            mistaken=wrong,
            unpaired=unpaired_mistakes(texts),
            word_probabilities=plots,
        ),
    )


def _described(
    found: Description,
    task: Task,
    texts: Sequence[AuditedText],
    unseen: Sequence[AuditedText],
    outputs: np.ndarray,
) -> Description:
    """With a number's interval. And on lopsided data, a model may rank well and be seldom right."""
    if not found.classes and len(unseen) > 1:
        errors = np.array([task.fault(each.result, each.example) for each in unseen])
        span = task.written_interval(
            Estimate(**estimate(lambda counts: counts @ errors / len(errors), len(errors)))
        )
        sentence = f"On new texts like these, expect {span} (a 95% interval)."
        return replace(found, sentences=[*found.sentences, sentence])
    if not (found.classes and found.loses_to_guessing):
        return found
    flags = np.array([[name in e.example.labels for name in e.result.scores] for e in texts])
    tests = [
        mannwhitneyu(scores[own], scores[~own], alternative="greater")
        for scores, own in zip(outputs.T, flags.T, strict=True)
        if 0 < own.sum() < len(own)
    ]
    pairs = [count * (len(texts) - count) for count in flags.sum(0) if 0 < count < len(texts)]
    if not tests or np.median([test.pvalue for test in tests]) > _CHANCE:
        return found
    area = np.mean([test.statistic / count for test, count in zip(tests, pairs, strict=True)])
    sentence = (
        f"Yet its scores tell the labels apart: it ranks a label's own text above another "
        f"{area:.0%} of the time (the AUC), where chance gives 50%. Choose a threshold on the "
        "score."
    )
    return replace(found, sentences=[*found.sentences, sentence], loses_to_guessing=False)


def _accuracy(texts: Sequence[AuditedText]) -> Estimate | None:
    return share_estimate(np.array([each.is_right for each in texts])) if texts else None


def _left_out(predictor: Predictor, has_lexicon: bool) -> dict[str, str]:
    """The methods and tests that the model cannot support, each with the reason."""
    needs = {name: method.needs for name, method in METHODS.items()}
    needs |= {"uniform": Ability.ATTENTION_OVERRIDE, "permuted": Ability.ATTENTION_OVERRIDE}
    needs |= {"mutual_information": Ability.STATES}
    needs |= {"lexicon_mass": Ability.ATTENTION} if has_lexicon else {}
    return {name: predictor.lacks[need] for name, need in needs.items() if need in predictor.lacks}


def _state_tests(
    predictor: Any,
    texts: Sequence[AuditedText],
    explained: Sequence[AuditedText],
) -> tuple[dict[str, Any], list[WordProbabilities]]:
    """The report's fields, and the page's plots of single words."""
    if Ability.STATES in predictor.lacks:
        return {"uniform": None, "permuted": None, "mutual_information": {}}, []
    from .states import audit_states, word_probabilities

    logger.info("Testing the model's states.")
    labels, task = predictor.labels, task_of(predictor.labels)
    texts = [each for each in texts if set(each.example.labels) <= set(labels.names)]
    if not texts:
        return {"uniform": None, "permuted": None, "mutual_information": {}}, []
    truth = task.truth_of([each.example for each in texts], labels.names)
    probabilities = np.array([each.support for each in texts])
    states = audit_states(predictor, [each.text.forms for each in texts], probabilities, truth)
    has_plots = Ability.ATTENTION_OVERRIDE not in predictor.lacks and labels.are_probabilities
    return vars(states), word_probabilities(predictor, explained) if has_plots else []


# A report draws itself in a notebook.
AuditReport._repr_html_ = audit_fragment  # type: ignore[attr-defined]
