"""Chapter 3's grid: what each regularizer does to the states."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from measuring.cases import columns, load_case

import hf_rnn
from hf_rnn.auditing.states import audit_states, one_word_probabilities
from hf_rnn.auditing.top_words import opinion_mass
from hf_rnn.classifier import Classifier
from hf_rnn.core.texts import split_texts
from hf_rnn.data.lexicon import load_lexicon
from hf_rnn.loading import torch_predictor
from hf_rnn.metrics.bootstrap import mean_estimate
from hf_rnn.tasks import SINGLE_LABEL

from .runs import SEEDS, Grid, Run

VARIANTS: dict[str, dict[str, Any]] = {
    "base": {"variant": "base"},
    "concat": {"variant": "concat"},
    "residual": {"variant": "residual"},
    "l1": {"tying_norm": "l1"},
    "l2": {"tying_norm": "l2"},
    "elastic": {"tying_norm": "elastic"},
    "mlm": {"variant": "mlm"},
}
CELLS, DEPTHS = ("rnn", "gru", "lstm"), (1, 2, 3)
# Each data set, and how its runs fall short of Table 3.3.
DATA: dict[str, dict[str, Any]] = {
    "sst-binary": {},
    "imdb-short": {"epochs": 1, "evaluations": 2},
    "20ng-binary": {},
    "ag_news-binary": {},
}
TITLES = {
    "sst-binary": "SST",
    "imdb-short": "IMDb",
    "20ng-binary": "20NG",
    "ag_news-binary": "AG News",
    "sst2": "SST-2",
    "ag_news": "AG News",
}
ON_ALL_DATA = ("base", "l2", "mlm")
SWEPT, DELTAS = ("sst2", "ag_news"), (0, 1, 3, 10, 30)
# The sweep trains the thesis's model with dropout, averaged weights and a larger vocabulary.
_TUNED = {
    "embedding_dropout": 0.4,
    "dropout": 0.3,
    "vocab_size": 30_000,
    "min_number_count": 3,
    "excerpt_share": 0.3,
    "min_steps": 400,
    "batch_words": 8192,
    "learning_rate": 2e-3,
    "weight_decay": 0.0,
    "average_decay": 0.998,
    "class_weights": "sqrt",
    "prior_adjustment": 0.5,
    "calibrate": True,
}
AUDITED_TEXTS, SWEPT_TEXTS = 2000, 300
# For the per-word plots. They were written for them, and are in no data set.
SENTENCES = (
    "the plot is thin , but the two leads are wonderful to watch",
    "a dull and clumsy film that wastes a fine cast",
)


def key(data: str, variant: str, cell: str = "lstm", depth: int = 1, seed: int = 0) -> str:
    return f"3/{data}/{variant}/{cell}-{depth}/{seed}"


def run(data: str, variant: str, cell: str = "lstm", depth: int = 1, seed: int = 0) -> Run:
    settings = VARIANTS[variant] | DATA[data] | {"cell": cell, "num_hidden_layers": depth}
    return Run(key(data, variant, cell, depth, seed), data, "thesis-ch3", settings, seed)


def grid() -> Grid:
    runs = [
        *(run(data, variant) for variant in ON_ALL_DATA for data in DATA),
        *(run("sst-binary", variant, seed=seed) for seed in SEEDS for variant in VARIANTS),
        *(run("sst-binary", v, c, d) for d in DEPTHS for c in CELLS for v in ("base", "l2")),
    ]
    sweep = {f"3/delta/{d}/{delta}": partial(swept, d, delta) for d in SWEPT for delta in DELTAS}
    return {**{each.name: partial(states, each) for each in runs}, **sweep}


def states(run: Run) -> dict[str, Any]:
    """The thesis's three tests, on test data."""
    predictor = torch_predictor(run.folder())
    labels, test = predictor.labels.names, load_case(str(run.data)).test
    order = np.random.default_rng(0).permutation(len(test))[:AUDITED_TEXTS]
    raw, answers = columns([test[index] for index in order])
    texts, truth = split_texts(predictor.reader, raw), np.array(list(map(labels.index, answers)))
    forms = [text.forms for text in texts]
    probabilities = predictor.labels.outputs(predictor.logits(forms))
    scores = SINGLE_LABEL.score(probabilities, truth, predictor.labels)
    figures = asdict(audit_states(predictor, forms, probabilities, truth))
    figures |= {
        "accuracy": mean_estimate(probabilities.argmax(1) == truth),
        "macro_f1": scores.macro_f1,
        "brier": scores.brier,
    }
    if "positive" in labels:
        figures["lexicon"] = opinion_mass(predictor, texts, load_lexicon(Path("opinion_lexicon")))
    if run.name in (key("sst-binary", variant) for variant in VARIANTS):
        figures["words"] = [
            vars(one_word_probabilities(predictor, text, labels.index("positive")))
            for text in split_texts(predictor.reader, SENTENCES)
        ]
    return figures


def swept(data: str, delta: float) -> dict[str, Any]:
    """Tying alone at one δ, on validation data, since users choose from these figures."""
    settings = _TUNED | {"tying_weight": delta}
    classifier = Classifier.named(
        Run(f"3/delta/{data}/{delta}", data, "thesis-ch3", settings).folder()
    )
    valid = pandas.DataFrame(load_case(data).valid)
    right = [result.label for result in classifier.predict(valid.text)] == valid.label
    methods = ["attention", "contribution", "integrated_gradients"]
    report = hf_rnn.audit(classifier, valid, methods=methods, limit=SWEPT_TEXTS)
    return {
        "accuracy": mean_estimate(right),
        **{name: asdict(report.methods[name].comprehensiveness) for name in methods},
    }
