"""The Stanford Sentiment Treebank (Socher et al. 2013)."""

import re
from collections.abc import Iterator, Sequence

from ...tasks.examples import Example
from ..downloads import download, local_copy
from .splits import Splits

# The label for each of the treebank's ratings, 0 to 4.
TWO_LABELS = ("negative", "negative", None, "positive", "positive")
FIVE_LABELS = ("very negative", "negative", "neutral", "positive", "very positive")

_FILES = {"train": "train.txt", "validation": "dev.txt", "test": "test.txt"}
# Treebank spellings, put back as people type them.
_TYPED = {"-LRB-": "(", "-RRB-": ")", "``": '"', "''": '"', "`": "'"}


def sst(labels: Sequence[str | None], phrases: bool = False) -> Splits:
    """Whole sentences; with `phrases`, the training split has every distinct phrase instead."""
    folder = local_copy("sst") or download("sst") / "trees"
    examples = {}
    for split, file in _FILES.items():
        trees = [
            list(nodes(line)) for line in (folder / file).read_text("utf-8").split("\n") if line
        ]
        if phrases and split == "train":
            rated = list({text: rating for tree in trees for text, rating in tree}.items())
        else:
            rated = [tree[-1] for tree in trees]
        examples[split] = [
            Example(text, label) for text, rating in rated if (label := labels[rating])
        ]
    return Splits(list(dict.fromkeys(filter(None, labels))), examples)


def sst_binary() -> Splits:
    """Table 3.1's subset: no neutral sentences, and none of one word."""
    whole = sst(TWO_LABELS)
    kept = {
        split: [e for e in examples if " " in e.text] for split, examples in whole.examples.items()
    }
    return Splits(whole.labels, kept)


def nodes(tree: str) -> Iterator[tuple[str, int]]:
    """The text and rating of each node of a bracketed tree, the root last."""
    words: list[str] = []
    open_nodes: list[tuple[int, int]] = []
    # Only the ASCII space separates: a few leaves hold a no-break space.
    for rating, word in re.findall(r"\((\d)|([^() \r]+)|\)", tree):
        if rating:
            open_nodes.append((int(rating), len(words)))
        elif word:
            words.append(_TYPED.get(word, word.replace("\\", "")))
        else:
            value, start = open_nodes.pop()
            yield " ".join(words[start:]), value
