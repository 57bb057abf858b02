"""Sentences that differ only in a negator, or in the tone of one word.

Ordinary text seldom negates a negative word, so from that alone "not" would be learnt as blame.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from measuring.negated import ADJECTIVES

_GRADED = re.compile(
    r"\b(?:very|rather|pretty|extremely|so|too|quite|really) ([a-z]{3,})(?=[.,!]| and| but)"
)
_STATEMENT = re.compile(r"\b(is|was|are|were) (?:very |so |really |quite |a bit )?([a-z]+)\b")
_NEGATOR = re.compile(r"\b(?:not|never|no|cannot)\b|n['’]t")
_OTHER_NEGATOR = re.compile(r"\b(?:hardly|far from|nothing|without)\b")
_TESTED = re.compile(rf"(?:{_NEGATOR.pattern}).*\b(?:{'|'.join(sorted(ADJECTIVES))})\b")
_NEGATED_COPULAS = (
    "{c} not {w}|{c} not {w}|{c} not {w}|{c}n't {w}|{c}n't {w}|{c} never {w}|{c} not very {w}"
    "|{c} not too {w}|{c} not at all {w}|{c} not that {w}|{c} hardly {w}|{c} far from {w}"
    "|{c} not really {w}|{c}n't so {w}|{c} no longer {w}"
)
_SUBJECTS = (
    "it|it|this|that|the film|the story|the acting|the book|the food|the service|the room|the phone"
    "|the battery|the screen|the sound|the camera|the app|the quality|this one|the software"
    "|the player|the menu|the setup|the design|the ending|the product|the car|the show|our trip"
)
# For each kind of word: the words, and frames as "plain/negated".
_ADJECTIVE_FRAMES = (
    "{w}/not {w}|so {w}/not so {w}|i think {s} is {w}/i don't think {s} is {w}"
    "|{s} looks {w}/{s} does not look {w}|{s} felt {w}/{s} didn't feel {w}"
    "|{s} gets {w}/{s} never gets {w}|i'd say {s} was {w}/i can't say {s} was {w}"
    "|something {w} about {s}/nothing {w} about {s}|{s} will be {w}/{s} won't be {w}"
    "|we thought {s} {w}/we never thought {s} {w}|{s} sounds {w}/{s} doesn't sound {w}"
    "|i would describe {s} as {w}/i would not describe {s} as {w}"
)
_OTHER_WORDS = {
    "like love enjoy recommend admire appreciate trust adore value prefer hate dislike regret "
    "resent mind fear doubt despise dread": "i {w} {s}/i don't {w} {s}|we {w} {s}/we do not {w} {s}"
    "|you will {w} {s}/you won't {w} {s}|i did {w} {s}/i didn't {w} {s}"
    "|i would {w} {s}/i would never {w} {s}",
    "work help impress last succeed deliver satisfy fit shine improve fail disappoint break crash "
    "suck hurt leak freeze stink drag lag": "{s} does {w}/{s} doesn't {w}"
    "|{s} will {w}/{s} won't {w}|{s} did {w}/{s} did not {w}"
    "|{s} {w}s/{s} never {w}s|{s} can {w}/{s} does not ever {w}",
    "fun joy charm value success luck style help benefits pleasure comfort humor problems issues "
    "trouble complaints flaws errors damage pain regrets difficulty defects bugs hassle worries "
    "mistakes delays": "{w}/no {w}|{s} has {w}/{s} has no {w}"
    "|{s} came with {w}/{s} came without {w}"
    "|i had {w} with {s}/i had no {w} with {s}|we had {w}/we never had any {w}"
    "|i have had {w}/i haven't had any {w}|{s} gave me {w}/{s} didn't give me any {w}",
    "disaster failure mess waste problem disappointment burden mistake nightmare success winner "
    "masterpiece pleasure bargain delight treat gem triumph": "{s} is a {w}/{s} is not a {w}"
    "|{s} was a {w}/{s} wasn't a {w}|{s} is quite a {w}/{s} is hardly a {w}",
}


def negates_a_tested_word(text: str) -> bool:
    return bool(_TESTED.search(text.lower()))


def is_negated(text: str) -> bool:
    return bool(_NEGATOR.search(text.lower()) or _OTHER_NEGATOR.search(text.lower()))


def graded_adjectives(texts: Iterable[str]) -> list[str]:
    """The words that follow "very" or the like in several texts, but for the tested ones."""
    counts = Counter(word for text in texts for word in _GRADED.findall(text))
    kept = (word for word, count in counts.items() if count > 1 and word not in ADJECTIVES)
    return sorted(word for word in kept if not word.endswith("ly"))


def rewritten(
    sentences: Iterable[str], praise: Sequence[str], blame: Sequence[str]
) -> Iterator[str]:
    """Each statement such as "the room was clean" with praise and with blame, plain and negated."""
    generator, known = random.Random(0), {*praise, *blame}
    for sentence in sentences:
        match = _STATEMENT.search(sentence)
        is_plain = len(sentence.split()) <= 12 and not _NEGATOR.search(sentence)
        if match and match[2] in known and is_plain:
            negation = generator.choice(_NEGATED_COPULAS.split("|"))
            for word in (generator.choice(praise), generator.choice(blame)):
                for form in ("{c} {w}", negation):
                    middle = form.format(c=match[1], w=word)
                    yield sentence[: match.start()] + middle + sentence[match.end() :]


def framed(praise: Sequence[str], blame: Sequence[str], pairs: int) -> Iterator[str]:
    generator = random.Random(0)
    copulas = "|".join(
        f"{{s}} {copula} {{w}}/{{s}} {form.replace('{c}', copula)}"
        for copula in ("is", "was")
        for form in _NEGATED_COPULAS.split("|")
    )
    kinds = [
        (words, frames) for words in (praise, blame) for frames in (copulas, _ADJECTIVE_FRAMES)
    ]
    kinds += [(words.split(), frames) for words, frames in _OTHER_WORDS.items()]
    for words, frames in generator.choices(kinds, [2] * 4 + [1] * 4, k=pairs):
        parts = {"s": generator.choice(_SUBJECTS.split("|")), "w": generator.choice(words)}
        ending = generator.choice(["", ".", ".", "!"])
        for frame in generator.choice(frames.split("|")).split("/"):
            yield frame.format(**parts) + ending
