"""An audit's figures in plain words, the same in the terminal and on the page."""

import re
import shlex
from typing import NamedTuple

from ..results.audit import (
    DRAW,
    LOWEST_R_LOO,
    LOWEST_R_SHAPLEY,
    MOST_IDLE,
    AuditReport,
    Confusion,
    Estimate,
    GroupSwaps,
    MethodAudit,
    Verdict,
)
from ..results.evaluation import ClassScores

VERDICTS = {
    "faithful": "faithful",
    "weak": "weak",
    "no_better_than_random": "no better than random",
}
RULES = (
    "A method is no better than random if its lead over random scores could be chance. It is weak "
    f"if it is behind the reference by more than chance and more than {DRAW}; or if its top word "
    f"is idle in clearly more than {MOST_IDLE:.0%} of texts; or if its scores have signs, and "
    f"their r is clearly under both {LOWEST_R_SHAPLEY} with Shapley values and {LOWEST_R_LOO} "
    "with leave-one-out. Otherwise it is faithful."
)
TERMS = {
    "Comprehensiveness": "how far the prediction weakens when the top words are deleted",
    "Sufficiency": "how far it weakens when only the top words are kept, so lower is better",
    "Shapley value": "what adding a word does, on average over random orders of adding the words",
    "Leave-one-out": "what deleting a word from the whole text does",
    "r": "the correlation of a text's scores with either of those, where 1 is full agreement",
    "Kendall's τ": "how alike the words' ranking is to that of leave-one-out, from −1 to 1",
    "Idle top word": "one whose deletion does under a tenth of what deleting another word does",
}
NATS = "A nat is a unit of information, about 1.44 bits; shuffled states show what chance gives."

# What the methods that a verdict may name do.
_METHODS = {
    "shapley": "what it adds, on average over the ways of deleting the other words",
    "contribution": "the term that the model adds for it",
    "leave_one_out": "what deleting it does",
    "integrated_gradients": "how the output changes as the word fades in",
    "attention": "the weight that the model gives it",
}
_FEW_TEXTS, _CONFLICTS = 20, 3
_BIASED_TEXTS, _BIASED_SHARE = 3, 0.05  # From so many changed answers, a step is advised.
_TESTS = {
    "uniform": "uniform attention",
    "permuted": "permuted attention",
    "mutual_information": "mutual information",
    "lexicon_mass": "the opinion lexicon",
    "coverage": "accuracy against coverage",
    "bias": "the test of bias",
}


class Conclusion(NamedTuple):
    verdict: Verdict
    headline: str
    detail: str


class Step(NamedTuple):
    """Something to do, with its command or the page's anchor for its rows, if it has them."""

    advice: str
    command: str = ""
    anchor: str = ""


def conclusion(audit: AuditReport) -> Conclusion:
    name = audit.context.judged_method
    method = audit.methods[name]
    floor = method.against_random
    sentences = [
        *([f"The method {name} scores a word by {_METHODS[name]}."] if name in _METHODS else []),
        f"On {counted(floor.gap.n, 'text')}, deleting the words that it highlights lowers "
        f"{audit.context.support} by {floor.ours:.2f}, and deleting random words by "
        f"{floor.theirs:.2f}.",
        *_reasons(name, method),
    ]
    if floor.gap.n < _FEW_TEXTS:
        sentences.append("So few texts prove little either way: audit more.")
    faithful = [other for other, result in ranked_methods(audit) if result.verdict == "faithful"]
    if method.verdict != "faithful" and faithful:
        sentences.append(f"Use {faithful[0]} instead.")
    headline = f"The {name} explanations are {VERDICTS[method.verdict]}."
    return Conclusion(method.verdict, headline, " ".join(sentences))


def _reasons(name: str, method: MethodAudit) -> list[str]:
    if method.verdict == "no_better_than_random":
        return ["The difference could be chance, so do not rely on the highlights."]
    reasons, best = [], method.against_reference
    if best and best.method != name:
        reasons.append(
            f"On the same {counted(best.gap.n, 'text')}, that fall is {best.ours:.3f}, and "
            f"{best.theirs:.3f} when a word is scored by {_METHODS[best.method]} ({best.method})."
        )
    if r := method.r_shapley:
        reasons.append(
            f"Its scores correlate at {r.value:.2f} with a slow, direct measure of what each word "
            "adds (sampled Shapley values)."
        )
    if idle := method.idle_top_word:
        reasons.append(f"Deleting its top word does next to nothing in {idle.value:.0%} of texts.")
    return reasons


def how_often_right(audit: AuditReport) -> str:
    found, unseen = audit.context.description, audit.accuracy
    sentences = [*found.sentences, *found.cautions]
    if unseen:
        rest = f", from the other {unseen.n:,} texts" * bool(audit.performance.seen_in_training)
        sentences.append(
            f"On new texts like these, expect {unseen.low:.0%} to {unseen.high:.0%} (a 95% "
            f"interval{rest})."
        )
    return " ".join(sentences)


def class_figures(scores: ClassScores) -> list[str]:
    """Precision, recall and F1, which say nothing of a label that has no texts."""
    figures = (scores.precision, scores.recall, scores.f1)
    return [f"{value:.3f}" if scores.support else "–" for value in figures]


def commonest_confusion(audit: AuditReport) -> Confusion | None:
    """None unless one is repeated, and commoner than every other."""
    first, second, *_ = *(each.count for each in audit.confusions), 1, 1
    return audit.confusions[0] if first > second else None


def where_it_fails(audit: AuditReport) -> str:
    if (found := audit.context.description.classes) is None:
        return ""
    if found.accuracy == 1:
        return "It made no mistakes on them."
    sentences = []
    if pair := commonest_confusion(audit):
        sentences.append(
            f"It most often takes “{pair.true}” for “{pair.predicted}” ({pair.count:,} times)."
        )
    elif audit.confusions:
        sentences.append("No one confusion of labels is the commonest.")
    present = {label: own for label, own in found.per_class.items() if own.support}
    lowest = min((own.recall for own in present.values()), default=1)
    label, *ties = [label for label, own in present.items() if own.recall == lowest] or [""]
    if lowest < 1 and ties:
        sentences.append(
            f"It finds {lowest:.0%} of the texts of its {len(ties) + 1} weakest labels."
        )
    elif lowest < 1:
        texts = counted(present[label].support, "text")
        sentences.append(f"It is weakest on “{label}”, and finds {lowest:.0%} of its {texts}.")
    return " ".join(sentences)


def next_steps(audit: AuditReport) -> list[Step]:
    steps, accuracy = [], audit.accuracy.value if audit.accuracy else 0
    for number, found in enumerate(audit.shortcuts, start=1):
        advice = (
            f"“{found.text}” may be a shortcut: it accounts for {found.loss:.0%} of the model's "
            f"confidence in “{found.label}”, {found.lead:.1f} times as much as that label's next "
            "word."
        )
        anchor, command = "shortcut" + f"-{number}" * (number > 1), ""
        if number == len(audit.shortcuts):
            which = "it" if number == 1 else "they"
            advice += (
                f" If {which} should not decide, train without {'it' if number == 1 else 'them'}."
            )
            command = _without_shortcuts(audit)
        steps.append(Step(advice, command, anchor))
    for kind, swaps in audit.bias.items():
        if len(swaps.changed) >= max(_BIASED_TEXTS, _BIASED_SHARE * swaps.texts):
            advice = "If it should not, add training texts that name each group under each label."
            steps.append(Step(f"{bias_sentence(kind, swaps)} {advice}", anchor="bias"))
    if repeated := audit.conflicts:
        rows = "; ".join(" and ".join(map(str, each.rows[:3])) for each in repeated[:_CONFLICTS])
        advice = (
            f"Mend the data: it repeats {counted(len(repeated), 'text')} with different labels "
            f"(rows {rows}{'; …' * (len(repeated) > _CONFLICTS)})."
        )
        steps.append(Step(advice, anchor="conflicts"))
    if strange := audit.strangers:
        command = f"hf-rnn predict MODEL --input FILE --min-familiarity {strange.min_familiarity:g}"
        is_useful = strange.turned_away.low + strange.kept.low > 1
        advice = (
            f"Of the {counted(strange.turned_away.n, 'text')} with labels that the model lacks, a "
            f"minimum familiarity of {strange.min_familiarity:g} turns away "
            f"{strange.turned_away.value:.0%} (at least {strange.turned_away.low:.0%} of new "
            f"ones), and it keeps {strange.kept.value:.0%} of the others."
        )
        better = " That may be no better than chance, so add those labels with --from instead."
        steps.append(Step(advice, command) if is_useful else Step(advice + better))
    higher = {
        float(key): point
        for key, point in audit.thresholds.items()
        if point and float(key) > accuracy
    }
    for wanted in [key for key in higher if key >= accuracy + 0.02][:1] or list(higher)[-1:]:
        advice = (
            f"For at least {wanted:.0%} accuracy, keep the {higher[wanted].coverage:.0%} of texts "
            "that it is surest of, and pass the rest to a person."
        )
        command = f"hf-rnn predict MODEL --input FILE --min-score {higher[wanted].min_score:g}"
        steps.append(Step(advice, command))
    if audit.confusions:
        pair = commonest_confusion(audit)
        which = f" between “{pair.true}” and “{pair.predicted}”" if pair else ""
        advice = f"Read its mistakes{which}, and add training texts like them."
        steps.append(Step(advice, anchor="pair-0" if pair else "confusions"))
    return steps or [Step("Try it on more texts, and on harder ones.")]


def _without_shortcuts(audit: AuditReport) -> str:
    """The list is a row of CSV. Its quotes also keep an entry from passing for a file's name."""
    entries = ",".join(
        '"' + text.replace('"', '""') + '"' if re.search(r'[,".~/]', text) else text
        for text in dict.fromkeys(found.text for found in audit.shortcuts)
    )
    flag = f"--ignore-words{'=' if entries[0] == '-' else ' '}{shlex.quote(entries)}"
    return " ".join(filter(None, ("hf-rnn train DATA", audit.context.flag, flag, "--out DIR")))


def shortcut_headline(audit: AuditReport) -> str:
    listed = " and ".join(f"“{found.text}”" for found in audit.shortcuts)
    return f"The model may be deciding by {listed}."


def bias_sentence(kind: str, found: GroupSwaps) -> str:
    return (
        f"Naming another {kind} changes the answer for {len(found.changed):,} of "
        f"{counted(found.texts, 'text')}, and moves the score by {found.mean_change:.3f} on "
        "average."
    )


def left_out(audit: AuditReport) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in audit.left_out.items():
        by_reason.setdefault(reason, []).append(_TESTS.get(name, name))
    return [f"{', '.join(names)}: {reason}." for reason, names in by_reason.items()]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def ranked_methods(audit: AuditReport) -> list[tuple[str, MethodAudit]]:
    return sorted(audit.methods.items(), key=lambda item: -item[1].comprehensiveness.value)


def reference_method(audit: AuditReport) -> str | None:
    pair = audit.methods["random"].against_reference
    return pair.method if pair else None


def interval(found: Estimate | None) -> str:
    return "–" if found is None else f"{found.value:.3f} [{found.low:.3f}, {found.high:.3f}]"


def seconds(value: float) -> str:
    return f"{value:.2g}" if value >= 1e-4 else f"{value:.5f}"
