"""The sentences to pretrain on. All are openly licensed, and none is in any test set."""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from pretrained import E5

from .cache import CACHE, write
from .encoding import encoded
from .files import split_sentences, texts_in
from .held_out import allowed
from .minimal_pairs import framed, graded_adjectives, rewritten
from .targets import polarity


class Source(NamedTuple):
    """`size` sentences are drawn from the file. E5, the slower, reads the first `toned`."""

    file: str
    size: int
    toned: int = 0


SOURCES = {
    "go_emotions": Source("tasks/go_emotions/train.csv", 45_000, 35_000),
    "clothing": Source("tasks/clothing_stars/train.csv", 40_000, 35_000),
    "clinc150": Source("tasks/clinc150/train.csv", 15_000),
    "wikipedia": Source("wiki/train.txt.gz", 60_000, 10_000),
    "hotel_reviews": Source("open_text/hotel_reviews.txt.gz", 20_000, 10_000),
    "self_dialogue": Source("open_text/self_dialogue.txt.gz", 60_000, 25_000),
    "tatoeba": Source("open_text/tatoeba.txt.gz", 50_000, 10_000),
    "schema_guided": Source("open_text/schema_guided.txt.gz", 25_000),
    "ubuntu_chat": Source("open_text/ubuntu_chat.txt.gz", 25_000, 5_000),
    "multidogo": Source("open_text/multidogo.txt.gz", 25_000),
    "topical_chat": Source("open_text/topical_chat.txt.gz", 15_000),
    "common_voice": Source("open_text/common_voice.txt.gz", 10_000),
    "questions": Source("open_text/questions.txt.gz", 10_000),
}
_LONG = ("clothing", "wikipedia")
_TONED_WORDS, _USES = 6_000, 5


def short_sentences(texts: Iterable[str]) -> list[str]:
    """A short sentence says more about each of its words, for the teacher's time."""
    return [sentence for sentence in split_sentences(texts) if 3 <= len(sentence.split()) <= 22]


def all_texts() -> Iterator[str]:
    return (text for source in SOURCES.values() for text in texts_in(source.file))


def sentences_of(source: str) -> list[str]:
    """A seeded sample of the source's allowed sentences."""
    name, count, _ = SOURCES[source]
    path = CACHE / f"{source}-{count}.txt"
    if not path.exists():
        texts = short_sentences(texts_in(name)) if source in _LONG else texts_in(name)
        drawn = random.Random(0).sample(texts, min(2 * count, len(texts)))
        write(path, "\n".join(allowed(drawn)[:count]).encode())
    return path.read_text("utf-8").split("\n")


def with_tone(words: list[str]) -> list[str]:
    """A few more sentences for each word of praise or blame, as a sample misses rare ones."""
    path = CACHE / "with-tone.txt"
    if not path.exists():
        tones = polarity(encoded(E5, words))
        strongest = (tones - tones.median()).abs().topk(_TONED_WORDS).indices.tolist()
        wanted = Counter({words[index]: _USES for index in strongest})
        texts = list(split_sentences(all_texts()))
        random.Random(0).shuffle(texts)
        kept = []
        for text in texts:
            own = Counter(word for word in re.findall("[a-z]+", text.lower()) if wanted[word] > 0)
            if own and 4 <= len(text.split()) <= 26:
                wanted.subtract(own)
                kept.append(text)
        write(path, "\n".join(allowed(kept)).encode())
    return path.read_text("utf-8").split("\n")


def minimal_pairs() -> list[str]:
    """E5 says which adjectives are praise and which are blame."""
    path = CACHE / "minimal-pairs.txt"
    if not path.exists():
        words = graded_adjectives(all_texts())
        tones = polarity(encoded(E5, [f"It is {word}." for word in words])).tolist()
        praise = [word for word, tone in zip(words, tones, strict=True) if tone > 0.55]
        blame = [word for word, tone in zip(words, tones, strict=True) if tone < -0.4]
        sentences = [text for source in SOURCES for text in sentences_of(source)]
        random.Random(0).shuffle(sentences)
        made = [*islice(rewritten(sentences, praise, blame), 10_000), *framed(praise, blame, 8_000)]
        write(path, "\n".join(allowed(made)).encode())
    return path.read_text("utf-8").split("\n")
