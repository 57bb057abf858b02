"""An audit for a terminal."""

from rich.console import Group
from rich.table import Table
from rich.text import Text

from . import wording
from .highlights import Result
from .terminal import cell, evaluation, table

_VERDICT_STYLES = {"faithful": "green", "weak": "yellow", "no_better_than_random": "red"}


def audit(result: Result) -> Group:
    found = wording.conclusion(result)
    headline = cell(found["headline"])
    headline.stylize(f"bold {_VERDICT_STYLES[found['verdict']]}")
    steps = [
        Text.assemble("- ", cell(advice), "\n    " * bool(command), cell(command))
        for advice, command in wording.next_steps(result)
    ]
    lines = [
        f"Leans on for {label}: " + " ".join(word["text"] for word in words[:8])
        for label, words in result["top_words"].items()
        if words
    ]
    lines += [
        "--min-score {min_score:g} keeps {coverage:.1%} of the texts, {accuracy:.1%} right".format(
            **point
        )
        for point in {
            str(point): point for point in result["thresholds"].values() if point
        }.values()
    ]
    lines += _state_lines(result) + [f"Left out {line}" for line in wording.left_out(result)]
    return Group(
        cell(f"{wording.how_often_right(result)} {wording.where_it_fails(result)}"),
        headline,
        cell(found["detail"]),
        *steps,
        _methods(result),
        *map(cell, lines),
        "",
        evaluation(result["performance"] | {"is_multi_label": result["is_multi_label"]}),
    )


def _methods(result: Result) -> Table:
    has_rationales = any(method["rationale_auprc"] for method in result["methods"].values())
    figures = {"r_loo": "r", "tau_loo": "tau", "sufficiency": "suff."}
    figures |= {"rationale_auprc": "AUPRC"} if has_rationales else {}
    reference = result["methods"]["random"]["against_reference"]["method"]
    pairs = {"against_random": "random", "against_reference": reference}
    heads = (f"against {name}" for name in pairs.values())
    methods = table("method", *heads, *figures.values(), "s/text", "verdict")
    methods.caption = (
        "Comprehensiveness beside the other method's, on the (n) texts that both explained."
    )
    for name, method in wording.ranked_methods(result):
        methods.add_row(
            cell(name),
            *("{ours:.3f} / {theirs:.3f} ({gap[n]})".format(**method[key]) for key in pairs),
            *(f"{method[key]['value']:.2f}" if method[key] else "–" for key in figures),
            wording.seconds(method["seconds_per_text"]),
            Text(wording.VERDICTS[method["verdict"]], _VERDICT_STYLES[method["verdict"]]),
        )
    return methods


def _state_lines(result: Result) -> list[str]:
    lines = [
        f"With {kind} attention: F1 drop {wording.interval(result[kind]['f1_drop'])}, "
        f"Brier increase {wording.interval(result[kind]['brier_increase'])}"
        for kind in ("uniform", "permuted")
        if result[kind]
    ]
    lines += [
        (
            "Mutual information, {} words: {value:.2f} nats ({shuffled:.2f} shuffled, k = "
            "{clusters})"
        ).format(name, **information)
        for name, information in result["mutual_information"].items()
    ]
    if result["lexicon_mass"]:
        lines.append(
            "Attention on opinion words: {positive:.1%} positive, {negative:.1%} negative".format(
                **result["lexicon_mass"]
            )
        )
    return lines
