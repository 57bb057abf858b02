"""Chapter 5's grid: IRAM's accuracy, and what its parts add."""

from functools import partial
from typing import Any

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


def grid() -> Grid:
    runs = [
        Run(f"5/{name}/{seed}", "sst2-phrases", "thesis-ch5", BUDGET | change, seed)
        for seed in SEEDS
        for name, change in CHANGES.items()
        if name in REMOVED or not seed
    ]
    runs += [
        Run(f"5/{name}/0", data, "thesis-ch5", BUDGET)
        for name, data in (("sst5", "sst5-phrases"), ("imdb", "imdb"))
    ]
    return {each.name: partial(accuracy, each) for each in runs}
