"""What every view of an explanation shares: its pieces, its colours, and safe text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

Result = dict[str, Any]

# Blue for and orange against, which stay apart under the common kinds of colour blindness.
FOR, AGAINST, WEIGHT = (37, 112, 214), (224, 110, 20), (112, 78, 190)
UNSIGNED_METHODS = ("attention", "gradient", "random")
LISTED_WORDS, _SHOWN_CHARACTERS = 5, 1000

# Control characters other than tab and line feed, lone surrogates, and overrides of text direction.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffe\uffff]"
)
_BREAKS = re.compile(r"(?:<br\s{0,3}/?> ?)+", re.IGNORECASE)


def printable(text: object) -> str:
    """The text, with a visible mark in place of anything that could steer a terminal or a page."""
    return _UNSAFE.sub("\ufffd", str(text).replace("\r\n", "\n"))


def abridged(text: str) -> str:
    """The start of something that may be megabytes long, and how much of it is left out."""
    hidden = len(text) - _SHOWN_CHARACTERS
    return text if hidden <= 0 else f"{text[:_SHOWN_CHARACTERS]}… [{hidden:,} more characters] "


def without_breaks(text: str) -> str:
    """The `<br />` tags that clutter web text, as one line break."""
    return _BREAKS.sub("\n", text)


def signed(score: float) -> str:
    """Two decimals, with no sign on what rounds to zero."""
    return "0" if round(score, 2) == 0 else f"{score:+.2f}".replace("-", "−")


def is_signed(explanation: Result) -> bool:
    return explanation["method"] not in UNSIGNED_METHODS


def sides(explanation: Result) -> tuple[str, str]:
    """What a score above zero says, and what one below it says."""
    target, rival = explanation["target"], explanation["against"]
    return f"for {target}", f"against {target}" if rival is None else f"for {rival}"


def by_label(explanation: Result) -> list[Result]:
    """What there is to show: for a multi-label model, an explanation for each label that applies.

    Each then has that label as its `label` and `target`. The target comes first, applying or not.
    """
    if explanation["per_label"] is None:
        return [explanation]
    own = {"scores": [word["score"] for word in explanation["words"]]}
    return [
        explanation
        | {"label": label, "target": label, "score": explanation["scores"][label]}
        | {
            "words": [
                word | {"score": score}
                for word, score in zip(explanation["words"], found["scores"], strict=True)
            ]
        }
        for label, found in ({explanation["target"]: own} | explanation["per_label"]).items()
    ]


def standing(explanation: Result) -> str:
    """The label's probability, or the plain value of an output that is none."""
    scores = explanation["scores"].values()
    if len(scores) == 1 or not all(0 <= score <= 1 for score in scores):
        return f"{explanation['score']:.4g}"
    applies = explanation["per_label"] is None or explanation["label"] in explanation["labels"]
    return f"{explanation['score']:.1%}" + ("" if applies else ", so it does not apply")


def has_runner_up(explanation: Result) -> bool:
    competes = explanation["per_label"] is None and len(explanation["scores"]) > 2
    return competes and explanation["against"] is None


def needs_runner_up(explanation: Result) -> bool:
    """With more than two labels, scores against all the others do not show the close decision."""
    return has_runner_up(explanation) and is_signed(explanation)


def runner_up(explanation: Result) -> tuple[str, float]:
    """The most probable label besides the target, and its probability."""
    others = (pair for pair in explanation["scores"].items() if pair[0] != explanation["target"])
    return max(others, key=lambda pair: pair[1])


def strongest_words(explanation: Result, sign: int) -> list[Result]:
    """The few words that score highest, or with a `sign` of −1 lowest, and not about zero."""
    words = [word for word in explanation["words"] if sign * word["score"] >= 0.005]
    return sorted(words, key=lambda word: -sign * word["score"])[:LISTED_WORDS]


def oriented(explanation: Result, blue: str | None) -> Result:
    """Of two labels, the explanation of `blue`, so that a page's colours keep their meaning."""
    if blue in (None, explanation["target"]):
        return explanation
    words = [word | {"score": -word["score"]} for word in explanation["words"]]
    return explanation | {"target": blue, "against": explanation["target"], "words": words}


def blue_label(explanations: Sequence[Result]) -> str | None:
    """The second of two labels that compete, if the explanations are not all of one label."""
    if len({explanation["target"] for explanation in explanations}) < 2:
        return None
    first = explanations[0]
    is_pair = len(first["scores"]) == 2 and first["per_label"] is None and is_signed(first)
    return list(first["scores"])[1] if is_pair else None


def colour_of(explanation: Result, score: float) -> tuple[int, int, int]:
    return WEIGHT if not is_signed(explanation) else FOR if score >= 0 else AGAINST


def pieces(explanation: Result) -> Iterator[tuple[str, Result | None, float]]:
    """The text in order: each word with its strength from 0 to 1, and what was not read."""
    text, position = explanation["text"], 0
    largest = max((abs(word["score"]) for word in explanation["words"]), default=0) or 1
    for word in explanation["words"]:
        yield abridged(without_breaks(text[position : word["start"]])), None, 0.0
        yield word["text"], word, abs(word["score"]) / largest
        position = word["end"]
    yield abridged(without_breaks(text[position:])), None, 0.0


def step_grid(explanation: Result, max_words: int) -> tuple[list[str], list[list[float | None]]]:
    """IRAM's steps as in Figure 5.3: column names, and a row of weights per step.

    The last columns are the earlier summaries, with None where one does not exist yet. Of a
    long text only the `max_words` words with the most attention are kept, in their order.
    """
    steps, words = explanation["steps"], explanation["words"]
    peaks = [max(weights) for weights in zip(*(step["words"] for step in steps), strict=True)]
    kept = sorted(sorted(range(len(words)), key=lambda index: -peaks[index])[:max_words])
    names = [words[index]["text"] for index in kept] + [
        f"step {number}" for number in range(1, len(steps))
    ]
    rows = [[step["words"][index] for index in kept] + step["summaries"] for step in steps]
    return names, [row + [None] * (len(names) - len(row)) for row in rows]
