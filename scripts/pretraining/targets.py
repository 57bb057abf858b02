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
_POLARITY_WEIGHT, _EMOTION_WEIGHT = 0.6, 0.2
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


def sentence_targets(vectors: Tensor) -> Tensor:
    """The teacher's `(sentences, width)` vectors, partly whitened, beside their scores for tone."""
    centred = normalize(vectors) - normalize(vectors).mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    whitening = axes * (variances / variances[-1]).clamp(min=1e-4) ** (-_WHITENING / 2)
    good, bad = (_prototype(words, _JUDGEMENTS) for words in _POLARITY)
    emotions = torch.stack([_prototype(words, _FEELINGS) for words in _EMOTIONS])
    tones = centred @ torch.cat([(good - bad)[None], emotions - emotions.mean(0)]).T
    weights = torch.tensor([_POLARITY_WEIGHT] + [_EMOTION_WEIGHT] * len(emotions))
    return torch.cat([normalize(centred @ whitening), weights * tones / tones.std(0)], dim=1)


def _prototype(words: str, templates: tuple[str, ...]) -> Tensor:
    pairs = itertools.product(templates, words.split(", "))
    return normalize(encoded(E5, [template.format(word) for template, word in pairs])).mean(0)
