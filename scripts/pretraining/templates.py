"""Plain statements, negations and emoji, made from templates and so labelled by construction.

Film reviews hold no emoji and seldom negate a negative word, as "not bad" does.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from hf_rnn.tasks.examples import Example

_SUBJECTS = (
    "it|this|that|the film|the movie|the story|the acting|the ending|the book|the food|the service"
    "|the room|the phone|the battery|the screen|the sound|the camera|the app|the quality|this one"
)
_ADJECTIVES = {
    "positive": "good great funny nice enjoyable interesting impressive pleasant useful reliable "
    "comfortable clever beautiful helpful entertaining convincing satisfying easy sturdy fresh "
    "pretty fun fast clean friendly worthwhile memorable original accurate happy",
    "negative": "bad terrible awful boring dull disappointing annoying ugly useless poor horrible "
    "stupid unpleasant slow weak flimsy confusing difficult noisy broken "
    "painful shabby silly tiresome faulty unreliable mediocre cruel messy sloppy",
}
_VERBS = {
    "positive": "like love enjoy recommend admire appreciate trust",
    "negative": "hate dislike regret resent",
}
# Each template's plain forms, and its negated ones.
_DESCRIPTIONS = (
    "{s} is {w}|{s} was {w}|{s} is really {w}|{s} was very {w}|{w}|i think {s} is {w}|so {w}",
    "{s} is not {w}|{s} was not {w}|{s} isn't {w}|{s} wasn't {w}|{s} is never {w}|not {w}"
    "|not {w}|not so {w}|never {w}"
    "|{s} is not {w} at all|not {w} at all|i don't think {s} is {w}|{s} was not very {w}",
)
_ATTITUDES = (
    "i {w} {s}|we really {w} {s}|you will {w} {s}|i do {w} {s}",
    "i don't {w} {s}|i didn't {w} {s}|i do not {w} {s}|we did not {w} {s}|you won't {w} {s}",
)
_SIGNS = {
    "positive": "🙂 😊 😀 😃 😄 😁 😂 🤣 😍 🥰 😘 ❤ 💕 💖 👍 👌 👏 🤩 😎 💯 🙌 🎉 🥳 "
    ":) :-) :D =) <3",
    "negative": "🙁 ☹ 😞 😔 😢 😭 💔 😡 😠 🤬 😤 😒 🙄 😑 👎 💩 🤢 🤮 😩 😫 😖 😴 "
    ":( :-( :'( =( :/ >:(",
}
_WITH_SIGNS = "{w}|{w}{w}|{s} {w}|{s} was {w}|just tried {s} {w}|so that was {s} {w}|{w} {s}"
_GRADED = re.compile(
    r"\b(?:very|rather|pretty|extremely|so|too|quite|truly) ([a-z]+)(?=[.,!]| and)"
)
_OPPOSITE = {"positive": "negative", "negative": "positive"}


def _adjectives(phrases: Sequence[Example], reviews: Iterable[str]) -> dict[str, str]:
    """Ours, and each one-word phrase that the reviews put after "very" or the like. From few
    adjectives, a model would learn each negation by heart."""
    graded = Counter(word for text in reviews for word in _GRADED.findall(text))
    found = [phrase for phrase in phrases if graded[phrase.text]]
    return {
        label: " ".join([ours, *(phrase.text for phrase in found if phrase.label == label)])
        for label, ours in _ADJECTIVES.items()
    }


def negation_examples(
    phrases: Sequence[Example], reviews: Iterable[str], count: int
) -> list[Example]:
    """Up to `count` distinct ones, about half of them negated."""
    generator, examples, adjectives = random.Random(0), [], _adjectives(phrases, reviews)
    for _ in range(count):
        words, forms = generator.choices(
            [(adjectives, _DESCRIPTIONS), (_VERBS, _ATTITUDES)], [9, 1]
        )[0]
        label, is_negated = generator.choice(list(words)), generator.random() < 0.5
        text = generator.choice(forms[is_negated].split("|")).format(
            s=generator.choice(_SUBJECTS.split("|")), w=generator.choice(words[label].split())
        )
        ending = generator.choice(["", "", ".", ".", "!"])
        examples.append(Example(text + ending, _OPPOSITE[label] if is_negated else label))
    return list(dict.fromkeys(examples))


def emoji_examples(count: int) -> list[Example]:
    """Up to `count` distinct ones, in which only an emoji or an emoticon gives the label."""
    generator, examples = random.Random(0), []
    for label in generator.choices(list(_SIGNS), k=count):
        subject, sign = (
            generator.choice(_SUBJECTS.split("|")),
            generator.choice(_SIGNS[label].split()),
        )
        examples.append(
            Example(generator.choice(_WITH_SIGNS.split("|")).format(s=subject, w=sign), label)
        )
    return list(dict.fromkeys(examples))
