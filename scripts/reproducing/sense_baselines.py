"""Score the context-free baselines on SCWS, and measure how a sense model uses its inventory.

    python scripts/sense_baselines.py WIKI_FOLDER [MODEL]

The baselines take `en_core_web_lg` vectors for the model's own vocabulary, centred and
half-whitened. Plain k-SVD codes them with 5 signed atoms each, out of 2,000.
"""

import argparse
import time

import numpy as np
import torch

import hf_rnn
from hf_rnn.data import vectors
from hf_rnn.data.benchmarks.word_pairs import scws
from hf_rnn.data.pretraining import open_corpus, packed
from hf_rnn.data.sources import Columns
from hf_rnn.inference.running import map_batches
from hf_rnn.inference.sense_scoring import correlations, similarities, static_vectors, uses_of
from hf_rnn.metrics.reconstruction import inventory_usage
from hf_rnn.models.pursuit import mix_of
from hf_rnn.models.tokenization_word import SPECIAL_TOKENS
from hf_rnn.reports.wording import interval
from hf_rnn.training.senses.ksvd import ksvd, sparse_codes
from hf_rnn.training.senses.space import plain_table


def baselines(tagger: hf_rnn.SenseTagger) -> None:
    first = len(SPECIAL_TOKENS)
    words = tagger.tokenizer.convert_ids_to_tokens(range(first, len(tagger.tokenizer)))
    torch.manual_seed(0)
    static = plain_table(words, vectors.fetch("en_core_web_lg", words, 0), 300, whitening=0.5)
    started = time.perf_counter()
    atoms = ksvd(static[first:], 2000, 5, iterations=12, signed=True)
    print(f"k-SVD over {len(words):,} words took {time.perf_counter() - started:.0f} s.")
    coded = mix_of(atoms, *sparse_codes(static, atoms, 5, signed=True))
    pairs = scws().rows["test"]
    uses = uses_of(pairs, tagger.tokenizer)
    for name, table in (("static vectors", static), ("plain k-SVD", coded)):
        result = correlations(pairs, similarities(static_vectors(table, uses)))
        print(
            name, {kind: interval(figure and vars(figure)) for kind, figure in vars(result).items()}
        )


def usage(tagger: hf_rnn.SenseTagger, corpus: str) -> None:
    _, held_out = open_corpus(corpus, Columns())
    if held_out is None:
        raise SystemExit(f"{corpus} has no validation file.")
    rows = packed(held_out, "en", 64)["words"]
    texts = [
        {"input_ids": np.array(tagger.tokenizer.convert_tokens_to_ids(row.split(" ")))}
        for row in rows
    ]

    def senses(batch: dict[str, torch.Tensor], indices: list[int]) -> list[tuple[np.ndarray, ...]]:
        output, real = tagger.model(**batch), batch["input_ids"] >= len(SPECIAL_TOKENS)
        return [
            (ids[kept].numpy(), weights[kept].numpy())
            for ids, weights, kept in zip(output.sense_ids, output.sense_weights, real, strict=True)
        ]

    ids, weights = map(np.concatenate, zip(*map_batches(tagger.model, texts, senses), strict=True))
    print(
        f"On {len(ids):,} validation words:",
        inventory_usage(ids, weights, tagger.model.config.num_senses),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("model", nargs="?", default="senses")
    options = parser.parse_args()
    tagger = hf_rnn.load(options.model)
    usage(tagger, options.corpus)
    baselines(tagger)


if __name__ == "__main__":
    main()
