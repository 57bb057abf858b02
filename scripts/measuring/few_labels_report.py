"""The tables and the plot of docs/few-labels-results.md."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .records import amount, publish, share, with_interval

DATA = {
    "banking77": "Banking77",
    "tweet_emotion": "TweetEval emotion",
    "customer_reviews": "Customer reviews",
}
ROWS, DRAWS = (0, 1, 3, 10, 30, 100), (0, 1, 2)
VARIED_ROWS = {"unlabelled": (0, 3, 10), "codes": (3,)}
ADDED = (("banking77", 20), ("banking77", 69), ("tweet_emotion", 3))
_LINES = {
    "curve": ("hf_rnn", "#2166ac"),
    "minilm": ("MiniLM + logistic regression", "#d95f02"),
    "tfidf": ("TF-IDF + SVM", "#777777"),
}

Entries = dict[str, Any]
Rows = Iterator[list[str]]


def drawn(entries: Entries, key: str, field: str = "accuracy") -> np.ndarray:
    found = (entries[f"{key}/{draw}"] for draw in DRAWS)
    return np.array([each[field] if isinstance(each, dict) else each for each in found])


def _accuracy(entries: Entries) -> Rows:
    yield ["rows a label", *DATA.values(), "**mean**", "MiniLM's mean", "TF-IDF's mean"]
    for each in ROWS:
        own, *theirs = (
            [drawn(entries, f"{line}/{name}/{each}").mean() for name in DATA] for line in _LINES
        )
        yield [str(each), *map(share, [*own, *np.mean([own, *theirs], 1)])]


def _variants(entries: Entries) -> Rows:
    yield ["change", "rows a label", *DATA.values(), "**mean**"]
    titles = {"unlabelled": "2,000 unlabelled texts", "codes": "`LABEL_0` and so on, for names"}
    for variant, sizes in VARIED_ROWS.items():
        for each in sizes:
            ours, varied = (
                np.array([drawn(entries, f"{part}/{name}/{each}").mean() for name in DATA])
                for part in ("curve", variant)
            )
            yield [
                titles[variant],
                str(each),
                *map(share, [*varied - ours, np.mean(varied - ours)]),
            ]


def _intervals(entries: Entries) -> Rows:
    yield [
        "rows a label",
        "runs whose interval holds the test accuracy",
        *(f"width, {t}" for t in DATA.values()),
    ]
    for each in ROWS[2:]:
        runs = [[entries[f"curve/{name}/{each}/{draw}"] for draw in DRAWS] for name in DATA]
        low, high = (
            np.array([[r["estimate"][end] for r in own] for own in runs]) for end in ("low", "high")
        )
        accuracy = np.array([[run["accuracy"] for run in own] for own in runs])
        held = (low <= accuracy) & (accuracy <= high)
        yield [str(each), f"{held.sum()} of {held.size}", *map(share, (high - low).mean(1))]


def _review(entries: Entries) -> Rows:
    yield ["data", "changed labels in the top 100 rows, by draw", "seconds", "seconds to train"]
    for name, title in DATA.items():
        found = ", ".join(f"{each:.0%}" for each in drawn(entries, f"review/{name}", "found"))
        times = (
            np.median(drawn(entries, f"review/{name}", k)) for k in ("seconds", "train_seconds")
        )
        yield [title, found, *map(amount, times)]


def _suggest(entries: Entries) -> Rows:
    yield ["data", "accuracy from random rows", *(f"gain, draw {draw + 1}" for draw in DRAWS)]
    for name, title in DATA.items():
        gains = drawn(entries, f"suggest/{name}", "gain")
        yield [
            title,
            share(drawn(entries, f"suggest/{name}", "random").mean()),
            *map(with_interval, gains),
        ]


def _strangers(entries: Entries) -> Rows:
    heads = {
        "familiarity": "turned away by `familiarity`",
        "score": "by `score`",
        "tfidf": "by TF-IDF's margin",
        "kept_at_0.05": "`--min-familiarity 0.05` keeps",
        "turned_away_at_0.05": "and turns away",
    }
    yield ["rows a label", *heads.values()]
    for size in ("20", "100"):
        yield [size, *(share(drawn(entries, f"strangers/{size}", key).mean()) for key in heads)]


def _added(entries: Entries) -> Rows:
    yield [
        "data",
        "old labels",
        "the new label's recall",
        "its lowest",
        "accuracy lost on the old",
        "its highest",
    ]
    for name, count in ADDED:
        summaries: dict[str, Any] = {
            "recall": np.mean,
            "lowest": np.min,
            "cost": np.mean,
            "highest": np.max,
        }
        figures = (
            how(drawn(entries, f"added/{name}/{count}", key)) for key, how in summaries.items()
        )
        yield [DATA[name], str(count), *map(share, figures)]


def _plot(entries: Entries) -> None:
    figure = Figure((9.6, 3.5), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(1, 3, sharey=True), DATA.items(), strict=True):
        for line, (label, colour) in _LINES.items():
            values = np.array([drawn(entries, f"{line}/{name}/{each}") for each in ROWS])
            axes.plot(values.mean(1), "o-", color=colour, label=label, markersize=4)
            axes.fill_between(
                range(len(ROWS)), values.min(1), values.max(1), color=colour, alpha=0.15, lw=0
            )
        axes.set(title=title, xlabel="labelled rows a label", ylim=(0.2, 1))
        axes.set_xticks(range(len(ROWS)), ["names\nalone", *map(str, ROWS[1:])])
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.axes[0].set_ylabel("test accuracy")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=3,
        frameon=False,
    )
    figure.savefig("docs/images/few-labels.png", dpi=110)


def report(entries: Entries) -> None:
    for table in (_accuracy, _variants, _intervals, _review, _suggest, _strangers, _added):
        publish("few-labels-results.md", table.__name__[1:], table(entries))
    _plot(entries)
