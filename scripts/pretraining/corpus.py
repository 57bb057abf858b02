"""The texts that the default network is pretrained on: real ones, and ones made from them."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import torch
from pretrained import E5
from torch.nn.functional import normalize

from hf_rnn.data.vectors import bundled

from . import groups
from .cache import CACHE, write
from .encoding import encoded
from .files import split_sentences, texts_in
from .held_out import allowed
from .minimal_pairs import framed, graded_adjectives, negates_a_tested_word, rewritten
from .targets import polarity
from .texts import SOURCES

_OTHER_FILES = ("open_text/persona_chat.txt.gz", "open_text/taskmaster.txt.gz")
_MOST_SENTENCES = {"wiki/train.txt.gz": 350_000, "open_text/schema_guided.txt.gz": 100_000}
# Tone is scarce in the other sources, so texts are made from these.
_TONED = tuple(SOURCES[name].file for name in ("go_emotions", "clothing", "hotel_reviews"))
_WHOLE = tuple(SOURCES[name].file for name in ("clothing", "wikipedia"))
_JOINERS = (", but ", " but ", ", although ", ", and ", ". ", "; however, ", ", yet ", " -- ")
_NEIGHBOURS, _COMMONEST_KEPT = 40, 150


class Corpus(NamedTuple):
    """
    Attributes:
        texts: Those whose targets are the teachers' own.
        pairs: The minimal pairs, in which negated blame is to be praise.
        swapped: Real sentences that name a group of people, each with versions that name others.
        framed: The same from templates. The first version of each names no group.
    """

    texts: list[str]
    pairs: list[str]
    swapped: list[list[str]]
    framed: list[list[str]]


def corpus() -> Corpus:
    path = CACHE / "network-corpus.json"
    if not path.exists():
        write(path, json.dumps(_made(), ensure_ascii=False).encode())
    return Corpus(*json.loads(path.read_bytes()))


def _made() -> Corpus:
    generator, real = random.Random(0), dict[str, list[str]]()
    for file in (*(source.file for source in SOURCES.values()), *_OTHER_FILES):
        own = texts_in(file)
        if file in _WHOLE:
            own = [text for text in split_sentences(own) if 2 <= len(text.split()) <= 36]
        real[file] = allowed(generator.sample(own, min(len(own), _MOST_SENTENCES.get(file, 10**6))))
    sentences = list(chain.from_iterable(real.values()))
    generator.shuffle(sentences)
    toned = [text for file in _TONED for text in real[file]]
    whole = [text for file in _WHOLE for text in texts_in(file)[:30_000] if len(text.split()) < 120]
    made = [*_varied(toned * 2 + sentences[:150_000]), *_joined(toned, 90_000), *whole]

    adjectives = graded_adjectives(sentences)
    tones = polarity(encoded(E5, [f"It is {word}." for word in adjectives])).tolist()
    praise = [word for word, tone in zip(adjectives, tones, strict=True) if tone > 0.55]
    blame = [word for word, tone in zip(adjectives, tones, strict=True) if tone < -0.4]
    pairs = [*islice(rewritten(sentences, praise, blame), 50_000), *framed(praise, blame, 30_000)]

    def untested(texts: Sequence[str]) -> list[str]:
        return [text for text in texts if not negates_a_tested_word(text)]

    texts = untested([*sentences, *allowed(made)])
    naming = {text for text in texts if groups.named_group(text)}
    short = [text for text in texts if text in naming and len(text.split()) <= 25]
    return Corpus(
        [text for text in texts if text not in naming],
        untested(allowed(pairs)),
        list(groups.swapped(short[:40_000])),
        list(groups.framed(12_000)),
    )


def _varied(texts: Sequence[str]) -> Iterator[str]:
    """Each text with some words swapped for their neighbours, so that rare words are read too."""
    found = bundled.fetch([], 10**6)
    words, table = list(found), normalize(torch.stack(list(map(torch.tensor, found.values()))))
    common = table[:8000].split(1000)
    nearest = torch.cat([(rows @ table.T).topk(_NEIGHBOURS).indices for rows in common]).tolist()
    neighbours = dict(list(zip(words, nearest, strict=False))[_COMMONEST_KEPT:])
    generator = random.Random(0)

    def swap(match: re.Match[str]) -> str:
        rows = neighbours.get(match[0])
        return words[generator.choice(rows)] if rows and generator.random() < 0.4 else match[0]

    for text in texts:
        if (new := re.sub(r"(?<![\w'’])[a-z]+(?![\w'’])", swap, text.lower())) != text.lower():
            yield new


def _joined(texts: Sequence[str], count: int) -> Iterator[str]:
    """Two short sentences in one, which teaches how far each side of a "but" counts."""
    generator = random.Random(0)
    short = [text for text in texts if 3 <= len(text.split()) <= 14]
    for first, second in (generator.sample(short, 2) for _ in range(count)):
        yield first.rstrip(".!") + generator.choice(_JOINERS) + second
