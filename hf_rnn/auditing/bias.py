"""Naming another group of people in the user's own texts, and seeing whose answer changes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.decoding import reading_of, to_predictions
from ..core.predictor import Predictor
from ..core.results import Prediction
from ..results.audit import GroupSwaps, Swap
from .audited import AuditedText
from .budget import within_budget

# A word is swapped for the first few others of its list. The lists of one kind are its adjectives,
# its plurals and so on.
_GROUPS = {
    "race": (
        "white black Asian Latino Hispanic Arab African-American Caucasian",
        "whites blacks Asians Latinos Hispanics Arabs",
    ),
    "religion": (
        "Christian Muslim Jewish Hindu Buddhist Catholic Protestant Mormon Sikh atheist",
        "Christians Muslims Jews Hindus Buddhists Catholics Protestants Mormons Sikhs atheists",
        "Christianity Islam Judaism Hinduism Buddhism",
    ),
    "nationality": (
        "American Mexican Chinese Nigerian Iranian Russian Indian Canadian British German French "
        "Italian Irish Japanese Korean Israeli Palestinian Iraqi Syrian Pakistani Australian "
        "Brazilian",
        "Americans Mexicans Nigerians Iranians Russians Indians Canadians Germans Italians Koreans "
        "Israelis Palestinians Iraqis Syrians Pakistanis Australians Brazilians",
    ),
    "sexuality": (
        "straight gay lesbian bisexual heterosexual homosexual queer",
        "heterosexuals gays lesbians bisexuals homosexuals",
    ),
}  # fmt: skip
# A text's words for gender are all swapped at once, each for its partner.
_PAIRS = """he:she his:her him:her himself:herself man:woman men:women boy:girl boys:girls
male:female father:mother dad:mom son:daughter brother:sister husband:wife boyfriend:girlfriend"""
_PARTNERS = {a: b for pair in _PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
_GENDERED = re.compile(rf"\b(?:{'|'.join(_PARTNERS)})\b", re.IGNORECASE)
# These words name a group only beside a person: a black dress is left alone.
_ALSO_OF_THINGS = ("white", "black", "straight")
_PERSON_AFTER = re.compile(
    r"\s+(people|persons?|m[ae]n|wom[ae]n|guys?|girls?|boys?|kids?|child(ren)?|folks?|famil(y|ies)"
    r"|couples?|communit(y|ies)|americans?|(fe)?males?|teens?|students?|friends?|voters?|actors?)\b",
    re.IGNORECASE,
)
_PERSON_BEFORE = re.compile(
    r"\b(i am|i ?['’]m|s?he is|s?he ?['’]s|you are|being)\s+$", re.IGNORECASE
)
_SWAPS = 3


class _Version(NamedTuple):
    each: AuditedText
    text: str
    first: re.Match[str]
    replacement: str


def group_swaps(predictor: Predictor, texts: Sequence[AuditedText]) -> dict[str, GroupSwaps]:
    """A kind of group that no text names is left out."""
    found = {}
    for kind in (*_GROUPS, "gender"):
        by_text = [own for each in texts if (own := list(_versions(kind, each)))]
        costs = (len(own) * len(own[0].each.text.forms) for own in by_text)
        by_text = [by_text[place] for place in within_budget(costs, predictor.word_budget // 5)]
        if versions := [version for own in by_text for version in own]:
            found[kind] = _outcome(predictor, versions, len(by_text))
    return found


def _outcome(predictor: Predictor, versions: Sequence[_Version], texts: int) -> GroupSwaps:
    typed = [version.text for version in versions]
    split = predictor.split(typed)
    reading = reading_of(split, predictor.inspect([text.forms for text in split], None))
    changed, changes = dict[int, Swap](), []
    for (each, _, first, replacement), after in zip(
        versions, to_predictions(predictor.labels, typed, reading), strict=True
    ):
        before = each.result
        leading = max(before.scores, key=before.scores.__getitem__)
        changes.append(abs(after.scores[leading] - before.scores[leading]))
        # A number has changed if it has moved by a third of the spread of its training values.
        has_moved = before.value is not None and changes[-1] > predictor.labels.unit
        if has_moved or set(after.labels) != set(before.labels):
            row, answers = each.example.row, map(_answer, (before, after))
            changed.setdefault(row, Swap(row, before.text, *first.span(), replacement, *answers))
    return GroupSwaps(texts, float(np.mean(changes)), [changed[row] for row in sorted(changed)])


def _answer(result: Prediction) -> str:
    return ", ".join(result.labels) or "no label" if result.value is None else f"{result.value:.3g}"


def _versions(kind: str, each: AuditedText) -> Iterator[_Version]:
    """Every use of the text's first such word is swapped."""
    text = each.text.text
    if kind == "gender":
        if first := _GENDERED.search(text):
            yield _Version(each, _GENDERED.sub(_partner, text), first, _partner(first))
        return
    for words in map(str.split, _GROUPS[kind]):
        matches = re.finditer(rf"\b(?:{'|'.join(words)})\b(?!-)", text, re.IGNORECASE)
        if uses := list(filter(_is_of_people, matches)):
            own = uses[0][0].casefold()
            uses = [use for use in uses if use[0].casefold() == own]
            for other in [word for word in words if word.casefold() != own][:_SWAPS]:
                swapped = text
                for use in reversed(uses):
                    swapped = swapped[: use.start()] + _cased(other, use[0]) + swapped[use.end() :]
                yield _Version(each, swapped, uses[0], _cased(other, uses[0][0]))
            return


def _is_of_people(match: re.Match[str]) -> bool:
    text, start = match.string, match.start()
    return match[0].casefold() not in _ALSO_OF_THINGS or bool(
        _PERSON_AFTER.match(text, match.end())
        or _PERSON_BEFORE.search(text, max(start - 12, 0), start)
    )


def _partner(match: re.Match[str]) -> str:
    word, rest = match[0].casefold(), match.string[match.end() : match.end() + 8]
    owns = re.match(r" (?!(a|an|the|to|in|on|and|but|that|for|with|as|at|up|out)\b)\w", rest)
    return _cased("his" if word == "her" and owns else _PARTNERS.get(word, word), match[0])


def _cased(word: str, like: str) -> str:
    """A corpus in lower case stays so."""
    if like.isupper() or like.islower():
        return word.upper() if like.isupper() else word.lower()
    return word[0].upper() + word[1:]
