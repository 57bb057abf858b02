"""Speeds, from raw text to finished result: contenders take turns, and medians are kept."""

import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from hf_rnn.classifier import Classifier
from hf_rnn.core import splitting_rules, stand_ins

from .contenders import Contender

ROUNDS, _CORPUS_ROUNDS, _SINGLE_TEXTS, _MOST_WORDS = 5, 3, 8, 20_000

Timed = Callable[[Sequence[str]], Any]


def timed(run: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started


def words_in(texts: Sequence[str]) -> int:
    return sum(text.count(" ") + 1 for text in texts)


def typical(texts: Sequence[str], count: int) -> list[str]:
    """`count` texts at evenly spaced quantiles of length, so a small sample is like the whole."""
    ordered, count = sorted(texts, key=len), max(min(count, len(texts)), 1)
    return [ordered[int((index + 0.5) * len(texts) / count)] for index in range(count)]


def fresh_samples(texts: Sequence[str], parts: int) -> list[list[list[str]]]:
    """For a warm-up and then each round, some samples. No text is in two."""
    distinct = sorted(set(texts))
    random.Random(0).shuffle(distinct)
    size = min(len(distinct) // ((ROUNDS + 1) * parts), _MOST_WORDS * len(texts) // words_in(texts))
    samples = [distinct[i * size : (i + 1) * size] for i in range((ROUNDS + 1) * parts)]
    return [samples[turn * parts : (turn + 1) * parts] for turn in range(ROUNDS + 1)]


def use_threads(count: int) -> None:
    """For torch, for NumPy's BLAS, for tokenizers, and for our own threads."""
    torch.set_num_threads(count)
    threadpool_limits(count, user_api="blas")
    os.environ |= {"OMP_NUM_THREADS": str(count), "TOKENIZERS_PARALLELISM": str(count > 1).lower()}


def _rate(run: Timed, sample: Sequence[str], most_words: int, length: float) -> float:
    """Texts of the usual `length` a second. A slow model reads only some of the sample."""
    chosen = typical(sample, round(most_words / length))
    return words_in(chosen) / length / timed(run, chosen)


def _medians(rounds: Mapping[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(values[1:]) for name, values in rounds.items()}


def speeds(
    loaders: Mapping[str, Callable[[int], Contender]], texts: Sequence[str], threads: Sequence[int]
) -> dict[str, dict[str, float]]:
    """Each contender's texts a second on each number of threads, and its time for one text alone.

    It is loaded anew for each number, so that no copy meets a text twice.
    """
    length, rounds = words_in(texts) / len(texts), defaultdict[str, Any](partial(defaultdict, list))
    loaded = {(name, count): load(count) for name, load in loaders.items() for count in threads}
    for (sample,) in fresh_samples(texts, 1):
        alone = typical(sample, _SINGLE_TEXTS)
        together = [text for text in sample if text not in alone]
        for (name, count), contender in loaded.items():
            use_threads(count)
            rate = _rate(contender.predict, together, contender.timed_words, length)
            rounds[name][str(count)].append(rate)
            if count == 1 and length < 100:
                times = (timed(contender.predict, [text]) for text in alone)
                rounds[name]["latency"].append(statistics.median(times))
    return {name: _medians(own) for name, own in rounds.items()}


def explaining(model: str | Path, texts: Sequence[str]) -> dict[str, float]:
    """How many times as long two methods of `explain` take as `predict`, each in its own copy."""
    length, rounds = words_in(texts) / len(texts), defaultdict(list)
    runs: dict[str, Timed] = {"predict": Classifier.named(model).predict}
    for method in ("shapley", "contribution"):
        runs[method] = partial(Classifier.named(model).explain, method=method)
    for (sample,) in fresh_samples(texts, 1):
        rates = {name: _rate(run, sample, _MOST_WORDS, length) for name, run in runs.items()}
        for name, rate in rates.items():
            rounds[name].append(rate if name == "predict" else rates["predict"] / rate)
    return _medians(rounds)


def whole_corpus(
    loaders: Mapping[str, Callable[[int], Contender]], texts: Sequence[str]
) -> dict[str, float]:
    """Texts a second, when a model that was just loaded reads all of the texts once."""
    rounds = defaultdict(list)
    runs = [*((name, name, 1) for name in loaders), ("hf_rnn on two cores", "hf_rnn", 2)]
    for title, name, threads in runs * _CORPUS_ROUNDS:
        use_threads(threads)
        splitting_rules._matched_size.cache_clear()  # These outlive a model.
        stand_ins._cost.cache_clear()
        rounds[title].append(len(texts) / timed(loaders[name](threads).predict, texts))
    return {title: statistics.median(rates) for title, rates in rounds.items()}
