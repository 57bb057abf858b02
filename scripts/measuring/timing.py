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

from hf_rnn.core.batching import batches_by_length
from hf_rnn.loading import load_classifier, torch_predictor
from hf_rnn.predictors.batches import pad
from hf_rnn.training.trainer import uses_bf16

from .cases import Case
from .contenders import Contender

ROUNDS, SLOW_ROUNDS, LATENCY_TEXTS = 5, 3, 5


def timed(run: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = run(*arguments)
    return time.perf_counter() - started, result


def typical(texts: Sequence[str], count: int) -> list[str]:
    """`count` texts at evenly spaced quantiles of length, so a small sample is like the whole."""
    ordered, count = sorted(texts, key=len), max(min(count, len(texts)), 1)
    return [ordered[int((index + 0.5) * len(texts) / count)] for index in range(count)]


def fresh_samples(case: Case) -> list[list[str]]:
    """A warm-up sample and one for each round. No text is in two, so no cache has met it before."""
    texts = [example.text for example in case.test + case.valid + case.train]
    random.Random(0).shuffle(texts)
    size = min(len(texts) // (ROUNDS + 1), 1500)
    return [texts[index * size : (index + 1) * size] for index in range(ROUNDS + 1)]


def use_threads(count: int) -> None:
    """For torch, for NumPy's BLAS, and for the runtime's own threads."""
    torch.set_num_threads(count)
    threadpool_limits(count, user_api="blas")
    os.environ["OMP_NUM_THREADS"] = str(count)


def speeds(
    contenders: Mapping[str, Contender], case: Case, threads: int
) -> dict[str, dict[str, float]]:
    """Each contender's median figures. With several threads, only `predict` is timed."""
    use_threads(threads)
    samples = fresh_samples(case)
    length = float(np.mean([text.count(" ") + 1 for text in samples[0]]))
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def rate(run: Callable[..., Any], texts: Sequence[str], words: int) -> float:
        """Texts of the usual length a second."""
        chosen = typical(texts, round(words / length))
        read = sum(text.count(" ") + 1 for text in chosen)
        return read / length / timed(run, chosen)[0]

    for turn, texts in enumerate(samples):
        for name, contender in contenders.items():
            if not contender.predict_words:
                continue
            own = figures[name] if turn else defaultdict(list)
            own["predict"].append(rate(contender.predict, texts[0::2], contender.predict_words))
            if threads > 1:
                continue
            if contender.explain and (0 < turn <= SLOW_ROUNDS or contender.explain_words > 1000):
                own["explain"].append(rate(contender.explain, texts[1::2], contender.explain_words))
            own["latency"] += [
                timed(contender.predict, [text])[0] for text in typical(texts, LATENCY_TEXTS)
            ]
    for turn in range(SLOW_ROUNDS * (threads == 1)):
        for name, contender in contenders.items():
            if contender.train:
                seconds, words = timed(contender.train, case, turn)
                figures[name]["train"].append(words / seconds)
    return {
        name: {measure: statistics.median(values) for measure, values in own.items()}
        for name, own in figures.items()
    }


def explaining(model: str | Path, case: Case) -> dict[str, float]:
    """Texts a second under `predict`, and how many times as long two methods of `explain` take."""
    classifier, rounds = load_classifier(model), defaultdict(list)
    for texts in fresh_samples(case):
        runs: dict[str, Callable[..., Any]] = {
            "predict": classifier.predict,
            "shapley": classifier.explain,
            "contribution": partial(classifier.explain, method="contribution"),
        }
        seconds = {}
        for part, (name, run) in enumerate(runs.items()):
            own = texts[part :: len(runs)][: 500 if case.is_short else 120]
            seconds[name] = timed(run, own)[0] / sum(text.count(" ") + 1 for text in own)
        length = np.mean([text.count(" ") + 1 for text in texts])
        rounds["predict"].append(1 / (seconds["predict"] * length))
        for name in ("shapley", "contribution"):
            rounds[name].append(seconds[name] / seconds["predict"])
    return {name: statistics.median(values[1:]) for name, values in rounds.items()}


def matrix_rate() -> float:
    """A core's floating-point operations a second in a large float32 product of NumPy's."""
    square = np.random.default_rng(0).random((2048, 2048), np.float32)
    return 2 * len(square) ** 3 / min(timed(np.matmul, square, square)[0] for _ in range(ROUNDS))


def backward_pass_gains(folder: Path, case: Case) -> dict[str, float]:
    """How many times as fast the hand-written LSTM makes a training step, in each precision that
    the CPU has, as torch's own does in float32, which is its faster one on a CPU."""
    student = torch_predictor(folder)
    model, steps = student.model.train(), defaultdict(list)
    model.votes = None  # A run fits them afterwards.
    # About as many words of a long text as an epoch reads.
    texts = [student.reader.forms_within_limits(e.text)[0][:96] for e in case.train[:640]]

    def step(batch: dict[str, torch.Tensor], bf16: bool = False) -> None:
        with torch.autocast("cpu", enabled=bf16):
            loss = model(**batch, labels=torch.zeros(32, dtype=torch.long)).loss
        loss.backward()

    for indices in batches_by_length(list(map(len, texts)), 32, 8192) * 3:
        batch = pad(student.inputs([texts[index] for index in indices]))
        steps["float32"].append(timed(step, batch)[0])
        if uses_bf16("auto"):
            steps["bf16"].append(timed(step, batch, True)[0])
        # Any hook on the encoder turns the hand-written pass off.
        with model.model.dropout.register_forward_hook(lambda *_: None):
            steps["torch"].append(timed(step, batch)[0])
    own = sum(steps.pop("torch"))
    return {precision: own / sum(times) for precision, times in steps.items()}
