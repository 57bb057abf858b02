"""`hf_rnn.audit`: the evidence for or against a classifier's explanations."""

import logging
import os
from pathlib import Path

import numpy as np

from ..classifier import Classifier
from ..data.lexicon import load_lexicon
from ..data.sources import Data, Source
from ..errors import InputError
from ..explainers import choose_method, supported_methods
from ..explainers.running import explain_texts
from ..files.columns import Columns, LabelColumn, TextColumn
from ..files.tables import DEFAULT_ENCODING
from ..predictors.protocol import Ability
from ..results.audit import AuditReport
from ..runtime.texts import split_texts
from ..tasks import task_of
from .faithfulness import AuditedText, DeletionTest, Methods, asked_methods
from .states import audit_states
from .top_words import opinion_mass, top_words, word_probabilities

logger = logging.getLogger(__name__)

EXPLAINED_TEXTS = 1000
MISTAKES = 8


def audit(
    classifier: Classifier,
    data: Data,
    *,
    split: str | None = None,
    methods: Methods = None,
    limit: int | None = None,
    lexicon: str | os.PathLike[str] | None = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: str = DEFAULT_ENCODING,
) -> AuditReport:
    """Measure, on labelled data, whether a classifier's explanations are true of it.

    Args:
        data: As for `Classifier.evaluate`.
        methods: Method names, or your own functions from `(words, label)` to one score per word.
            Each runs on every explained text. `random` and `integrated_gradients` are added, as
            the verdicts need them. By default all methods run, the slow ones on fewer texts.
        limit: Audit only a random sample of this many texts. Without it, all texts are
            scored, and at most 1,000 are explained.
        lexicon: A folder with `positive-words.txt` and `negative-words.txt`, or
            `opinion_lexicon` for the lists of Hu and Liu.
    """
    predictor, with_states = classifier._predictor(), classifier._torch_predictor()
    asked, labels = asked_methods(with_states, methods), predictor.labels.names
    if limit is not None and limit < 1:
        raise InputError("--limit must be at least 1.")
    polar = None if lexicon is None else load_lexicon(Path(lexicon))
    task = task_of(predictor.labels)
    source = Source(data, Columns(text_column, label_column, encoding), task, labels)
    examples, truth = source.scorable(split)

    order = np.random.default_rng(0).permutation(len(examples))[:limit].tolist()
    logger.info("Scoring %d texts, and testing the model's states.", len(order))
    texts = split_texts(predictor.reader, [examples[index].text for index in order])
    forms, truth = [text.forms for text in texts], truth[order]
    probabilities = predictor.labels.probabilities(predictor.logits(forms))
    audited = [
        AuditedText(index, examples[index], text, labels[best])
        for index, text, best in zip(order, texts, probabilities.argmax(1), strict=True)
        if text.spans
    ][: limit or EXPLAINED_TEXTS]
    if not audited:
        raise InputError(
            f"{source.name} has no words to explain. Choose another column with --text-column."
        )
    states = audit_states(with_states, forms, probabilities, truth)

    deletion_test = DeletionTest(
        classifier._predictor, audited, asked, supported_methods(with_states)
    )
    results, rows = deletion_test.run()
    default = choose_method(predictor, None)
    flags = truth if truth.ndim == 2 else truth[:, None] == np.arange(len(labels))
    is_wrong = (predictor.labels.applying(probabilities) != flags).any(1)
    wrong = [place for place in np.argsort(-probabilities.max(1), kind="stable") if is_wrong[place]]
    return AuditReport(
        performance=task.score(probabilities, truth, predictor.labels),
        uniform=states.uniform,
        permuted=states.permuted,
        mutual_information=states.mutual_information,
        lexicon_mass=opinion_mass(predictor, texts, polar) if polar else None,
        methods=results,
        top_words=top_words(audited, deletion_test.scored(default).scores, labels),
        mistakes=explain_texts(predictor, [texts[place] for place in wrong[:MISTAKES]]),
        per_text=rows,
        context={
            "data": Path(source.name).name,
            "is_multi_label": predictor.labels.is_multi_label,
            "family": predictor.name,
            "default_method": default,
            "true_labels": [
                ", ".join(np.array(labels)[flags[place]]) for place in wrong[:MISTAKES]
            ],
            "word_probabilities": word_probabilities(with_states, audited)
            if Ability.ATTENTION_OVERRIDE not in with_states.lacks
            else [],
        },
    )
