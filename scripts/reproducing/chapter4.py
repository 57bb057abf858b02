"""Chapter 4's grid: sense autoencoders at one small budget, and classifiers on their senses."""

import json
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import torch
from transformers import AutoModelForPreTraining

import hf_rnn
from hf_rnn.core.word_reader import SPECIAL_TOKENS
from hf_rnn.data.benchmarks.word_pairs import scws
from hf_rnn.metrics.bootstrap import mean_estimate
from hf_rnn.models.batches import Batch, map_batches
from hf_rnn.senses.scoring import correlations, mixes_of, similarities, uses_of

from . import chapter3, sense_baselines
from .runs import WIKI, Grid, Run, accuracy

# Each selector's senses to a word, as in Table 4.2.
SELECTORS = {"kuma": 5, "gumbel": 1, "mh-gumbel": 2, "vqvae": 1}
STARTS = ("uniform", "ksvd")
BEST = "mh-gumbel"
CHANGES: dict[str, dict[str, Any]] = {
    "transformer": {"encoder_type": "transformer"},
    "pointer": {"decoder_type": "pointer"},
    "pointer-generator": {"decoder_type": "pointer", "generator_weight": 1.0},
    "no-dropout": {"sense_dropout": 0.0},
    # The uniform start collapses. These ask whether our rate or our budget is to blame.
    "uniform-slow": {"start": "uniform", "learning_rate": 1e-4},
    "uniform-long": {"start": "uniform", "epochs": 0.4},
    "uniform-standardized": {"start": "uniform", "standardize_energies": True},
}
VQ_CHANGES: dict[str, dict[str, Any]] = {
    "restarts": {"normalize_codes": True, "restart_after": 100, "commitment_cost": 0.025}
}
# The thesis's rate of 1e-4 is for a budget thousands of times as large.
BUDGET = {
    "epochs": 0.1,
    "batch_size": 16,
    "learning_rate": 2e-3,
    "negative_samples": 1024,
    "ksvd_iterations": 4,
    "evaluations": 4,
    "track_scws": True,
}
# The rows that fell short of the thesis, on all of the text and in the thesis's batches.
ALL_TEXT = {"epochs": 1, "batch_size": 32}
ON_ALL_TEXT: dict[str, tuple[str, dict[str, Any]]] = {
    "ksvd": (BEST, {}),
    "uniform": (BEST, {"start": "uniform"}),
    "standardized": (BEST, {"start": "uniform", "standardize_energies": True}),
    "vqvae": ("vqvae", {}),
}
COPYING_FIGURES = ("", "_accuracy", "_generated_accuracy")  # The first is the loss.
_TRACKED = ("step", "accuracy", "afr", "apr", "acr", "scws")


def run(selector: str, start: str = "ksvd", change: str = "") -> Run:
    chosen = {"selector": selector, "senses_per_word": SELECTORS[selector], "start": start}
    name = f"4/senses/{selector}/{change or start}"
    return Run(name, WIKI, "thesis-ch4", BUDGET | chosen | (CHANGES | VQ_CHANGES).get(change, {}))


def on_all_text(name: str) -> Run:
    selector, changes = ON_ALL_TEXT[name]
    settings = {**run(selector).settings, **ALL_TEXT, **changes}
    return Run(f"4/all-text/{name}", WIKI, "thesis-ch4", settings)


def downstream(data: str, selector: str) -> Run:
    """Chapter 3's base classifier, on a selector's senses or on the starter's."""
    settings = chapter3.run(data, "base").settings
    if selector == "starter":
        settings = {**settings, "embedding_size": 192, "hidden_size": 96}
    below = "senses" if selector == "starter" else run(selector)
    return Run(f"4/downstream/{data}/{selector}", data, "thesis-ch3", settings, start=below)


def grid() -> Grid:
    autoencoders = [
        *(run(selector, start) for start in reversed(STARTS) for selector in SELECTORS),
        *(run(BEST, change=change) for change in CHANGES),
        *(run("vqvae", change=change) for change in VQ_CHANGES),
        *map(on_all_text, ON_ALL_TEXT),
    ]
    classifiers = [downstream("sst-binary", selector) for selector in (*SELECTORS, "starter")]
    classifiers.append(downstream("imdb-short", BEST))
    on_vqvae = downstream("sst-binary", "vqvae")
    classifiers.append(replace(on_vqvae, name="4/all-text/downstream", start=on_all_text("vqvae")))
    static = {
        f"4/downstream/{d}/static": chapter3.run(d, "base") for d in ("sst-binary", "imdb-short")
    }
    return {
        "4/starter": sense_baselines.starter,
        "4/baselines": sense_baselines.baselines,
        **{each.name: partial(autoencoder, each) for each in autoencoders},
        "4/copying": partial(copying, "pointer"),
        "4/copying-generator": partial(copying, "pointer-generator"),
        **{each.name: partial(accuracy, each) for each in classifiers},
        **{name: partial(accuracy, each) for name, each in static.items()},
    }


def autoencoder(run: Run) -> dict[str, Any]:
    tagger, pairs = hf_rnn.load(run.folder()), scws().rows["test"]
    scores = similarities(
        mixes_of(tagger.model, tagger.tokenizer, uses_of(pairs, tagger.tokenizer))
    )
    record = json.loads((run.folder() / "training.json").read_text("utf-8"))
    return {
        "scws": asdict(correlations(pairs, scores)),
        "words": record["words"] * run.settings["epochs"],
        "validation": record["validation"],
        "history": {name: [entry[name] for entry in record["history"]] for name in _TRACKED},
    }


def copying(change: str) -> dict[str, Any]:
    """How a pointer decoder does on 200 validation rows, on its encoder's senses or random ones."""
    folder = run(BEST, change=change).folder()
    model = AutoModelForPreTraining.from_pretrained(folder)
    senses, embeddings = model.model.inventory.weight, model.model.embeddings.weight

    def figures(batch: Batch, indices: list[int]) -> list[list[float]]:
        words, mask = batch["input_ids"], batch["attention_mask"].bool()
        scored, chosen = words >= len(SPECIAL_TOKENS), model.model(**batch)
        drawn = senses[torch.randint_like(chosen.sense_ids, len(senses))].mean(2)
        per_word = []
        for mixes in (chosen.last_hidden_state, drawn):
            log_probabilities, best, generated, _ = model.decoder(mixes, words, mask, embeddings)
            per_word += [-log_probabilities, best == words, generated == words]
        return torch.stack([(v * scored).sum(1) / scored.sum(1) for v in per_word], 1).tolist()

    torch.manual_seed(0)
    rows = sense_baselines.validation_rows(hf_rnn.load(folder).tokenizer)[:200]
    names = [given + figure for given in ("own", "random") for figure in COPYING_FIGURES]
    columns = zip(*map_batches(model, rows, figures), strict=True)
    return {name: mean_estimate(column) for name, column in zip(names, columns, strict=True)}
