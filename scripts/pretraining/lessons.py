"""The corpus as word ids, with what the default network is to make of each text."""

import functools
import random
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from measuring.bias import SENTENCES
from pretrained import E5, MINILM
from torch import Tensor

from hf_rnn.core.placeholders import DIGIT
from hf_rnn.core.splitting_rules import SplittingRules
from hf_rnn.core.word_reader import READING_VERSION, RULES_FILE, SPECIAL_TOKENS, WordReader
from hf_rnn.data.vectors import bundled
from hf_rnn.predictors.locating import STARTERS

from . import groups, targets
from .cache import CACHE
from .corpus import corpus
from .encoding import encoded
from .minimal_pairs import is_negated

AXES, MAX_WORDS = 320, 128
# The teachers read so many texts in all, and so many families of each kind among them.
_TEXTS, _SWAPPED, _FRAMED, _LONGEST_TEXT = 840_000, 8_000, 5_000, 200
_KEPT_MEANING = 0.5  # Of what sets a sentence apart from its versions that name other groups.


class Lessons(NamedTuple):
    """
    Attributes:
        ids: The words of one text after another.
        targets: `AXES` columns for each teacher, and then the seven of tone.
        table: A vector for each entry, with `group_ids`' rows corrected.
    """

    ids: Tensor
    lengths: Tensor
    targets: Tensor
    table: Tensor
    group_ids: Tensor


@functools.cache
def reader() -> WordReader:
    rules = SplittingRules.from_json((STARTERS / "sentiment" / RULES_FILE).read_text("utf-8"))
    return WordReader(
        [*SPECIAL_TOKENS, *bundled.words()],
        language="en",
        rules=rules,
        stand_ins=True,
        votes=True,
        reading_version=READING_VERSION,
    )


def ids_of(text: str) -> np.ndarray:
    """With misspelt words corrected."""
    return reader().form_inputs(reader().forms_within_limits(text)[0])["vote_ids"]


def bundled_table() -> Tensor:
    special = np.zeros((len(SPECIAL_TOKENS), len(number := bundled.number_vector())))
    special[SPECIAL_TOKENS.index(DIGIT)] = number
    found = bundled.fetch(words := bundled.words(), 0)
    return torch.tensor(np.vstack([special, *map(found.__getitem__, words)])).float()


def lessons() -> Lessons:
    path = CACHE / "network-lessons.pt"
    if not path.exists():
        torch.save(list(_made()), draft := path.with_suffix(".part"))
        draft.replace(path)
    return Lessons(*torch.load(path, mmap=True))


def read_texts() -> tuple[list[str], list[list[str]]]:
    """What the teachers read: words, minimal pairs, families, and the rest. Also the families."""
    found = corpus()
    random.Random(0).shuffle(found.texts)
    families = [*found.swapped[:_SWAPPED], *found.framed[:_FRAMED]]
    short = (text for text in found.texts if len(text) < _LONGEST_TEXT)
    texts = [*bundled.words(), *found.pairs, *chain.from_iterable(families), *short]
    return texts[:_TEXTS], families


def _made() -> Lessons:
    (texts, families), words, minimal = read_texts(), bundled.words(), corpus().pairs
    ids = [ids_of(text)[:MAX_WORDS] for text in texts]
    meanings = []
    for teacher in (MINILM, E5):
        vectors = encoded(teacher, texts)
        meanings.append(targets.meaning(vectors)[:, -AXES:].clone())
    meaning, tone = torch.cat(meanings, dim=1), targets.tone(vectors)
    word_tones, pairs = tone[: len(words)].clone(), slice(len(words), len(words) + len(minimal))
    warmth = targets.warming(vectors[pairs], targets.polarity(vectors).std().item())
    tone[pairs, 0] += warmth * torch.tensor(list(map(is_negated, minimal)))
    _equalise(meaning, tone, pairs.stop, list(map(len, families)), _SWAPPED)

    table, first = bundled_table(), len(SPECIAL_TOKENS)
    rows = dict(zip(words, range(len(words)), strict=True))
    corrected = groups.toneless_vectors(table[first:], rows, word_tones)
    group_ids = torch.tensor([reader().ids[word] for word in corrected])
    table[group_ids] = torch.stack(list(corrected.values()))
    lengths = torch.tensor(list(map(len, ids)))
    lengths[group_ids - first] = 0  # Alone, these words would bring their teachers' tone back.
    lengths[torch.tensor([text.lower().rstrip(".!") in SENTENCES for text in texts])] = 0
    flat = np.concatenate([own for own, size in zip(ids, lengths.tolist(), strict=True) if size])
    wanted = torch.cat([meaning, tone], dim=1).half()
    return Lessons(torch.from_numpy(flat), lengths, wanted, table, group_ids)


def _equalise(meaning: Tensor, tone: Tensor, first: int, sizes: list[int], real: int) -> None:
    """Give each family of versions one tone, also in the part of their meaning that goes with it.

    The first `real` families get their mean tone, and the others that of their first version.
    """
    with_tone = torch.linalg.solve(tone.T @ tone, tone.T @ meaning)
    counts, rows = torch.tensor(sizes), slice(first, first + sum(sizes))
    family = torch.arange(len(sizes)).repeat_interleave(counts)

    def means(values: Tensor) -> Tensor:
        total = values.new_zeros(len(sizes), values.size(1)).index_add_(0, family, values)
        return total / counts.unsqueeze(1)

    rest, wanted = meaning[rows] - tone[rows] @ with_tone, means(tone[rows])
    wanted[real:] = tone[rows][(counts.cumsum(0) - counts)[real:]]
    tone[rows] = wanted[family]
    meaning[rows] = means(rest)[family].lerp(rest, _KEPT_MEANING) + tone[rows] @ with_tone
