"""The benchmark's tables and its chart."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .contenders import CONTENDERS, OTHER_STARTERS
from .records import Results, amount, publish, share

TRAINED = {
    "banking77@2000": "2,000 banking queries",
    "tweet_emotion": "3,257 tweets",
    "customer_reviews": "2,765 product reviews",
}
# Each kind of text's title, and the data whose models are timed on it.
TIMED = {
    "sst2": ("sentences", "customer_reviews"),
    "banking77@2000": ("banking queries", "banking77@2000"),
    "tweet_emotion": ("tweets", "tweet_emotion"),
    "imdb": ("whole film reviews", "customer_reviews"),
}
EXPLAINED = [
    *((texts, data) for texts, (_, data) in TIMED.items()),
    ("sst2", "sentiment"),
    ("imdb", "sentiment"),
]
FAST = ("hf_rnn", "TF-IDF, words", "fastText")
_HEADLINE = ("hf_rnn", "TF-IDF, words", "TF-IDF, words and characters", "MiniLM in int8")

Entries = dict[str, Any]
Rows = Iterator[list[str]]


def report(results: Results) -> None:
    entries = results.entries
    for table in (_models, _corpora, _speed, _kernel, _explaining, _commands):
        publish("benchmarks.md", table.__name__[1:], table(entries))
    publish("benchmarks.md", "commit", [["measured at commit"], [results.commits["speed/sst2"]]])
    publish("starters.md", "speed", _starters(entries))
    publish("../README.md", "headline", _headline(entries))
    _chart(entries).savefig("docs/images/accuracy-speed.png", dpi=130)


def _name(name: str) -> str:
    return name.replace("hf_rnn", "`hf_rnn`")


def _headline(entries: Entries) -> Rows:
    def row(title: str, values: list[float], written: Any, best: Any = max) -> list[str]:
        return [title, *(f"**{written(v)}**" if v == best(values) else written(v) for v in values)]

    yield ["", *map(_name, _HEADLINE)]
    for data, title in TRAINED.items():
        yield row(
            f"accuracy from {title}", [entries[f"accuracy/{data}/{n}"] for n in _HEADLINE], share
        )
    yield row(
        "sentences a second on one core", [entries["speed/sst2"][n]["1"] for n in _HEADLINE], amount
    )
    sizes = [entries[f"footprint/{name}"]["disk_bytes"] / 1e6 for name in _HEADLINE]
    yield row("size, MB", sizes, amount, min)


def _models(entries: Entries) -> Rows:
    yield [
        "",
        *(f"accuracy from {t}" for t in TRAINED.values()),
        "disk, MB",
        "memory, MB",
        "start-up, s",
    ]
    for name in CONTENDERS:
        own = entries[f"footprint/{name}"]
        accuracies = (share(entries.get(f"accuracy/{data}/{name}")) for data in TRAINED)
        sizes = (amount(own[key] / 1e6) for key in ("disk_bytes", "peak_bytes"))
        yield [_name(name), *accuracies, *sizes, f"{own['start_seconds']:.2f}"]


def _speed(entries: Entries) -> Rows:
    others = [
        "our speed, as a multiple of its",
        "gain from a second core",
        "one sentence alone, ms",
    ]
    yield ["texts a second", *(title for title, _ in TIMED.values()), *others]
    for name in CONTENDERS:
        own, ours = (entries["speed/sst2"][each] for each in (name, "hf_rnn"))
        rates = (amount(entries[f"speed/{texts}"][name]["1"]) for texts in TIMED)
        ratios = (f"{amount(ours['1'] / own['1'])}×", f"{own['2'] / own['1']:.2f}×")
        yield [_name(name), *rates, *ratios, amount(1000 * own["latency"])]


def _corpora(entries: Entries) -> Rows:
    both = [entries["corpus/imdb"], entries["corpus/short"]]
    kinds = ("25,000 film reviews", "200,000 short texts")
    yield ["texts a second", *(title for kind in kinds for title in (kind, "against TF-IDF"))]
    for name in both[0]:
        cells = ((amount(own[name]), f"{own[name] / own['TF-IDF, words']:.2f}×") for own in both)
        yield [_name(name), *chain.from_iterable(cells)]


def _kernel(entries: Entries) -> Rows:
    yield [f"the {entries['kernel']} kernel's largest difference from torch", ""]
    for key in ("probability", "accuracy"):
        gap = max(entries[f"torch/{data}"][key] for data in TRAINED)
        yield [f"in {key}, on the three test sets", f"{gap:.4f}"]


def _explaining(entries: Entries) -> Rows:
    yield ["texts", "model", "`shapley`", "`contribution`", "`shapley`, texts a second"]
    for texts, model in EXPLAINED:
        own = entries[f"explaining/{texts}/{model}"]
        title = "`sentiment`" if model == "sentiment" else f"default, from {TRAINED[model]}"
        costs = (f"{own[method]:.1f}×" for method in ("shapley", "contribution"))
        yield [TIMED[texts][0], title, *costs, amount(own["predict"] / own["shapley"])]


def _commands(entries: Entries) -> Rows:
    titles = {
        "command": "`hf-rnn explain sentiment TEXT`",
        "training/banking77@3-each": "`hf-rnn train`, 231 banking queries",
        "training/banking77@2000": "`hf-rnn train`, 2,000 banking queries",
        **{f"rows/{n}": f"`hf-rnn predict --input`, {n:,} rows" for n in (100_000, 1_000_000)},
        **{f"length/{n}": f"`explain` in Python, one text of {n:,} words" for n in (2000, 20_000)},
    }
    yield ["", "seconds", "peak memory, MB"]
    for key, title in titles.items():
        yield [title, amount(entries[key]["seconds"]), amount(entries[key]["peak_bytes"] / 1e6)]


def _starters(entries: Entries) -> Rows:
    figures = entries["speed/starters"]
    yield ["", "sentences a second", "against DistilBERT", "one sentence alone, ms"]
    for name in OTHER_STARTERS:
        own = figures[name]
        ratio = f"{amount(own['1'] / figures['DistilBERT']['1'])}×"
        yield [f"`{name}`", amount(own["1"]), ratio, amount(1000 * own["latency"])]


def _chart(entries: Entries) -> Figure:
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name in (*_HEADLINE, "fastText"):
        accuracy = np.mean([entries[f"accuracy/{data}/{name}"] for data in TRAINED])
        point, colour = (
            (entries["speed/sst2"][name]["1"], accuracy),
            "#2166ac" if name == "hf_rnn" else "0.4",
        )
        axes.scatter(*point, s=55, color=colour, zorder=2)
        offset = (0, -15 if name == "fastText" else 8)
        axes.annotate(name, point, offset, textcoords="offset points", ha="center", color=colour)
    axes.set(
        xscale="log", xlabel="sentences a second on one core", ylabel="mean accuracy on three sets"
    )
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.13, 0.15)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
