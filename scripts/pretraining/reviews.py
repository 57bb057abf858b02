"""What the `sentiment` starter learns from besides SST: model-labelled sentences, and emoji."""

import random

import pandas
from pretrained import DISTILBERT, E5
from torch import Tensor

from hf_rnn.tasks.examples import Example

from .encoding import encoded
from .files import DATA, split_sentences, texts_in
from .held_out import allowed
from .minimal_pairs import negates_a_tested_word
from .targets import polarity
from .texts import SOURCES, minimal_pairs, sentences_of, short_sentences

_IMDB_SENTENCES = 65_000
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
    names = ("clothing", "hotel_reviews", "go_emotions", "ubuntu_chat")
    parts = [minimal_pairs(), *(sentences_of(name)[: SOURCES[name].toned] for name in names)]
    return [
        example
        for texts in parts
        for example in _where_sure(texts, polarity(encoded(E5, texts)), -0.05, 0.25)
    ]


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
