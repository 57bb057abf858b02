"""What the pooled RNN learns to give for each sentence."""

import itertools

import torch
from pretrained import E5
from torch import Tensor
from torch.nn.functional import normalize

from .encoding import encoded

_WHITENING = 0.5
# Tone is a small part of a sentence vector, but it is what many classifiers are asked for, and
# the part that depends most on word order. So its directions, found from these words, count more.
_POLARITY_WEIGHT, _EMOTION_WEIGHT = 1.0, 0.3
_NEUTRAL, _WARM = 0.2, 0.9
_POLARITY = (
    "great, excellent, wonderful, very good, a pleasure, impressive, not bad at all, worth it",
    "terrible, awful, dreadful, very bad, a pain, disappointing, not good at all, not worth it",
)
_EMOTIONS = (  # The six of Ekman (1992).
    "happy, delighted, cheerful",
    "sad, miserable, heartbroken",
    "angry, furious, outraged",
    "afraid, terrified, anxious",
    "surprised, astonished, stunned",
    "disgusted, revolted, sickened",
)
_JUDGEMENTS = ("It was {}.", "This one is {}.", "I think the result is {}", "Honestly, {}!")
_FEELINGS = ("I am so {}.", "This makes me {}", "Feeling {} today", "We were all {}.")


def meaning(vectors: Tensor) -> Tensor:
    """A teacher's `(sentences, width)` vectors, centred and partly whitened, at a norm of 1."""
    centred = normalize(vectors) - normalize(vectors).mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    whitening = axes * (variances / variances[-1]).clamp(min=1e-4) ** (-_WHITENING / 2)
    return normalize(centred @ whitening)


def tone(vectors: Tensor) -> Tensor:
    """From E5's vectors, the scores for polarity and for each emotion."""
    emotions = torch.stack([_prototype(words, _FEELINGS) for words in _EMOTIONS])
    felt = normalize(vectors) @ (emotions - emotions.mean(0)).T
    scores = torch.column_stack([polarity(vectors), felt])
    weights = torch.tensor([_POLARITY_WEIGHT] + [_EMOTION_WEIGHT] * len(emotions))
    return weights * (scores - scores.mean(0)) / scores.std(0)


def warming(vectors: Tensor, spread: float) -> Tensor:
    """What to add to the polarity of negated sentences, whose `tone` was divided by `spread`.

    E5 finds negated blame only lukewarm, so a classifier could take it either way.
    """
    scores = polarity(vectors)
    return _POLARITY_WEIGHT * (_WARM - scores).clamp(min=0) * (scores > _NEUTRAL) / spread


def polarity(vectors: Tensor) -> Tensor:
    """From E5's vectors: about 1 for plain praise, and -1 for plain blame."""
    good, bad = (_prototype(words, _JUDGEMENTS) for words in _POLARITY)
    return (normalize(vectors) - (good + bad) / 2) @ (good - bad) * 2 / (good - bad).square().sum()


def _prototype(words: str, templates: tuple[str, ...]) -> Tensor:
    pairs = itertools.product(templates, words.split(", "))
    return normalize(encoded(E5, [template.format(word) for template, word in pairs])).mean(0)
