"""Senses for a terminal."""

import re

from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..reports.safe_text import printable
from ..reports.terminal import cell, table
from ..reports.wording import counted, interval
from .results import Sense, SenseEvaluation, TaggedText, WordSenses

_SIDE = 45  # The characters shown on each side of a use.
_MOST_SENSES = 5  # Those shown for each word of a text.


def tagged_text(result: TaggedText) -> Table:
    senses = table("word", "weight", "sense", "nearest words", left=("nearest words",))
    for word in result.words:
        for place, sense in enumerate(word.senses[:_MOST_SENSES]):
            name = Text() if place else cell(word.text)
            senses.add_row(name, *_sense(sense), style="dim" if place else None)
    return senses


def word_senses(result: WordSenses) -> Table:
    senses = table(
        result.text, "sense", "nearest words", "shared by", left=("nearest words", "shared by")
    )
    for sense in result.senses:
        senses.add_row(*_sense(sense), cell(" ".join(sense.shared_by)))
    return senses


def word_uses(result: WordSenses) -> Group:
    parts = []
    for sense in result.senses:
        heading = cell(f"{counted(sense.count or 0, 'use')} of sense {sense.id}: ")
        parts.append(Text.assemble(heading, " ", cell(" ".join(sense.neighbours)), style="bold"))
        for use in sense.examples or []:
            text, start, end = use.text, use.start, use.end
            first = max(start - _SIDE, 0)
            line = Text.assemble(
                (f"  line {use.line}: ", "dim"),
                "…" * (first > 0) + _flat(text[first:start]),
                (_flat(text[start:end]), "bold underline"),
                _flat(text[end : end + _SIDE]) + "…" * (end + _SIDE < len(text)),
            )
            parts.append(line)
    return Group(*parts)


def _flat(text: str) -> str:
    return re.sub(r"\s+", " ", printable(text))


def evaluation(result: SenseEvaluation) -> Group:
    scws = table("SCWS, Spearman's rho", "sense mixes", "static vectors")
    for pairs, name in (
        ("all", "all pairs"),
        ("different_words", "different words"),
        ("same_word", "same word"),
    ):
        scws.add_row(
            name,
            interval(getattr(result.scws, pairs)),
            interval(getattr(result.scws_static, pairs)),
        )
    note = f"{result.scws_unknown} pairs have an unknown word. They count like the rest."
    wic = table("WiC", "accuracy")
    names = {
        "accuracy": "held-out pairs",
        "shuffled": "with shuffled contexts",
        "gain": "gain from context",
        "development": "development set",
    }
    for key, name in names.items():
        wic.add_row(name, interval(getattr(result.wic, key)))
    homonyms = result.coarse_wsd and f"CoarseWSD, balanced accuracy: {interval(result.coarse_wsd)}"
    return Group(scws, Text(note), wic, Text(homonyms or "CoarseWSD is not in HF_RNN_DATA."))


def _sense(sense: Sense) -> tuple[str, str, Text]:
    return f"{sense.weight:.2f}", str(sense.id), cell(" ".join(sense.neighbours))
