"""Finding the words of scripts that put no spaces between them, such as Chinese and Thai."""

import math
import re
import unicodedata
from collections.abc import Sequence

_HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_HIRAGANA, _KATAKANA = "\u3041-\u309a\u309d-\u309f", "\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_ABUGIDAS = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai to Khmer.
UNSPACED = re.compile(f"[{_HAN}{_HIRAGANA}{_KATAKANA}{_ABUGIDAS}]+")
# In these scripts a letter alone is no word.
_LETTER = re.compile(f"[{_KATAKANA}{_ABUGIDAS}]")

_MARKS = "".join(
    each for each in map(chr, range(0xE00, 0x1800)) if unicodedata.category(each)[0] == "M"
)
# A word neither ends in a vowel that is written before its consonant, nor starts with a mark, a
# vowel that is written after it, or a small kana.
_LEADING = frozenset("เแโใไເແໂໃໄ\u1039\u17d2")
_TRAILING = frozenset(_MARKS + "ะาำๅະາຳ\u3099\u309a\uff9e\uff9fーァィゥェォャュョゃゅょ")

# A word costs its negative log probability, which by Zipf's law is about log(10 · rank).
_ZIPF, _UNLISTED_COST, _LONGEST_UNLISTED = 10, 16.0, 8


class Segmenter:
    """Finds the likeliest sequence of listed words, by the Viterbi algorithm.

    Args:
        lexicon: The words, the most common first.
    """

    def __init__(self, lexicon: Sequence[str]) -> None:
        # The start of a word is listed too, so that the search can stop where nothing goes on.
        self._costs = {word[:end]: math.inf for word in lexicon for end in range(1, len(word))}
        for rank, word in enumerate(lexicon, start=1):
            if not _LETTER.fullmatch(word):
                self._costs[word] = math.log(_ZIPF * rank)

    def ends(self, text: str) -> list[int]:
        """Where each word ends. Letters that are in no listed word stay together."""
        listed, size = self._costs.get, len(text)
        costs, nexts, following = [math.inf] * size + [0.0], [size] * size, size
        for start in range(size - 1, -1, -1):
            if start and (text[start] in _TRAILING or text[start - 1] in _LEADING):
                continue
            best, nexts[start] = _UNLISTED_COST + costs[following], following
            end = following = start
            while (end := end + 1) <= size and (cost := listed(text[start:end])) is not None:
                if cost + costs[end] < best:
                    best, nexts[start] = cost + costs[end], end
            costs[start] = best
        ends, start, loose = list[int](), 0, -_LONGEST_UNLISTED
        while start < size:
            end = nexts[start]
            if listed(text[start:end], math.inf) < math.inf or not _LETTER.match(text, start):
                loose = -_LONGEST_UNLISTED
            elif end - loose <= _LONGEST_UNLISTED:
                ends.pop()
            else:
                loose = start
            ends.append(start := end)
        return ends
