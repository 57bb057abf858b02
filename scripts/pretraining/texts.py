"""The sentences to pretrain on, from `$HF_RNN_DATA`. None is in any test set."""

import functools
import gzip
import html
import os
import random
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas

import hf_rnn

DATA = Path(os.environ.get("HF_RNN_DATA", "."))
# These stand for a user's own data in the benchmark, so all their splits are left out.
UNSEEN_TASKS = ("banking77", "tweet_emotion", "customer_reviews")


def _column(path: Path) -> list[str]:
    if path.suffix == ".parquet":
        return list(pandas.read_parquet(path)["text"])
    return list(pandas.read_csv(path, keep_default_na=False)["text"])


def lines(name: str) -> list[str]:
    with gzip.open(DATA / name, "rt", encoding="utf-8") as file:
        return [line.strip() for line in file]


def split_sentences(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from re.split(r"<br />|(?<=[.!?]) ", text)


def _short_sentences(texts: Iterable[str]) -> list[str]:
    """A short sentence says more about each of its words, for the teacher's time."""
    return [sentence for sentence in split_sentences(texts) if 3 <= len(sentence.split()) <= 22]


# Each source's texts, and how many of them are drawn.
SOURCES: dict[str, tuple[Callable[[], list[str]], int]] = {
    "go_emotions": (lambda: _column(DATA / "tasks/go_emotions/train.csv"), 50_000),
    "clinc150": (lambda: _column(DATA / "tasks/clinc150/train.csv"), 15_000),
    "wikipedia": (lambda: _short_sentences(lines("wiki/train.txt.gz")), 50_000),
    "tweets": (lambda: lines("tweets/unlabelled.txt.gz"), 20_000),
    "imdb": (lambda: _short_sentences(_column(DATA / "imdb/train.parquet")), 70_000),
}


def _key(text: str) -> str:
    """The same for a text however it was cased, escaped or tokenised."""
    return re.sub(r"</?b>|\W", "", html.unescape(text).lower())


@functools.cache
def _held_out() -> set[str]:
    patterns = ["*/*test.parquet", "*/dev.parquet", "coarse_wsd/uses.csv"]
    patterns += [f"tasks/*/{split}.csv" for split in ("test", "valid", "out_of_scope")]
    patterns += [f"tasks/{task}/train.csv" for task in UNSEEN_TASKS]
    texts = [text for pattern in patterns for path in DATA.glob(pattern) for text in _column(path)]
    treebank = hf_rnn.load_benchmark("sst5")
    texts += [*treebank["validation"]["text"], *treebank["test"]["text"]]
    for name in ("scws/ratings.txt", "wic/dev.data.txt"):
        texts += re.split(r"[\t\n]", (DATA / name).read_text("utf-8"))
    return set(map(_key, [*texts, *split_sentences(texts)]))


def allowed(texts: Iterable[str]) -> list[str]:
    """The distinct texts that are not held out."""
    distinct = {_key(text): " ".join(text.split()) for text in texts}
    return [text for key, text in distinct.items() if key and key not in _held_out()]


def sentences_of(source: str) -> list[str]:
    """A seeded sample of the source's allowed texts."""
    read, count = SOURCES[source]
    texts = allowed(read())
    return random.Random(0).sample(texts, min(count, len(texts)))
