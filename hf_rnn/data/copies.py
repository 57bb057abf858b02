"""The one rule for which texts are the same text.

Copies must not straddle a split, and count once towards the texts that a stored word needs.
"""

import hashlib
import unicodedata
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from ..core.placeholders import PLACEHOLDERS
from ..files.model_folders import SEEN_FILE

# Near-copies share this much of their words and pairs of words, and this much of the rare ones.
# The second keeps apart different texts that are mostly one signature or template.
_SIMILAR, _SIMILAR_RARE = 0.7, 0.4
_RARE_TEXTS = 50  # A word or pair is rare if it is in at most so many texts.
_SKETCH, _CANDIDATES = 64, 3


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
    """For each text, the index of the first that it is a copy or a near-copy of, or its own."""
    firsts, sketches, groups = dict[bytes, int](), dict[int, np.ndarray](), []
    for index, forms in enumerate(texts):
        words = _words(forms)
        groups.append(firsts.setdefault(_fingerprint(words), index))
        if groups[-1] == index:
            sketches[index] = _sketch(words)
    values, counts = np.unique(
        np.concatenate([np.empty(0, int), *sketches.values()]), return_counts=True
    )
    common, shared = set(values[counts > _RARE_TEXTS].tolist()), set(values[counts > 1].tolist())
    leaders, leader_of = defaultdict[int, list[int]](list), {}
    for index, sketch in sketches.items():
        own = set(sketch.tolist())
        keys = (own & shared) - common
        for other, count in Counter(chain.from_iterable(leaders[key] for key in keys)).most_common(
            _CANDIDATES
        ):
            theirs = set(sketches[other].tolist())
            either = own | theirs
            if len(own & theirs) >= _SIMILAR * len(either) and count >= _SIMILAR_RARE * len(
                either - common
            ):
                leader_of[index] = other
                break
        else:
            for key in keys:
                leaders[key].append(index)
    return np.array([leader_of.get(first, first) for first in groups], int)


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
