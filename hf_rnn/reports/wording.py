"""An audit's figures in plain words, the same in the terminal and on the page."""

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
_REASONS = {
    "faithful": "That is clearly more than random{reference}.",
    "weak": (
        "That is more than random, but clearly less than integrated gradients on the same texts."
    ),
    "no_better_than_random": (
        "On these texts the difference could be chance. Do not rely on the highlights."
    ),
}


def conclusion(audit: Result) -> Result:
    """The verdict on the model's default method, or on the first one if that was not audited."""
    methods = audit["methods"]
    name = audit["default_method"] if audit["default_method"] in methods else next(iter(methods))
    verdict, ours = methods[name]["verdict"], methods[name]["comprehensiveness"]
    reference = (
        "" if name == "integrated_gradients" else ", and not clearly less than integrated gradients"
    )
    detail = (
        f"Deleting the words that it ranks highest lowers the predicted label's probability by "
        f"{ours['value']:.2f} on average over {ours['n']:,} texts; deleting random words "
        f"lowers it by {methods['random']['comprehensiveness']['value']:.2f}. "
        f"{_REASONS[verdict].format(reference=reference)}"
    )
    if ours["n"] < _FEW_TEXTS:
        detail += " So few texts prove little either way: audit more."
    faithful = [other for other, result in methods.items() if result["verdict"] == "faithful"]
    if verdict != "faithful" and faithful:
        best = max(faithful, key=lambda other: methods[other]["comprehensiveness"]["value"])
        detail += f" Use {best} instead."
    return {
        "verdict": verdict,
        "headline": _HEADLINES[verdict].format(method=name),
        "detail": detail,
    }


def ranked_methods(audit: Result) -> list[tuple[str, Result]]:
    return sorted(audit["methods"].items(), key=lambda item: -item[1]["comprehensiveness"]["value"])


def interval(estimate: Result | None) -> str:
    return "–" if estimate is None else "{value:.3f} [{low:.3f}, {high:.3f}]".format(**estimate)


def seconds(value: float) -> str:
    return f"{value:.2g}" if value >= 1e-4 else f"{value:.5f}"
