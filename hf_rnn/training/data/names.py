"""What a label's name says about it."""

import re
from collections.abc import Collection

_NEW_WORD = re.compile(
    r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z])"
)
_EMPTY_WORDS = re.compile(r"(label|class|category|topic|intent|cluster|group|type|tag|id|\w)?\d*")
_THE_REST = re.compile(
    r"(all )?others?( (topic|intent|label|categor(y|ie))s?)?|none( of (the above|these))?|neither"
    r"|no (label|match|topic|intent)|(the )?rest|(every|any|some)thing else|misc(ellaneous)?"
    r"|unknown|unrelated|uncategori[sz]ed|off ?topic|out of (scope|domain)|oos|fallback"
    r"|sonstiges?|andere|autres?|otr[oa]s?|altr[oi]|outros?|diğer|другое|прочее|其他|その他"
)
_NEGATED = re.compile(r"(?:not|non|no|nicht|kein|pas) ?(?:an? |about )?(.+)")


def in_words(label: str, description: str = "") -> str:
    """A text that stands for a label. One such as `0` or `LABEL_3` says nothing."""
    words = re.sub(r"[_\s.,/|&:;#()-]+", " ", _NEW_WORD.sub(" ", label)).split()
    is_code = all(word.isascii() and _EMPTY_WORDS.fullmatch(word.lower()) for word in words)
    return " ".join([*([] if is_code else words), description]).strip()


def catch_alls(labels: Collection[str]) -> list[str]:
    """The labels that mean "none of the others": such as "other", or "not spam" beside "spam".

    Beside further labels, "not spam" is a label like any other.
    """
    names = {label: in_words(label).casefold() for label in labels}

    def negates_the_other(name: str) -> bool:
        match = _NEGATED.fullmatch(name)
        return len(names) == 2 and match is not None and match[1] in names.values()

    found = [
        label
        for label, name in names.items()
        if _THE_REST.fullmatch(name) or negates_the_other(name)
    ]
    return found if len(found) < len(names) else []
