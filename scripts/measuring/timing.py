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

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from hf_rnn.classifier import Classifier
from hf_rnn.core.forward import Forward, Output
from hf_rnn.predictors.runtime import RuntimePredictor

from .contenders import Contender

ROUNDS, _SINGLE_TEXTS, _MOST_WORDS = 5, 8, 20_000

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


def kernel_rate(model: Path, texts: Sequence[str]) -> dict[str, float]:
    """Operations a second inside the kernel, and in a large float32 product of NumPy's.

    Only the products that every word needs are counted: the recurrence after a text's first step,
    the gates' layer and the feed-forward layer.
    """
    classifier, rounds, calls = Classifier.named(model), defaultdict(list), []
    predictor, square = classifier.predictor, np.random.default_rng(0).random((2048, 2048), "f")
    assert isinstance(predictor, RuntimePredictor)
    kernel, hidden = predictor.forward, predictor.config["hidden_size"]
    layers = 2 * hidden * (hidden + predictor.config["feed_forward_size"])

    class Clocked(Forward):
        batch_texts, batch_words = kernel.batch_texts, kernel.batch_words

        def __call__(self, inputs: Any, lengths: np.ndarray, wanted: Any) -> Output:
            started, output = time.perf_counter(), kernel(inputs, lengths, wanted)
            products = lengths.sum() * layers + (lengths - 1).sum() * 8 * hidden**2
            calls.append((2 * products, time.perf_counter() - started))
            return output

    predictor.forward = Clocked()
    for (sample,) in fresh_samples(texts, 1):
        calls.clear()
        whole = timed(classifier.predict, sample)
        operations, seconds = np.sum(calls, 0)
        rounds["kernel"].append(operations / seconds)
        rounds["share_of_predict"].append(seconds / whole)
        rounds["matrix"].append(2 * len(square) ** 3 / timed(np.matmul, square, square))
    return _medians(rounds)
