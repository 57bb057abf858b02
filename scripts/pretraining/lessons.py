"""The corpus as word ids, with what the default network is to make of each text."""

import functools
from itertools import chain
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import torch
from measuring.bias import SENTENCES
from pretrained import E5_BASE, MINILM, MPNET
from torch import Tensor

from hf_rnn.core.placeholders import DIGIT
from hf_rnn.core.splitting_rules import SplittingRules
from hf_rnn.core.word_reader import READING_VERSION, RULES_FILE, SPECIAL_TOKENS, WordReader
from hf_rnn.data.vectors import bundled
from hf_rnn.predictors.locating import STARTERS

from . import groups, targets
from .cache import CACHE
from .corpus import corpus
from .minimal_pairs import is_negated
from .teachers import DEVICE, read

TEACHERS = (MPNET, MINILM, E5_BASE)
AXES, MAX_WORDS = 320, 128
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
    special = np.zeros((len(SPECIAL_TOKENS), len(number := bundled.pretrained_encoder()[0])))
    special[SPECIAL_TOKENS.index(DIGIT)] = number
    found = bundled.fetch(words := bundled.words(), 0)
    return torch.tensor(np.vstack([special, *map(found.__getitem__, words)])).float()


def lessons() -> Lessons:
    path = CACHE / "network-lessons.pt"
    if not path.exists():
        torch.save([part.cpu() for part in _made()], draft := path.with_suffix(".part"))
        draft.replace(path)
    return Lessons(*(part.to(DEVICE) for part in torch.load(path, mmap=True)))


def _made() -> Lessons:
    found, words = corpus(), bundled.words()
    swapped = [own for own in found.swapped if own[0].lower().rstrip(".!") not in SENTENCES]
    families = [*swapped, *found.framed]
    texts = [*words, *found.pairs, *chain.from_iterable(families), *found.texts]
    reader()  # The workers inherit it.
    with get_context("fork").Pool() as pool:
        ids = [own[:MAX_WORDS] for own in pool.map(ids_of, texts, 5000)]

    meanings, e5 = [], functools.partial(read, E5_BASE)
    for teacher in TEACHERS:
        vectors = read(teacher, texts)
        meanings.append(targets.meaning(vectors)[:, -AXES:].clone())
    meaning, tone = torch.cat(meanings, dim=1), targets.tone(vectors, e5)
    word_tones, pairs = tone[: len(words)].clone(), slice(len(words), len(words) + len(found.pairs))
    warmth = targets.warming(vectors[pairs], targets.polarity(vectors, e5).std().item(), e5)
    tone[pairs, 0] += warmth * torch.tensor(list(map(is_negated, found.pairs)), device=DEVICE)
    _equalise(meaning, tone, pairs.stop, list(map(len, families)), len(swapped))

    table, first = bundled_table(), len(SPECIAL_TOKENS)
    rows = dict(zip(words, range(len(words)), strict=True))
    corrected = groups.toneless_vectors(table[first:], rows, word_tones.cpu())
    group_ids = torch.tensor([reader().ids[word] for word in corrected])
    table[group_ids] = torch.stack(list(corrected.values()))
    lengths = torch.tensor(list(map(len, ids)))
    lengths[group_ids - first] = 0  # Alone, these words would bring their teachers' tone back.
    flat = np.concatenate([own for own, size in zip(ids, lengths.tolist(), strict=True) if size])
    wanted = torch.cat([meaning, tone], dim=1).half()
    return Lessons(torch.from_numpy(flat), lengths, wanted, table, group_ids)


def _equalise(meaning: Tensor, tone: Tensor, first: int, sizes: list[int], real: int) -> None:
    """Give each family of versions one tone, also in the part of their meaning that goes with it.

    The first `real` families get their mean tone, and the others that of their first version.
    """
    with_tone = torch.linalg.solve(tone.T @ tone, tone.T @ meaning)
    counts, rows = torch.tensor(sizes, device=DEVICE), slice(first, first + sum(sizes))
    family = torch.arange(len(sizes), device=DEVICE).repeat_interleave(counts)

    def means(values: Tensor) -> Tensor:
        total = values.new_zeros(len(sizes), values.size(1)).index_add_(0, family, values)
        return total / counts.unsqueeze(1)

    rest, wanted = meaning[rows] - tone[rows] @ with_tone, means(tone[rows])
    wanted[real:] = tone[rows][(counts.cumsum(0) - counts)[real:]]
    tone[rows] = wanted[family]
    meaning[rows] = means(rest)[family].lerp(rest, _KEPT_MEANING) + tone[rows] @ with_tone
