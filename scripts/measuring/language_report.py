"""The tables of docs/language-results.md."""

from collections.abc import Iterator, Mapping
from statistics import mean
from typing import Any

from .records import amount, publish, share, with_interval

TOPICS = [f"topics_{code}" for code in ("en", "de", "es", "ru", "tr", "zh")]
SETS = [*TOPICS, "intents_ar", "intents_de", "intents_tr", "tweets_de", "tweets_es"]
LEARNT, SEEDS = TOPICS[:2], range(3)

_PEERS = {"tfidf": "TF-IDF", "encoder": "frozen encoder"}
_GROUPS = {"**topics, without English**": TOPICS[1:], "**all ten without English**": SETS[1:]}

Figures = Mapping[str, Mapping[str, Any]]


def _table(
    figures: Figures, columns: Mapping[str, str], groups: Mapping[str, list[str]]
) -> Iterator[list[str]]:
    yield ["test set", *columns.values()]
    for title, names in ({f"`{name}`": [name] for name in figures} | dict(groups)).items():
        yield [title, *(share(mean(figures[name][key] for name in names)) for key in columns)]


def _labelled(figures: Figures) -> Iterator[list[str]]:
    means = {name: {**own, "ours": mean(own["ours"])} for name, own in figures.items()}
    header, *rows = _table(means, {"ours": "`hf_rnn`"} | _PEERS, _GROUPS)
    yield [*header, "lead over TF-IDF", "found", "MB"]
    for row, own in zip(rows, figures.values(), strict=False):
        yield [*row, with_interval(own["lead"]), own["language"], amount(own["megabytes"])]
    for row, names in zip(rows[len(figures) :], _GROUPS.values(), strict=True):
        yield [*row, share(mean(figures[name]["lead"]["value"] for name in names)), "", ""]


def publish_all(entries: Mapping[str, Any]) -> None:
    """Each table that has all its figures."""
    tables: dict[str, Any] = {}
    labelled, names = (
        {name: entries.get(f"{part}/{name}", {}) for name in SETS} for part in ("labelled", "names")
    )
    if all(labelled.values()):
        tables["labelled"] = _labelled(labelled)
    if all(names.values()):
        ours = {"ours": "names alone", "unlabelled": "with `--unlabelled`"}
        tables["names"] = _table(names, ours | _PEERS, _GROUPS)
    if across := entries.get("across"):
        ours = {"ours": "`hf_rnn`", "listed": "with all six in `--language`"}
        tables["across"] = _table(across, ours | _PEERS, {"**the other four**": TOPICS[2:]})
    if rates := entries.get("speed"):
        tables["speed"] = [
            ["", *(name[-2:] for name in TOPICS)],
            ["texts a second", *(amount(rates[name]) for name in TOPICS)],
            ["against English", *(f"{rates[name] / rates[TOPICS[0]]:.2f}" for name in TOPICS)],
        ]
    for name, rows in tables.items():
        publish("language-results.md", name, rows)
