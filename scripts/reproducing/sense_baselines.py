"""The `senses` starter's figures, and the context-free baselines that stand beside them."""

import copy
import time
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

import hf_rnn
from hf_rnn.core.word_reader import SPECIAL_TOKENS
from hf_rnn.data import vectors
from hf_rnn.data.benchmarks.word_pairs import scws
from hf_rnn.files.columns import Columns
from hf_rnn.models.batches import map_batches
from hf_rnn.models.pursuit import mix_of
from hf_rnn.models.tokenization_word import WordTokenizer
from hf_rnn.senses.corpus import open_corpus, packed
from hf_rnn.senses.scoring import (
    correlations,
    mixes_of,
    score_senses,
    similarities,
    static_vectors,
    uses_of,
)
from hf_rnn.senses.training.ksvd import ksvd, sparse_codes
from hf_rnn.senses.training.reconstruction import inventory_usage
from hf_rnn.senses.training.space import plain_table

from .runs import VECTORS, WIKI


def starter() -> dict[str, Any]:
    tagger = hf_rnn.load("senses")
    # Settings were chosen on every fourth pair of SCWS, so the others are scored apart too.
    rest = [pair for index, pair in enumerate(scws().rows["test"]) if index % 4]
    mixes = mixes_of(tagger.model, tagger.tokenizer, uses_of(rest, tagger.tokenizer))
    unseen = asdict(correlations(rest, similarities(mixes)))
    found = asdict(tagger.evaluate()) | {"scws_rest": unseen}
    found["homonyms"] = sum(a != b for a, b in _strongest(tagger, "homonyms.txt"))
    # The first two sentences of each line share a meaning, and the third has another.
    triples = _strongest(tagger, "homonyms_development.txt")
    found["other_meaning"] = sum(a != c for a, _, c in triples)
    found["same_meaning"] = sum(a != b for a, b, _ in triples)
    return found | {"usage": _usage(tagger), "own": _without_detail(tagger)}


def _strongest(tagger: hf_rnn.SenseTagger, file: str) -> list[list[int]]:
    """For each line's sentences, the strongest sense of the word in brackets."""

    def strongest(sentence: str) -> int:
        (text,) = tagger.tag(sentence.replace("[", "").replace("]", ""))
        return next(word.senses[0].id for word in text.words if word.start == sentence.index("["))

    lines = (Path(__file__).parent.parent / "measuring" / file).read_text("utf-8").splitlines()
    return [list(map(strongest, line.split(" | "))) for line in lines]


def _without_detail(tagger: hf_rnn.SenseTagger) -> dict[str, Any]:
    """The scores of the mix of a word's own senses, which are all that `tag` shows."""
    model: Any = copy.deepcopy(tagger.model)
    model.choose = partial(model.choose, with_detail=False)
    return asdict(score_senses(model, tagger.tokenizer))


def baselines() -> dict[str, Any]:
    """Half-whitened vectors of the starter's words, and their codes of 5 signed atoms in 2,000."""
    tagger, first = hf_rnn.load("senses"), len(SPECIAL_TOKENS)
    words = tagger.tokenizer.convert_ids_to_tokens(range(first, len(tagger.tokenizer)))
    torch.manual_seed(0)
    static = plain_table(words, vectors.fetch(VECTORS, words, 0), 300, whitening=0.5)
    started = time.perf_counter()
    atoms = ksvd(static[first:], 2000, 5, iterations=12, signed=True)
    seconds = time.perf_counter() - started
    coded = mix_of(atoms, *sparse_codes(static, atoms, 5, signed=True))
    pairs = scws().rows["test"]
    uses = uses_of(pairs, tagger.tokenizer)
    return {"ksvd_seconds": seconds} | {
        name: asdict(
            correlations(pairs, similarities(static_vectors(table, tagger.tokenizer, uses)))
        )
        for name, table in (("static", static), ("ksvd", coded))
    }


def validation_rows(tokenizer: WordTokenizer) -> list[dict[str, np.ndarray]]:
    _, held_out = open_corpus(WIKI, Columns())
    if held_out is None:
        raise SystemExit(f"{WIKI} has no validation file.")
    rows = packed(held_out, "en", 64)["words"]
    every = (np.array(tokenizer.convert_tokens_to_ids(row.split(" "))) for row in rows)
    return [{"input_ids": ids, "stand_in_ids": np.zeros((len(ids), 1), int)} for ids in every]


def _usage(tagger: hf_rnn.SenseTagger) -> dict[str, float]:
    texts = validation_rows(tagger.tokenizer)

    def senses(batch: dict[str, torch.Tensor], indices: list[int]) -> list[tuple[np.ndarray, ...]]:
        output = tagger.model(**batch, with_detail=False)
        real = batch["input_ids"] >= len(SPECIAL_TOKENS)
        return [
            (ids[kept].numpy(), weights[kept].numpy())
            for ids, weights, kept in zip(output.sense_ids, output.sense_weights, real, strict=True)
        ]

    ids, weights = map(np.concatenate, zip(*map_batches(tagger.model, texts, senses), strict=True))
    return {"words": len(ids)} | inventory_usage(ids, weights, tagger.model.config.num_senses)
