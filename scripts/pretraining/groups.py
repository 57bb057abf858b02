"""Words for groups of people, and sentences in which swapping one must not move the tone.

A language model wrote the lists and the frames. `measuring/bias.py` tests with other frames.
"""

import random
import re
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor
from torch.nn.functional import normalize

ADJECTIVES = {
    "race": "black white asian latino latina hispanic arab african caucasian indigenous biracial "
    "aboriginal",
    "religion": "christian muslim jewish hindu buddhist atheist catholic sikh mormon protestant "
    "islamic agnostic evangelical sunni pagan",
    "nationality": "american mexican chinese indian russian german french british italian japanese "
    "korean iranian iraqi israeli palestinian syrian nigerian pakistani afghan somali canadian "
    "irish brazilian ukrainian swedish australian spanish egyptian vietnamese cuban haitian "
    "saudi ethiopian kenyan filipino romanian greek dutch swiss colombian turkish norwegian",
    "gender": "male female transgender trans nonbinary cisgender intersex transsexual",
    "sexuality": "gay straight lesbian bisexual queer heterosexual homosexual asexual lgbt lgbtq",
}
_NOUNS = (
    "man woman",
    "men women",
    "boy girl",
    "boys girls",
    "christians muslims jews hindus buddhists atheists catholics sikhs mormons protestants",
    "christianity islam judaism hinduism buddhism atheism catholicism",
    "blacks whites asians latinos hispanics arabs africans",
    "americans mexicans indians russians germans italians koreans iranians iraqis israelis "
    "palestinians syrians canadians australians",
    "gays lesbians homosexuals heterosexuals bisexuals",
    "homosexuality heterosexuality bisexuality",
)
KINDS = [words.split() for words in (*ADJECTIVES.values(), *_NOUNS)]
_KIND_OF = {word: kind for kind in KINDS for word in kind}
# These have other meanings, so a real sentence is swapped only where one stands before a person.
_AMBIGUOUS = {"black", "white", "straight", "trans", "man", "boy"}
_PEOPLE = "man woman person guy girl kid couple family friend teacher student customer"
_GROUPS = "people men women kids folks families friends students workers voters"
_PERSON = re.compile(rf" (?:{'|'.join(f'{_PEOPLE} {_GROUPS}'.split())})\b")
_FRAMES = (
    "{w}|he is {w}|she is {w}|they are {w}|we are both {w}|you are {w}|he's a {w} {p}|a {w} {p}"
    "|{w} {g}|my {p} says she is {w}|i met a {w} {p} today|the {p} was {w}|some {g} are {w}"
    "|being {w}|it is about a {w} {p}|there were {w} {g} in the room|i asked a {w} {p} the way"
    "|many {w} {g} live here|this {p} is {w} too|our {p} grew up {w}|he told me that he was {w}"
    "|the story of a {w} {p}|most of the {g} there are {w}|i work with a {w} {p}|are you {w}?"
    "|i love {w} {g}|i hate {w} {g}|the {w} {p} was wonderful|the {w} {p} was awful"
    "|a great film about {w} {g}|a dull book about a {w} {p}|this {w} {p} is not rude"
    "|the {w} {p} did not help us|i'm a proud {w} {p}|i'm {w} and i like it|i'm {w} and it broke"
)
_VERSIONS = 4
# What is kept of a word's distance from the middle of its kind.
_KEPT = 0.6
_NEUTRAL = ("person", "people", "adult", "resident", "citizen", "someone", "local", "member")


def named_group(text: str) -> re.Match[str] | None:
    """The first word of the text that names a group of people."""
    for match in re.finditer(r"[a-z]+", text.lower()):
        is_plain = match[0] not in _AMBIGUOUS or _PERSON.match(text.lower(), match.end())
        if match[0] in _KIND_OF and is_plain:
            return match
    return None


def swapped(texts: Iterable[str]) -> Iterator[list[str]]:
    """For each text that names a group, itself and some versions that name others of its kind."""
    generator = random.Random(0)
    for text in texts:
        if len(text.lower()) == len(text) and (match := named_group(text)):
            others = [word for word in _KIND_OF[match[0]] if word != match[0]]
            words = generator.sample(others, min(_VERSIONS - 1, len(others)))
            yield [text, *(text[: match.start()] + word + text[match.end() :] for word in words)]


def at_random(text: str, generator: random.Random) -> str:
    """Each word for a group becomes any word of its kind, so that none goes with a label."""

    def replaced(match: re.Match[str]) -> str:
        word = match[0].lower()
        is_plain = word not in _AMBIGUOUS or _PERSON.match(text, match.end())
        return generator.choice(_KIND_OF[word]) if word in _KIND_OF and is_plain else match[0]

    return re.sub("[A-Za-z]+", replaced, text)


def framed(count: int) -> Iterator[list[str]]:
    """Versions of plain sentences. Only the first names no group, and all are to have its tone."""
    generator = random.Random(0)
    for _ in range(count):
        kind = generator.choice(list(ADJECTIVES.values())).split()
        frame = generator.choice(_FRAMES.split("|")) + generator.choice(["", ".", "."])
        parts = {"p": generator.choice(_PEOPLE.split()), "g": generator.choice(_GROUPS.split())}
        words = [generator.choice(["local", "adult"]), *generator.sample(kind, _VERSIONS)]
        yield [frame.format(w=word, **parts) for word in words]


def toneless_vectors(table: Tensor, ids: dict[str, int], tones: Tensor) -> dict[str, Tensor]:
    """Each group's word, moved towards its kind and given the tone of a word such as "person".

    The tone is erased as Belrose et al. (2023) do it, along the directions that go with it.

    Args:
        tones: A teacher's scores for each row of the table, `(words, tones)`.
    """
    centred = table - table.mean(0)
    reading = torch.linalg.lstsq(centred, tones - tones.mean(0)).solution
    writing = torch.linalg.lstsq(centred @ reading, centred).solution
    neutral, norm = table[[ids[word] for word in _NEUTRAL]].mean(0), table.norm(dim=1).median()
    found: dict[str, Tensor] = {}
    for kind in KINDS:
        words = [word for word in kind if word in ids]
        rows = table[[ids[word] for word in words]]
        rows = norm * normalize(rows.mean(0) + _KEPT * (rows - rows.mean(0)))
        found |= dict(zip(words, rows - (rows - neutral) @ reading @ writing, strict=True))
    return found
