"""The one rule for which texts are the same text.

Copies must not straddle a split, and count once towards the texts that a stored word needs.
"""

import hashlib
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, compress, count, pairwise
from pathlib import Path

import numpy as np

from ..core.placeholders import PLACEHOLDERS
from ..files.model_folders import SEEN_FILE

# Near-copies share this much of their words and pairs of words, and this much of the rare ones.
# The second keeps apart different texts that are mostly one signature or template.
_SIMILAR, _SIMILAR_RARE = 0.7, 0.4
_RARE_TEXTS = 50  # A word or pair is rare if it is in at most so many texts.
_SKETCH, _CANDIDATES = 64, 3
# A run of so many words is boilerplate, such as a footer, if it is in a twentieth of the texts,
# within these bounds. A text is compared without it, if so many words of its own are left.
_BOILERPLATE_WORDS, _BOILERPLATE_TEXTS, _OWN_WORDS = 8, (6, 50), 3


def fingerprints(texts: Iterable[Sequence[str]]) -> np.ndarray:
    """A hash of each text's words, without its numbers, placeholders and punctuation."""
    return np.frombuffer(b"".join(_fingerprint(_words(forms)) for forms in texts), "<u8")


def seen_texts(folder: Path) -> np.ndarray:
    """The fingerprints of the texts that a folder's model was trained on, if it kept them."""
    content = (folder / SEEN_FILE).read_bytes() if (folder / SEEN_FILE).is_file() else b""
    return np.frombuffer(content, "<u8", len(content) // 8)


def are_seen(texts: Sequence[Sequence[str]], seen: np.ndarray) -> np.ndarray:
    return np.isin(fingerprints(texts), seen) if len(seen) else np.zeros(len(texts), bool)


def copy_groups(texts: Iterable[Sequence[str]]) -> np.ndarray:
    """For each text, the index of one that it is a copy or a near-copy of, or its own."""
    firsts, distinct, groups = dict[bytes, int](), dict[int, list[str]](), []
    for index, forms in enumerate(texts):
        words = _words(forms)
        groups.append(firsts.setdefault(_fingerprint(words), index))
        if groups[-1] == index:
            distinct[index] = words
    sketches, leader_of = dict[int, np.ndarray](), dict[int, int]()
    for (index, words), flags in zip(
        distinct.items(), boilerplate([*distinct.values()]), strict=True
    ):
        own = list(compress(words, ~flags)) if flags.any() else words
        # A text that only adds a word or two to one that is met often is a copy of that one.
        rest = _fingerprint(list(compress(words, flags))) if len(own) < _OWN_WORDS else None
        if own and rest and flags.any() and rest in firsts:
            leader_of[index] = firsts[rest]
        else:
            sketches[index] = _sketch(own or words)
    values, counts = np.unique(
        np.concatenate([np.empty(0, int), *sketches.values()]), return_counts=True
    )
    common, shared = set(values[counts > _RARE_TEXTS].tolist()), set(values[counts > 1].tolist())
    leaders = defaultdict[int, list[int]](list)
    for index, sketch in sketches.items():
        ours = set(sketch.tolist())
        keys = (ours & shared) - common
        for other, in_both in Counter(
            chain.from_iterable(leaders[key] for key in keys)
        ).most_common(_CANDIDATES):
            theirs = set(sketches[other].tolist())
            either = ours | theirs
            if len(ours & theirs) >= _SIMILAR * len(either) and in_both >= _SIMILAR_RARE * len(
                either - common
            ):
                leader_of[index] = other
                break
        else:
            for key in keys:
                leaders[key].append(index)
    leaders_of = np.array([leader_of.get(first, first) for first in groups], int)
    return leaders_of[leaders_of]


def run_hashes(ids: np.ndarray, owners: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of `size` words of one text starts, and its hash.

    Args:
        ids: The words of one text after another, each with its text's number in `owners`.
    """
    starts = np.flatnonzero(owners[size - 1 :] == owners[: max(len(owners) - size + 1, 0)])
    hashes = np.zeros(len(starts), np.uint64)
    for offset in range(size):
        hashes = (hashes + ids[starts + offset].astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return starts, hashes


def covered(starts: np.ndarray, size: int, words: int) -> np.ndarray:
    """Whether each word is in one of the runs."""
    flags = np.zeros(words, bool)
    for offset in range(size):
        flags[starts + offset] = True
    return flags


def boilerplate(texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """For each of some distinct texts, which of its words many of them share."""
    lengths, numbers = list(map(len, texts)), defaultdict[str, int](count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(texts)), np.int32, sum(lengths))
    owners = np.arange(len(texts), dtype=np.int32).repeat(lengths)
    starts, hashes = run_hashes(ids, owners, _BOILERPLATE_WORDS)
    values, uses = np.unique(hashes, return_counts=True)
    is_shared = np.isin(hashes, values[uses >= np.clip(len(texts) / 20, *_BOILERPLATE_TEXTS)])
    flags = covered(starts[is_shared], _BOILERPLATE_WORDS, len(ids))
    return np.split(flags, np.cumsum(lengths, dtype=int))[:-1]


def _words(forms: Sequence[str]) -> list[str]:
    return list(filter(_is_content, forms)) or list(forms)


@lru_cache(100_000)
def _is_content(form: str) -> bool:
    """Whether it is a word or a symbol such as an emoji, and no number or code."""
    if form in PLACEHOLDERS or sum(map(str.isdigit, form)) > 2:
        return False
    return any(each.isalpha() or unicodedata.category(each) == "So" for each in form)


def _fingerprint(words: Sequence[str]) -> bytes:
    return hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest()


def _sketch(words: Sequence[str]) -> np.ndarray:
    """The smallest hashes of a text's words and pairs of words, which stand for all of them."""
    parts = {*words, *map(" ".join, pairwise(words))}
    hashes = sorted(zlib.crc32(part.encode(errors="replace")) for part in parts)
    return np.array(hashes[:_SKETCH], int)
