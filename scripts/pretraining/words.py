"""Which words get a vector, and what other models know of each one alone."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import torch
from pretrained import E5, MINILM
from torch import Tensor
from torch.nn.functional import normalize

import hf_rnn
from hf_rnn.core.placeholders import PLACEHOLDERS
from hf_rnn.core.word_splitting import is_number
from hf_rnn.data import vectors

from .cache import CACHE, write
from .encoding import encoded
from .glosses import GLOSSES, glossed
from .texts import SOURCES, all_texts, sentences_of

WORDS, _CANDIDATES = 60_000, 80_000
_LONGEST_WORD = 20


def candidates(sentences: Mapping[str, Sequence[str]], spacy_model: str) -> dict[str, float]:
    """The likeliest words with their scores, by the sources' counts and the spaCy model's.

    The spaCy model lists its words by frequency, so Zipf's law gives their probabilities.
    """
    splitter, shares = hf_rnn.WordTokenizer(), Counter[str]()
    scores: dict[str, float] = dict.fromkeys(GLOSSES, 1e-5)
    for texts in sentences.values():
        counts = Counter(word for text in texts for word in splitter.tokenize(text))
        total = counts.total() * len(sentences)
        for word, count in counts.items():
            scores[word] = scores.get(word, 0) + (count - 1) / total  # Once may be a typo.
            shares[word] += count
    for rank, word in enumerate(vectors.fetch(spacy_model, [], 2 * _CANDIDATES), start=1):
        scores[word] = scores.get(word, 0) + 0.1 / rank

    def is_kept(word: str) -> bool:
        if is_number(word):
            return shares[word] >= 20
        if word in PLACEHOLDERS:
            return False
        return len(word) <= _LONGEST_WORD and (
            word.isalpha() or word in GLOSSES or shares[word] > 4
        )

    ranked = sorted(filter(is_kept, scores), key=lambda word: (-scores[word], word))
    return {word: scores[word] for word in ranked[:_CANDIDATES]}


def english_first(scores: Mapping[str, float], texts: Iterable[str]) -> list[str]:
    """The words in their final order.

    spaCy's list holds many words of other languages. So the words that English text seldom or
    never has move down, and the last tenth is dropped.
    """
    counts = Counter[str]()
    for text in texts:
        counts.update(re.findall(r"\w+", text.lower()))

    def revised(word: str) -> float:
        evidence = (counts[word] + 0.1) / (counts[word] + 3) if word.isalpha() else 1
        return scores[word] * evidence + counts[word] / total / 4

    total = counts.total()
    return sorted(scores, key=revised, reverse=True)[:WORDS]


def word_list(spacy_model: str) -> list[str]:
    path = CACHE / f"words-{WORDS}.txt"
    if not path.exists():
        scores = candidates({source: sentences_of(source) for source in SOURCES}, spacy_model)
        write(path, "\n".join(english_first(scores, all_texts())).encode())
    return path.read_text("utf-8").split("\n")


def word_features(words: Sequence[str], spacy_model: str) -> Tensor:
    """Each word's centred unit vectors from spaCy and two encoders, side by side."""
    meanings = [glossed(word).replace(", ", " ").split() or [word] for word in words]
    found = vectors.fetch(spacy_model, [part for parts in meanings for part in parts], 0)
    static = torch.zeros(len(words), len(next(iter(found.values()))))
    for row, parts in enumerate(meanings):
        for part in filter(found.__contains__, parts):
            static[row] += torch.from_numpy(found[part])
    blocks = [static, encoded(E5, words), encoded(MINILM, words)]
    return torch.cat([_centred(normalize(block)) for block in blocks], dim=1)


def _centred(rows: Tensor) -> Tensor:
    """A word that the source lacks stays at zero."""
    present = rows.any(1, keepdim=True)
    return normalize(rows - rows.sum(0) / present.sum()) * present
