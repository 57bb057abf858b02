"""Keeping test texts, and their near-copies, out of pretraining."""

import functools
import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain

import hf_rnn

from .files import split_sentences, texts_in

# Each must be there. The first three tasks stand for a user's own data, so none of them is read.
FILES = (
    *(f"tasks/{task}/train.csv" for task in ("banking77", "tweet_emotion", "customer_reviews")),
    *(f"tasks/{task}/valid.csv" for task in ("clinc150", "tweet_emotion", "go_emotions")),
    *(f"tasks/{task}/test.csv" for task in ("banking77", "tweet_emotion", "customer_reviews")),
    *(f"tasks/{task}/test.csv" for task in ("clinc150", "go_emotions", "clothing_stars")),
    *(f"{name}/test.parquet" for name in ("imdb", "ag_news", "20ng")),
    "tasks/subjectivity/test.csv",
    "tasks/clinc150/out_of_scope.csv",
    "ag_news/description_test.parquet",
    "movie_rationales/dev.parquet",
    "languages/topics_en/test.csv",
    "coarse_wsd/uses.csv",
    "scws/ratings.txt",
    "wic/dev.data.txt",
)
_SHORTEST, _RUN = 6, 10


class HeldOut:
    """Tells the near-copies of some texts and of their sentences.

    Case, spaces and punctuation do not count. From six words up, a copy may have one word more,
    less or changed. Any text that shares ten words in a row is a copy too.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        short = (text for text in texts if len(text) < 500)
        self._keys = set(chain.from_iterable(map(_keys, chain(short, split_sentences(texts)))))

    def __contains__(self, text: str) -> bool:
        return not self._keys.isdisjoint(_keys(text))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"</?b>| ?n?['’]", "", html.unescape(text).lower()))


def _keys(text: str) -> Iterator[int]:
    words = _words(text)
    yield hash("".join(words))
    if _SHORTEST <= len(words) < 2 * _RUN:
        yield from (hash("".join(words[:at] + words[at + 1 :])) for at in range(len(words)))
    yield from (hash("".join(words[at : at + _RUN])) for at in range(len(words) - _RUN + 1))


@functools.cache
def _held_out() -> HeldOut:
    texts = [text for name in FILES for text in texts_in(name)]
    treebank = hf_rnn.load_benchmark("sst5")
    return HeldOut([*texts, *treebank["validation"]["text"], *treebank["test"]["text"]])


def allowed(texts: Iterable[str]) -> list[str]:
    """The distinct texts that are not held out."""
    distinct = {"".join(_words(text)): " ".join(text.split()) for text in texts}
    return [text for key, text in distinct.items() if key and text not in _held_out()]
