"""Senses for a terminal."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from .highlights import Result
from .terminal import cell, table
from .wording import interval


def tagged_text(result: Result) -> Table:
    senses = table("word", "weight", "sense", "nearest words", left=("nearest words",))
    for word in result["words"]:
        for place, sense in enumerate(word["senses"]):
            name = Text() if place else cell(word["text"])
            senses.add_row(name, *_sense(sense), style="dim" if place else None)
    return senses


def word_senses(result: Result) -> Table:
    senses = table(
        result["text"], "sense", "nearest words", "shared by", left=("nearest words", "shared by")
    )
    for sense in result["senses"]:
        senses.add_row(*_sense(sense), cell(" ".join(sense["shared_by"])))
    return senses


def evaluation(result: Result) -> Group:
    scws = table("SCWS, Spearman's ρ", "sense mixes", "static vectors")
    for pairs, name in (
        ("all", "all pairs"),
        ("different_words", "different words"),
        ("same_word", "same word"),
    ):
        scws.add_row(name, interval(result["scws"][pairs]), interval(result["scws_static"][pairs]))
    note = (
        f"{result['scws_unknown']} pairs have an unknown word. It is read as <UNK>, and its "
        "pair still counts."
    )
    wic = table("WiC", "accuracy")
    names = {
        "accuracy": "held-out pairs",
        "shuffled": "with shuffled contexts",
        "gain": "gain from context",
        "development": "development set",
    }
    for key, name in names.items():
        wic.add_row(name, interval(result["wic"][key]))
    return Group(scws, Text(note), wic)


def _sense(sense: Result) -> tuple[str, str, Text]:
    return f"{sense['weight']:.2f}", str(sense["id"]), cell(" ".join(sense["neighbours"]))
