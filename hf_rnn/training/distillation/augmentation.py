"""More texts, made from the user's own, on which a teacher can show what it knows."""

import random
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from torch.nn.functional import normalize

from ...core.unspaced import UNSPACED
from ...core.word_reader import SPECIAL_TOKENS
from ...models.torch_predictor import TorchPredictor
from ..data.corpus import Corpus
from ..recipes import ClassifierTraining

_WORD_BUDGET = 600_000  # The teacher must read them all.
_JOINED_SHARE, _SAME_LABEL_SHARE, _SWAPPED_SHARE, _NEIGHBOURS = 0.6, 0.5, 0.2, 12
_NO_SPACE = re.compile(
    rf" (?=n't\b|'[a-z]{{1,2}}\b|{UNSPACED.pattern})|(?<={UNSPACED.pattern[:-1]}) "
)


def made_texts(
    corpus: Corpus,
    rows: np.ndarray,
    labels: Sequence[Hashable],
    student: TorchPredictor,
    settings: ClassifierTraining,
    seed: int,
) -> list[str]:
    """Texts that join the start of one to the end of another, and have some of their words
    swapped for neighbours among the student's vectors. None is a text of the corpus.

    Args:
        rows: The texts to make them from.
        labels: Those of the first rows.
    """
    texts = list(map(corpus.forms, rows.tolist()))
    labels = [*labels, *[None] * (len(texts) - len(labels))]
    alike = defaultdict(list)
    for text, label in zip(texts, labels, strict=True):
        alike[label].append(text)
    neighbours = _neighbours(student, list(corpus.counts(rows).uses))
    generator = random.Random(seed)

    def made(index: int) -> tuple[str, ...]:
        words = texts[index]
        if generator.random() < _JOINED_SHARE:
            is_alike = generator.random() < _SAME_LABEL_SHARE
            other = generator.choice(alike[labels[index]] if is_alike else texts)
            cut = generator.uniform(0.25, 0.75)
            words = words[: round(cut * len(words))] + other[round(cut * len(other)) :]
        return tuple(
            generator.choice(neighbours[word])
            if word in neighbours and generator.random() < _SWAPPED_SHARE
            else word
            for word in words
        )

    count = int(len(texts) * min(settings.teacher_copies, _WORD_BUDGET / sum(map(len, texts))))
    order = generator.sample(range(len(texts)), len(texts))
    taken = {(), *(tuple(corpus.forms(row)) for row in range(len(corpus)))}
    distinct = dict.fromkeys(made(order[number % len(order)]) for number in range(count))
    return [_NO_SPACE.sub("", " ".join(words)) for words in distinct if words not in taken]


def _neighbours(student: TorchPredictor, forms: list[str]) -> dict[str, list[str]]:
    """The nearest other words of each form that is made of letters and has a vector."""
    entries, first = student.reader.entries, len(SPECIAL_TOKENS)
    table = normalize(student.model.get_input_embeddings().weight.detach()[first:].float().cpu())
    words = [form for form in forms if form.isalpha() and form in student.reader.ids]
    nearest = []
    for block in table[[student.reader.ids[word] - first for word in words]].split(256):
        nearest += (block @ table.T).topk(min(_NEIGHBOURS + 1, len(table))).indices.tolist()
    return {
        word: [entries[first + row] for row in rows[1:] or rows]
        for word, rows in zip(words, nearest, strict=True)
    }
