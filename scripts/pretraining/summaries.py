"""The map under which the pretrained network's summaries are best compared."""

import random
from collections import Counter

import numpy as np

from hf_rnn.core.word_reader import READING_VERSION, SPECIAL_TOKENS, WordReader
from hf_rnn.data.vectors import bundled
from hf_rnn.data.vocabulary import WordCounts
from hf_rnn.models.torch_predictor import TorchPredictor
from hf_rnn.training.recipes import load_recipe
from hf_rnn.training.starts.new import new_classifier

from .files import texts_in
from .texts import SOURCES, short_sentences

_SHARE, _WHITENING, _SMALLEST = 20, 0.35, 1e-3


def untrained_default() -> TorchPredictor:
    """The network that was trained with the vectors, under an output layer that means nothing."""
    recipe = load_recipe("default", {"variant": "tying"}, ["regularized-rnn"], source=bundled.NAME)
    reader = WordReader(SPECIAL_TOKENS, language="en", rules=None, reading_version=READING_VERSION)
    return new_classifier(recipe, WordCounts(Counter(), Counter()), "ab", bundled.NAME, reader)


def metric() -> np.ndarray:
    """`(width, width)`, from one in twenty of as many sentences as pretraining read.

    It takes out the direction of the mean, which grows with a text's length and not its meaning.
    Then it partly whitens: in full, it would drown tone, which has few directions.
    """
    sentences = []
    for source in SOURCES.values():
        texts = texts_in(source.file)
        drawn = random.Random(0).sample(texts, min(len(texts), source.size // 4))
        sentences += short_sentences(drawn)[: source.size // _SHARE]
    network = untrained_default()
    summaries = network.summaries([text.forms for text in network.split(sentences)]).astype(float)
    direction = summaries.mean(0) / np.linalg.norm(summaries.mean(0))
    projection = np.eye(len(direction)) - np.outer(direction, direction)
    variances, axes = np.linalg.eigh(np.cov(summaries @ projection, rowvar=False))
    return projection @ axes * (variances / variances[-1]).clip(_SMALLEST) ** (-_WHITENING / 2)
