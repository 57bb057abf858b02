"""`hf_rnn.audit`: the evidence for or against a classifier's explanations."""

import logging
import os
from pathlib import Path

import numpy as np

from ..data.columns import TextColumn
from ..data.lexicon import load_lexicon
from ..data.sources import Columns, Data, Source
from ..data.tables import DEFAULT_ENCODING
from ..errors import InputError
from ..explainers import choose_method
from ..inference.classifier import Classifier, labelled_examples, probabilities_of
from ..inference.explaining import explain_texts
from ..inference.running import label_list, split_texts
from ..inference.scoring import score
from ..results.audit import AuditReport
from .faithfulness import Methods, Subject, Trial, asked_methods
from .habits import opinion_mass, top_words, word_probabilities
from .states import audit_states, takes_override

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
    label_column: str | None = None,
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
    model, tokenizer = classifier.model, classifier.tokenizer
    asked, labels = asked_methods(model.config, methods), label_list(model.config)
    if limit is not None and limit < 1:
        raise InputError("--limit must be at least 1.")
    polar = None if lexicon is None else load_lexicon(Path(lexicon))
    source = Source(data, Columns(text_column, label_column, encoding))
    examples, truth = labelled_examples(model, source, split)

    order = np.random.default_rng(0).permutation(len(examples))[:limit].tolist()
    logger.info("Scoring %d texts, and testing the model's states.", len(order))
    texts, truth = split_texts(tokenizer, [examples[index].text for index in order]), truth[order]
    chances = probabilities_of(model, texts)
    subjects = [
        Subject(index, examples[index], text, labels[best])
        for index, text, best in zip(order, texts, chances.argmax(1), strict=True)
        if text.spans
    ][: limit or EXPLAINED_TEXTS]
    if not subjects:
        raise InputError(
            f"{source.name} has no words to explain. Choose another column with --text-column."
        )
    states = audit_states(model, [text.inputs for text in texts], chances, truth)

    trial = Trial(classifier, subjects, asked)
    results, rows = trial.run()
    default = choose_method(model.config, None)[0]
    wrong = [
        place
        for place in np.argsort(-chances.max(1), kind="stable")
        if chances[place].argmax() != truth[place]
    ]
    return AuditReport(
        performance=score(chances, truth, labels),
        uniform=states.uniform,
        permuted=states.permuted,
        mutual_information=states.mutual_information,
        lexicon_mass=opinion_mass(classifier, texts, polar) if polar else None,
        methods=results,
        top_words=top_words(subjects, trial.scored(default).scores, labels),
        mistakes=explain_texts(
            model, tokenizer, [texts[place] for place in wrong[:MISTAKES]], default, None
        ),
        per_text=rows,
        context={
            "data": Path(source.name).name,
            "family": model.config.model_type,
            "default_method": default,
            "true_labels": [labels[truth[place]] for place in wrong[:MISTAKES]],
            "word_probabilities": word_probabilities(model, subjects, labels)
            if takes_override(model)
            else [],
        },
    )
