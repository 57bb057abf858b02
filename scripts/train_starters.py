"""Train a bundled starter, and put it in the package in half precision.

    HF_RNN_DATA=path/to/data python scripts/train_starters.py sentiment

The full-precision model stays in `runs/NAME`. If it is there already it is only packed again, and
an unfinished run is resumed. `senses` needs spaCy's `en_core_web_lg`.
"""

import argparse
import json
import logging
import random
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas
import torch
from pretrained import IRAM_ON_PHRASES, MINILM
from pretraining import groups, reviews
from pretraining.cache import write
from pretraining.files import texts_in
from pretraining.held_out import allowed
from pretraining.texts import SOURCES
from safetensors.torch import load_file, save_file
from torch.nn.functional import normalize

import hf_rnn
from hf_rnn.core.checksums import seal
from hf_rnn.core.word_reader import SPECIAL_TOKENS
from hf_rnn.data import vectors
from hf_rnn.data.sources import Source
from hf_rnn.data.vectors.space import VectorSpace
from hf_rnn.files.columns import Columns
from hf_rnn.files.model_folders import SEEN_FILE
from hf_rnn.hub.cards import without_path
from hf_rnn.senses.training.space import plain_table
from hf_rnn.tasks.examples import Example

# So many texts can tune the word vectors, and need little dropout. Light penalties leave room for
# negation and contrast.
SENTIMENT = {
    "freeze_embeddings": False,
    "embedding_dropout": 0.3,
    "dropout": 0.1,
    "tying_weight": 0.1,
    "deletion_weight": 0.1,
    "epochs": 2,
    "word_budget": 0,
    "batch_size": 192,
    "learning_rate": 3e-3,
    "schedule": "linear",
    "max_copies": 0,
    "tune": "always",
}
IRAM = IRAM_ON_PHRASES | {
    "embedding_rate": 1.0,
    "embedding_dropout": 0.3,
    "dropout": 0.1,
    "summary_weight": 0.1,
}
SPACY_MODEL = "en_core_web_lg"
# So many lines of each source: paragraphs, whole reviews, or sentences.
SENSE_TEXTS = {"wikipedia": 40_000, "clothing": 12_000, "hotel_reviews": 20_000}
SENSE_TEXTS |= dict.fromkeys(("self_dialogue", "tatoeba", "topical_chat", "common_voice"), 40_000)
SENSE_TEXTS |= dict.fromkeys(("schema_guided", "multidogo", "ubuntu_chat", "go_emotions"), 15_000)


def save(examples: list[Example], path: Path) -> None:
    """As a table, with each word for a group of people swapped for a random one of its kind."""
    table = pandas.DataFrame(examples)[["text", "label"]]
    table["text"] = table.text.map(partial(groups.at_random, generator=random.Random(0)))
    write(path, table.to_csv(index=False).encode())


def train_sentiment(out: Path, **options: Any) -> None:
    treebank = Source("sst2-phrases", Columns())
    data = out.parent / "sst2-phrases-and-reviews.csv"
    if not data.exists():
        rated = treebank.training() + reviews.whole_reviews()
        made = reviews.on_films() + reviews.on_other_things() + reviews.with_emoji(2_000)
        save(rated + made, data)
    valid = pandas.DataFrame(treebank.validation())
    if not ((first := out.with_name(f"{out.name}-first")) / "config.json").exists():
        hf_rnn.train(data, valid=valid, set=SENTIMENT, out=first, **options)
    # A short second stage has far more negation, of which ordinary reviews teach only one side.
    table, pairs = pandas.read_csv(data), pandas.DataFrame(reviews.minimal_pairs())
    weights = table.text.str.len().clip(lower=200) ** -2.0 * (
        1 + (table.index < len(treebank.training()))
    )
    parts = [
        table.sample(90_000, weights=weights, random_state=0),
        pairs.sample(45_000, random_state=0),
    ]
    data = data.with_name("sst2-phrases-reviews-and-negations.csv")
    pandas.concat(parts)[["text", "label"]].dropna().to_csv(data, index=False)
    settings = SENTIMENT | {"epochs": 1, "learning_rate": 1.5e-3, "evaluations": 1}
    hf_rnn.train(data, valid=valid, from_=first, set=settings, out=out, **options)


def train_iram(out: Path, **options: Any) -> None:
    treebank = Source("sst2-phrases", Columns())
    if not (data := out.parent / "sst2-phrases-and-film-sentences.csv").exists():
        save(treebank.training() + reviews.on_films(), data)
    valid = pandas.DataFrame(treebank.validation())
    hf_rnn.train(data, valid=valid, recipe="iram", set=IRAM, out=out, **options)


def train_senses(out: Path, **options: Any) -> None:
    """On the bundled vectors, spaCy's and MiniLM's side by side, which beat any one of them."""
    combined = out.parent / "english+en_core_web_lg+all-MiniLM-L6-v2.txt"
    if not combined.exists():
        words = list(vectors.fetch("english", [], 10**6))
        parts = [
            plain_table(words, found, len(next(iter(found.values()))), 0.5)[len(SPECIAL_TOKENS) :]
            * torch.tensor([[word in found] for word in words])
            for found in (
                vectors.fetch(name, words, 0) for name in ("english", SPACY_MODEL, MINILM)
            )
        ]
        joined = torch.cat([normalize(part) for part in parts], dim=1)
        rows = VectorSpace.fit(joined, 192)(joined).tolist()
        out.parent.mkdir(parents=True, exist_ok=True)
        lines = (
            " ".join([w, *map("{:.4f}".format, row)]) for w, row in zip(words, rows, strict=True)
        )
        combined.write_text("\n".join(lines), "utf-8")
    if not (corpus := out.parent / "wikipedia-reviews-and-dialogue.txt").exists():
        generator, texts = random.Random(0), list[str]()
        for name, count in SENSE_TEXTS.items():
            own = texts_in(SOURCES[name].file)
            texts += allowed(generator.sample(own, min(len(own), count)))
        generator.shuffle(texts)
        write(corpus, "\n".join(texts).encode())
    settings = {"whitening": 0.0, "epochs": 0.4}
    hf_rnn.train_senses(corpus, vectors=combined, set=settings, out=out, **options)


STARTERS: dict[str, Callable[..., object]] = {
    "sentiment": train_sentiment,
    "sentiment-iram": train_iram,
    "senses": train_senses,
}
MAX_BYTES = 20_000_000


def pack(run: Path, starter: Path) -> None:
    """Copy a checkpoint without its code. The config still says float32, and so it loads."""
    shutil.rmtree(starter, ignore_errors=True)
    shutil.copytree(
        run,
        starter,
        ignore=shutil.ignore_patterns("*.py", "*.safetensors", "*.md", "*.png", SEEN_FILE),
    )
    weights = load_file(run / "model.safetensors")
    halved = {
        name: value.half() if value.is_floating_point() else value
        for name, value in weights.items()
    }
    save_file(halved, starter / "model.safetensors", metadata={"format": "pt"})
    for path in (starter / "config.json", starter / "tokenizer_config.json"):
        settings = json.loads(path.read_text("utf-8"))
        del settings["auto_map"]
        if settings.get("vector_source"):
            settings["vector_source"] = without_path(settings["vector_source"])
        settings.pop("custom_pipelines", None)
        path.write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
    seal(starter)
    size = sum(file.stat().st_size for file in starter.iterdir())
    if size > MAX_BYTES:
        raise SystemExit(f"{starter} takes {size:,} bytes, over the limit of {MAX_BYTES:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name", choices=STARTERS)
    name = parser.parse_args().name
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)
    run = Path("runs", name)
    if not (run / "config.json").exists():
        STARTERS[name](out=run, resume=True)
    pack(run, Path(hf_rnn.__file__).parent / "starters" / name)


if __name__ == "__main__":
    main()
