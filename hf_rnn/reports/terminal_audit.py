"""An audit for a terminal."""

from collections.abc import Iterator

import numpy as np
from rich.console import Group
from rich.table import Table
from rich.text import Text

from ..core.errors import listing
from ..results.audit import AuditReport, Pairing
from . import wording
from .terminal import cell, evaluation, table

_VERDICT_STYLES = {"faithful": "green", "weak": "yellow", "no_better_than_random": "red"}
_WORST = 3


def audit(result: AuditReport) -> Group:
    found = wording.conclusion(result)
    opening = cell(f"{wording.how_often_right(result)} {wording.where_it_fails(result)}")
    if result.context.description.loses_to_guessing:
        opening = Text.assemble(("The model is no better than guessing. ", "bold red"), opening)
    headline = cell(found.headline)
    is_plain = result.shortcuts and found.verdict == "faithful"
    headline.stylize("bold" if is_plain else f"bold {_VERDICT_STYLES[found.verdict]}")
    if result.shortcuts:
        (caution := cell(wording.shortcut_headline(result))).stylize("bold yellow")
        headline = Text.assemble(caution, "\n", headline)
    steps = [
        Text.assemble("- ", cell(advice), "\n    " * bool(command), cell(command))
        for advice, command, _ in wording.next_steps(result)
    ]
    notes = [*(f"{term}: {meaning}." for term, meaning in wording.TERMS.items()), wording.RULES]
    return Group(
        opening,
        headline,
        cell(found.detail),
        *steps,
        _methods(result),
        *(Text(note, "dim") for note in notes),
        "",
        *map(cell, _findings(result)),
        "",
        evaluation(result.context.description),
    )


def _methods(result: AuditReport) -> Table:
    has_rationales = any(method.rationale_auprc for method in result.methods.values())
    figures = {"r_shapley": "r with Shapley", "r_loo": "r with leave-one-out"}
    figures |= {"idle_top_word": "idle top word", "tau_loo": "τ", "sufficiency": "sufficiency"}
    figures |= {"rationale_auprc": "rationale AUPRC"} if has_rationales else {}
    heads = (f"beside {name}" for name in ("random", wording.reference_method(result) or "none"))
    methods = table("method", *heads, *figures.values(), "seconds a text", "verdict")
    methods.caption = (
        "Comprehensiveness beside the other method's, on the (n) texts that both explained."
    )
    for name, method in wording.ranked_methods(result):
        estimates = (getattr(method, key) for key in figures)
        methods.add_row(
            cell(name),
            *map(_paired, (method.against_random, method.against_reference)),
            *(f"{estimate.value:.2f}" if estimate else "–" for estimate in estimates),
            wording.seconds(method.seconds_per_text),
            Text(wording.VERDICTS[method.verdict], _VERDICT_STYLES[method.verdict]),
        )
    methods.columns[0].no_wrap = True
    return methods


def _paired(pair: Pairing | None) -> str:
    return f"{pair.ours:.3f} / {pair.theirs:.3f} ({pair.gap.n})" if pair else "–"


def _findings(result: AuditReport) -> Iterator[str]:
    for each in result.worst_explanations[:_WORST]:
        ours, theirs = (each.words[np.argmax(scores)] for scores in (each.scores, each.shapley))
        yield (
            f"Among the worst explained: row {each.row} (r = {each.r:.2f}), whose top word is "
            f"“{ours}” by {each.method} and “{theirs}” by sampled Shapley values."
        )
    for label, words in result.top_words.items():
        if words:
            yield f"Leans on for {label}: " + " ".join(word.text for word in words[:8])
    for kind, swaps in result.bias.items():
        rows = listing((swap.row for swap in swaps.changed), 8)
        yield wording.bias_sentence(kind, swaps) + f" The rows are: {rows}" * bool(rows)
    for point in dict.fromkeys(filter(None, result.thresholds.values())):
        yield (
            f"--min-score {point.min_score:g} keeps {point.coverage:.1%} of the texts, "
            f"{point.accuracy:.1%} right here and at least {point.at_least:.1%} on new ones"
        )
    for kind, harm in (("uniform", result.uniform), ("permuted", result.permuted)):
        if harm:
            yield (
                f"With {kind} attention: F1 drop {wording.interval(harm.f1_drop)}, "
                f"Brier increase {wording.interval(harm.brier_increase)}"
            )
    for name, found in result.mutual_information.items():
        yield (
            f"Mutual information of {name} words and their states: {found.value:.2f} nats "
            f"({found.shuffled:.2f} shuffled, {found.clusters} clusters)"
        )
    if result.mutual_information:
        yield wording.NATS
    if mass := result.lexicon_mass:
        yield (
            f"Attention on opinion words: {mass['positive']:.1%} positive, "
            f"{mass['negative']:.1%} negative"
        )
    yield from (f"Left out {line}" for line in wording.left_out(result))
