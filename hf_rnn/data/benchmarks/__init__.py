"""Public data sets by name, in one shape wherever they were read from."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...core.errors import InputError, listing
from . import anemia, news, reviews, treebank, word_pairs
from .splits import Splits

if TYPE_CHECKING:
    from datasets import DatasetDict

BENCHMARKS: dict[str, Callable[[], Splits | word_pairs.PairSplits]] = {
    "sst2": partial(treebank.sst, treebank.TWO_LABELS),
    "sst5": partial(treebank.sst, treebank.FIVE_LABELS),
    "sst2-phrases": partial(treebank.sst, treebank.TWO_LABELS, phrases=True),
    "sst5-phrases": partial(treebank.sst, treebank.FIVE_LABELS, phrases=True),
    "imdb": reviews.imdb,
    "ag_news": news.ag_news,
    "20ng": news.newsgroups,
    "movie_rationales": reviews.movie_rationales,
    "scws": word_pairs.scws,
    "wic": word_pairs.wic,
    "sst-binary": treebank.sst_binary,
    "imdb-short": reviews.imdb_short,
    "ag_news-binary": news.ag_news_binary,
    "20ng-binary": news.newsgroups_binary,
    "anemia": anemia.anemia,
}


def load_benchmark(name: str) -> "DatasetDict":
    """A public data set, with the columns `text` and `label` (a `ClassLabel`).

    `scws` and `wic` have pairs of texts instead, each with the offsets of a word.
    A set is read from the folder that `HF_RNN_DATA` names, or else downloaded and cached.
    """
    if name not in BENCHMARKS:
        raise InputError(f'There is no benchmark "{name}". Choose from: {listing(BENCHMARKS, 20)}.')
    return BENCHMARKS[name]().to_datasets()
