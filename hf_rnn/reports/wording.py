"""An audit's figures in plain words, the same in the terminal and on the page."""

import shlex
from typing import NamedTuple

from ..errors import listing
from ..results.audit import (
    DRAW,
    LOWEST_R_LOO,
    LOWEST_R_SHAPLEY,
    MOST_IDLE,
    AuditReport,
    Confusion,
    Estimate,
    MethodAudit,
    Verdict,
)
from ..results.evaluation import ClassScores, Evaluation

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
    "Comprehensiveness": "how far the label's probability falls when the top words are deleted",
    "Sufficiency": "how far it falls when only the top words are kept, so lower is better",
    "Shapley value": "what adding a word does, on average over random orders of adding the words",
    "Leave-one-out": "what deleting a word from the whole text does",
    "r": "the correlation of a text's scores with either of those, where 1 is full agreement",
    "Kendall's τ": "how alike the words' ranking is to that of leave-one-out, from −1 to 1",
    "Idle top word": "one whose deletion does under a tenth of what deleting another word does",
}
NATS = "A nat is a unit of information, about 1.44 bits; shuffled states show what chance gives."

_FEW_TEXTS, _CONFLICTS = 20, 3
_TESTS = {
    "uniform": "uniform attention",
    "permuted": "permuted attention",
    "mutual_information": "mutual information",
    "lexicon_mass": "the opinion lexicon",
    "coverage": "accuracy against coverage",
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
        f"On {counted(floor.gap.n, 'text')}, deleting the words that it highlights lowers the "
        f"predicted label's probability by {floor.ours:.2f}, and deleting random words by "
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
            f"On the {counted(best.gap.n, 'text')} that it shares with {best.method}, it reaches "
            f"{best.ours:.3f} against {best.theirs:.3f}."
        )
    if r := method.r_shapley:
        reasons.append(f"Its scores correlate at {r.value:.2f} with sampled Shapley values.")
    if idle := method.idle_top_word:
        reasons.append(f"Deleting its top word does next to nothing in {idle.value:.0%} of texts.")
    return reasons


def guessing_accuracy(audit: AuditReport) -> float:
    found = audit.performance
    return max(scores.support for scores in found.per_class.values()) / found.examples


def loses_to_guessing(audit: AuditReport) -> bool:
    guessing = guessing_accuracy(audit)
    return not audit.context.is_multi_label and audit.performance.accuracy <= guessing < 1


def how_often_right(audit: AuditReport) -> str:
    found, unseen = audit.performance, audit.accuracy
    texts = f"these {found.examples:,} texts"
    if audit.sampled_from:
        texts = f"a random sample of {found.examples:,} of the {audit.sampled_from:,} texts"
    if audit.context.is_multi_label:
        sentences = [
            f"The model gives exactly the right labels to {found.accuracy:.1%} of {texts}.",
            f"Label by label, its F1 is {found.micro_f1:.2f}, where 1 is perfect.",
        ]
    else:
        sentences = [
            f"The model is right on {found.accuracy:.1%} of {texts}.",
            "Always guessing the commonest label would be right on "
            f"{guessing_accuracy(audit):.1%}.",
        ]
    sentences += cautions(found)
    if unseen:
        sentences.append(
            f"On new texts like these, expect {unseen.low:.0%} to {unseen.high:.0%} (a 95% interval"
            f"{f', from the other {unseen.n:,} texts' if found.seen_in_training else ''})."
        )
    return " ".join(sentences)


def cautions(found: Evaluation) -> list[str]:
    """What a reader must know of an evaluation's figures."""
    sentences = []
    if unknown := found.unknown_labels:
        counts = listing(f"{label} ({counted(count, 'text')})" for label, count in unknown.items())
        sentences.append(f"Labels that the model lacks count as wrong: {counts}.")
    if seen := found.seen_in_training:
        sentences.append(f"It was trained on {seen:,} of the texts, so they flatter it.")
    return sentences


def class_figures(scores: ClassScores) -> list[str]:
    """Precision, recall and F1, which say nothing of a label that has no texts."""
    figures = (scores.precision, scores.recall, scores.f1)
    return [f"{value:.3f}" if scores.support else "–" for value in figures]


def commonest_confusion(audit: AuditReport) -> Confusion | None:
    """None unless one is repeated, and commoner than every other."""
    first, second, *_ = *(each.count for each in audit.confusions), 1, 1
    return audit.confusions[0] if first > second else None


def where_it_fails(audit: AuditReport) -> str:
    if audit.performance.accuracy == 1:
        return "It made no mistakes on them."
    sentences = []
    if pair := commonest_confusion(audit):
        sentences.append(
            f"It most often takes “{pair.true}” for “{pair.predicted}” ({pair.count:,} times)."
        )
    elif audit.confusions:
        sentences.append("No one confusion of labels is the commonest.")
    present = {label: own for label, own in audit.performance.per_class.items() if own.support}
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
    steps, accuracy = [], audit.performance.accuracy
    if word := audit.shortcut:
        advice = (
            f"“{word.text}” may be a shortcut: without it, the model loses {word.loss:.0%} of its "
            f"confidence in “{word.label}”, {word.lead:.1f} times what it loses without that "
            "label's next word. If it should not decide, train without it."
        )
        flag = f"--ignore-words{'=' if word.text[0] == '-' else ' '}{shlex.quote(word.text)}"
        several = " --multi-label" * audit.context.is_multi_label
        steps.append(Step(advice, f"hf-rnn train DATA{several} {flag} --out DIR", "shortcut"))
    if repeated := audit.conflicts:
        rows = "; ".join(" and ".join(map(str, each.rows[:3])) for each in repeated[:_CONFLICTS])
        advice = (
            f"Mend the data: it repeats {counted(len(repeated), 'text')} with different labels "
            f"(rows {rows}{'; …' * (len(repeated) > _CONFLICTS)})."
        )
        steps.append(Step(advice, anchor="conflicts"))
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
