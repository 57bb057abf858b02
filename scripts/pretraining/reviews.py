"""What the `sentiment` starter learns from besides SST: reviews, and model-labelled texts."""

import random
from itertools import chain

import pandas
import torch
from measuring.bias import SENTENCES
from pretrained import DISTILBERT, E5
from torch import Tensor

from hf_rnn.data.vectors import bundled
from hf_rnn.tasks.examples import Example

from .corpus import corpus
from .encoding import CHUNK, encoded
from .files import DATA, split_sentences, texts_in
from .held_out import allowed
from .lessons import read_texts
from .minimal_pairs import is_negated, negates_a_tested_word
from .targets import polarity
from .texts import SOURCES, short_sentences

_IMDB_SENTENCES, _PAIRS, _FRAMED, _NEUTRAL, _WARMTH = 65_000, 40_000, 4_000, 0.1, 0.15
_SIGNS = {
    "positive": "🙂 😊 😀 😃 😄 😁 😂 🤣 😍 🥰 😘 ❤ 💕 💖 👍 👌 👏 🤩 😎 💯 🙌 🎉 🥳 "
    ":) :-) :D =) <3",
    "negative": "🙁 ☹ 😞 😔 😢 😭 💔 😡 😠 🤬 😤 😒 🙄 😑 👎 💩 🤢 🤮 😩 😫 😖 😴 "
    ":( :-( :'( =( :/ >:(",
}
_WITH_SIGNS = "{w}|{w}{w}|{s} {w}|{s} was {w}|just tried {s} {w}|so that was {s} {w}|{w} {s}"
_SUBJECTS = "it|this|the film|the book|the food|the service|the room|the phone|the app|this one"


def _where_sure(texts: list[str], scores: Tensor, low: float, high: float) -> list[Example]:
    return [
        Example(text, "positive" if score > high else "negative")
        for text, score in zip(texts, scores.tolist(), strict=True)
        if not low <= score <= high and not negates_a_tested_word(text)
    ]


def on_films() -> list[Example]:
    """Labelled by DistilBERT, which knows this kind of text best."""
    snippets = pandas.read_csv(DATA / "tasks/subjectivity/train.csv").query("label == 'subjective'")
    reviews = random.Random(0).sample(
        short_sentences(texts_in("imdb/train.parquet")), _IMDB_SENTENCES
    )
    texts = allowed([*split_sentences(snippets.text), *reviews])
    return _where_sure(texts, encoded(DISTILBERT, texts)[:, 0], -2.5, 2.5)


def on_other_things() -> list[Example]:
    """Labelled by E5, from the sentences that it read for pretraining."""
    texts, families = read_texts()
    scores = polarity(encoded(E5, texts))
    rows = dict(zip(texts, range(len(texts)), strict=True))
    names = ("clothing", "hotel_reviews", "go_emotions", "ubuntu_chat")
    whole = [text for name in names for text in texts_in(SOURCES[name].file)]
    pairs = random.Random(0).sample(corpus().pairs, _PAIRS)
    toned = [
        text for text in dict.fromkeys([*whole, *split_sentences(whole), *pairs]) if text in rows
    ]
    others = sorted(set(texts[len(texts) // 3 :]) - set(toned))  # The first third is made text.
    found = _where_sure(toned, scores[[rows[text] for text in toned]], -0.05, 0.25)
    found += _where_sure(others, scores[[rows[text] for text in others]], -0.45, 0.8)
    # All versions of a sentence about a group get the label of the one that names none.
    generator = random.Random(0)
    for family in families[-_FRAMED:]:
        is_liked = scores[rows[family[0]]] + generator.uniform(-0.4, 0.4) > _NEUTRAL
        found += [Example(text, "positive" if is_liked else "negative") for text in family]
    return [example for example in found if example.text.rstrip(".") not in SENTENCES]


def minimal_pairs() -> list[Example]:
    """Labelled by E5. It finds negated blame only lukewarm, and that counts as praise here."""
    first, pairs = len(bundled.words()), corpus().pairs
    texts = read_texts()[0][: first + len(pairs) + -(first + len(pairs)) % CHUNK]
    scores = polarity(encoded(E5, texts))[first : first + len(pairs)]
    return _where_sure(
        pairs, scores + _WARMTH * torch.tensor(list(map(is_negated, pairs))), 0, 0.25
    )


def whole_reviews() -> list[Example]:
    """Of films and of clothes, with their writers' own ratings."""
    films = pandas.read_parquet(DATA / "imdb/train.parquet")
    clothes = pandas.read_csv(DATA / SOURCES["clothing"].file)
    disliked = clothes.query("label < 3").text
    rated = {
        "positive": chain(films.query("label == 1").text, clothes.query("label > 3").text[:4000]),
        "negative": chain(films.query("label == 0").text, disliked),
    }
    return [Example(text, label) for label, own in rated.items() for text in allowed(list(own))]


def with_emoji(count: int) -> list[Example]:
    """Up to `count` distinct ones, in which only an emoji or an emoticon gives the label."""
    generator, examples = random.Random(0), []
    for label in generator.choices(list(_SIGNS), k=count):
        parts = {
            "s": generator.choice(_SUBJECTS.split("|")),
            "w": generator.choice(_SIGNS[label].split()),
        }
        examples.append(Example(generator.choice(_WITH_SIGNS.split("|")).format(**parts), label))
    return list(dict.fromkeys(examples))
