"""Chapter 5's grid: IRAM's accuracy, and what its parts add."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from measuring.cases import columns, load_case
from pretrained import IRAM_ON_PHRASES

from hf_rnn.classifier import Classifier
from hf_rnn.metrics.bootstrap import mean_estimate

from .runs import SEEDS, Grid, Run, accuracy

REMOVED: dict[str, dict[str, Any]] = {
    "full": {},
    "ngrams": {"ngram_size": 0},
    "query": {"query_layers": 0},
    "tuning": {"freeze_embeddings": True},
    "vanilla": {"ngram_size": 0, "query_layers": 0, "freeze_embeddings": True},
}
STEPS = (1, 2, 3, 4, 5)
CHANGES = {
    **REMOVED,
    **{f"steps-{steps}": {"steps": steps} for steps in STEPS if steps != 3},
    "no-overlap": {"overlap_weight": 0.0},
}
# What is cut from Table 5.1, in every row alike.
BUDGET = {
    "hidden_size": 100,
    "ngram_buckets": 10_000,
    "vocab_size": 18_000,
    "epochs": 1,
    "evaluations": 4,
    "batch_size": 64,
    "learning_rate": 1e-3,
}
# The `iram` recipe's runs: each one's data, changed settings and seeds.
OURS: dict[str, tuple[str, dict[str, Any], tuple[int, ...]]] = {
    "sst2": ("sst2-phrases", IRAM_ON_PHRASES, SEEDS),
    "sst5": ("sst5-phrases", IRAM_ON_PHRASES, SEEDS),
    "imdb": ("imdb", {"evaluations": 4}, (0,)),
}

# The starter has read SST's phrases twice already, and it keeps its own vocabulary.
FROM_STARTER = {key: value for key, value in IRAM_ON_PHRASES.items() if key != "vocab_size"}
FROM_STARTER |= {"epochs": 1, "learning_rate": 1.5e-3, "evaluations": 4, "word_budget": 0}


def run(change: str, seed: int = 0) -> Run:
    return Run(f"5/{change}/{seed}", "sst2-phrases", "thesis-ch5", BUDGET | CHANGES[change], seed)


def grid() -> Grid:
    runs = [run(name, seed) for seed in SEEDS for name in CHANGES if name in REMOVED or not seed]
    runs += [
        Run(f"5/{name}/0", data, "thesis-ch5", BUDGET)
        for name, data in (("sst5", "sst5-phrases"), ("imdb", "imdb"))
    ]
    runs += [
        Run(f"5/ours/{name}/{seed}", data, "iram", settings, seed, vectors=None)
        for name, (data, settings, seeds) in OURS.items()
        for seed in seeds
    ]
    tuning = ("sst5-phrases", "iram", FROM_STARTER)
    runs += [Run(f"5/ours/sst5-from/{seed}", *tuning, seed, "sentiment-iram") for seed in SEEDS]
    return {**{each.name: partial(accuracy, each) for each in runs}, "5/overlap": overlap}


def overlap() -> dict[str, Any]:
    """Whether eq. 5.3's penalty does what it is for."""
    free, penalised = (_overlaps(run(name)) for name in ("no-overlap", "full"))
    return {
        "free": mean_estimate(free),
        "penalised": mean_estimate(penalised),
        "fall": mean_estimate(free - penalised),
    }


def _overlaps(run: Run) -> np.ndarray:
    """For each test text, the mean dot product of the attention of two steps."""
    texts, _ = columns(load_case(str(run.data)).test)
    found = []
    for each in Classifier.named(run.folder()).explain(texts, method="attention"):
        rows = [step.words + step.summaries for step in each.steps or []]
        found.append(np.mean([np.dot(a, b[: len(a)]) for a, b in combinations(rows, 2)]))
    return np.array(found)
