"""An audit's figures in plain words, the same in the terminal and on the page."""

import shlex

from .highlights import Result

VERDICTS = {
    "faithful": "faithful",
    "weak": "weak",
    "no_better_than_random": "no better than random",
}

_FEW_TEXTS = 20

_HEADLINES = {
    "faithful": "The {method} explanations are faithful.",
    "weak": "The {method} explanations are weak.",
    "no_better_than_random": "The {method} explanations are no better than random.",
}
_CONFLICTS = 3
_TESTS = {
    "uniform": "uniform attention",
    "permuted": "permuted attention",
    "mutual_information": "mutual information",
    "lexicon_mass": "the opinion lexicon",
    "coverage": "accuracy against coverage",
}


def conclusion(audit: Result) -> Result:
    """The verdict on the model's default method, or on the first one if that was not audited."""
    methods = audit["methods"]
    name = audit["default_method"] if audit["default_method"] in methods else next(iter(methods))
    verdict, floor = methods[name]["verdict"], methods[name]["against_random"]
    detail = (
        f"On {floor['gap']['n']:,} texts, deleting the words that it highlights lowers the "
        f"predicted label's probability by {floor['ours']:.2f}, and deleting random words by "
        f"{floor['theirs']:.2f}. {_reason(name, methods[name])}"
    )
    if floor["gap"]["n"] < _FEW_TEXTS:
        detail += " So few texts prove little either way: audit more."
    faithful = [other for other, result in ranked_methods(audit) if result["verdict"] == "faithful"]
    if verdict != "faithful" and faithful:
        detail += f" Use {faithful[0]} instead."
    return {
        "verdict": verdict,
        "headline": _HEADLINES[verdict].format(method=name),
        "detail": detail,
    }


def _reason(name: str, method: Result) -> str:
    best, r_loo = method["against_reference"], method["r_loo"]
    if method["verdict"] == "no_better_than_random":
        return "The difference could be chance, so do not rely on the highlights."
    if best["method"] == name and method["verdict"] == "faithful":
        return "It is the reference that the other methods are held to."
    reason = (
        f"On the {best['gap']['n']:,} texts that it shares with {best['method']}, it reaches "
        f"{best['ours']:.3f} against {best['theirs']:.3f}."
    )
    if r_loo:
        reason += (
            f" Its scores correlate at {r_loo['value']:.2f} with what deleting each word does."
        )
    return reason if best["method"] != name else reason.partition(". ")[2]


def how_often_right(audit: Result) -> str:
    found = audit["performance"]
    texts, accuracy = f"these {found['examples']:,} texts", f"{found['accuracy']:.1%}"
    if audit["is_multi_label"]:
        return (
            f"The model gives exactly the right labels to {accuracy} of {texts}. Label by label, "
            f"its F1 is {found['micro_f1']:.2f}, where 1 is perfect."
        )
    commonest = max(scores["support"] for scores in found["per_class"].values())
    return (
        f"The model is right on {accuracy} of {texts}. Always guessing the commonest label would "
        f"be right on {commonest / found['examples']:.1%}."
    )


def where_it_fails(audit: Result) -> str:
    if not audit["mistakes"]:
        return "It made no mistakes on them."
    present = {k: v for k, v in audit["performance"]["per_class"].items() if v["support"]}
    sentences = [
        f"It most often takes “{pair['true']}” for “{pair['predicted']}” "
        f"({counted(pair['count'], 'time')})."
        for pair in audit["confusions"][:1]
    ]
    for label in sorted(present, key=lambda label: present[label]["recall"])[:1]:
        found, texts = present[label]["recall"], counted(present[label]["support"], "text")
        sentences.append(f"It is weakest on “{label}”, and finds {found:.0%} of its {texts}.")
    return " ".join(sentences)


def next_steps(audit: Result) -> list[tuple[str, str]]:
    """What to do, each with its command or with none."""
    steps, accuracy = [], audit["performance"]["accuracy"]
    if word := audit["shortcut"]:
        advice = (
            f"“{word['text']}” may be a shortcut: it counts {word['lead']:.1f} times as much for "
            f"“{word['label']}” as any other word does for any label. If it should not decide, "
            "train without it."
        )
        flag = f"--ignore-words{'=' if word['text'][0] == '-' else ' '}{shlex.quote(word['text'])}"
        several = " --multi-label" * audit["is_multi_label"]
        steps.append((advice, f"hf-rnn train DATA{several} {flag} --out DIR"))
    if repeated := audit["conflicts"]:
        rows = "; ".join(" and ".join(map(str, each["rows"][:3])) for each in repeated[:_CONFLICTS])
        advice = (
            f"Mend the data: it repeats {counted(len(repeated), 'text')} with different labels "
            f"(rows {rows}{'; …' * (len(repeated) > _CONFLICTS)})."
        )
        steps.append((advice, ""))
    higher = [
        point for key, point in audit["thresholds"].items() if point and float(key) > accuracy
    ]
    for point in [p for p in higher if p["accuracy"] >= accuracy + 0.02][:1] or higher[-1:]:
        advice = (
            f"For {point['accuracy']:.0%} accuracy, keep the {point['coverage']:.0%} of texts that "
            "it is surest of, and pass the rest to a person."
        )
        steps.append(
            (advice, f"hf-rnn predict MODEL --input FILE --min-score {point['min_score']:g}")
        )
    if audit["confusions"]:
        pair = "“{true}” and “{predicted}”".format(**audit["confusions"][0])
        steps.append((f"Read its mistakes between {pair}, and add training texts like them.", ""))
    return steps or [("Try it on more texts, and on harder ones.", "")]


def left_out(audit: Result) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in audit["left_out"].items():
        by_reason.setdefault(reason, []).append(_TESTS.get(name, name))
    return [f"{', '.join(names)}: {reason}." for reason, names in by_reason.items()]


def counted(count: int, noun: str) -> str:
    if (count, noun) == (1, "time"):
        return "once"
    return f"{count:,} {noun}{'s' * (count != 1)}"


def ranked_methods(audit: Result) -> list[tuple[str, Result]]:
    return sorted(audit["methods"].items(), key=lambda item: -item[1]["comprehensiveness"]["value"])


def interval(estimate: Result | None) -> str:
    return "–" if estimate is None else "{value:.3f} [{low:.3f}, {high:.3f}]".format(**estimate)


def seconds(value: float) -> str:
    return f"{value:.2g}" if value >= 1e-4 else f"{value:.5f}"
