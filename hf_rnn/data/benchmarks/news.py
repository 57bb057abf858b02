"""AG News (Zhang et al. 2015) and 20 Newsgroups (Lang 1995)."""

import logging
import os
import re

from ...tasks.examples import Example
from ..downloads import DATA_VARIABLE
from .splits import Splits, train_and_test, with_validation

logger = logging.getLogger(__name__)

_TOPICS = ("World", "Sports", "Business", "Sci/Tech")
_SPORTS = {"rec.sport.baseball": "baseball", "rec.sport.hockey": "hockey"}
_QUOTED = re.compile(r"^\s*[>|]|^In article|^Quoted from|\b(writes|wrote|says|said):|writes in")


def ag_news(local: str = "ag_news/{}.parquet") -> Splits:
    if os.environ.get(DATA_VARIABLE):
        logger.warning("The local AG News training set is a sample of the official 120,000 rows.")
    return Splits(_TOPICS, train_and_test(local, "fancyzhx/ag_news", _TOPICS))


def ag_news_binary() -> Splits:
    """Table 3.1's subset: World against Business."""
    labels = ("World", "Business")
    whole = ag_news("ag_news/description_{}.parquet").examples
    kept = {split: [e for e in examples if e.label in labels] for split, examples in whole.items()}
    return with_validation(labels, kept, 0.15)


def newsgroups() -> Splits:
    examples = train_and_test("20ng/{}.parquet", "SetFit/20_newsgroups")
    return Splits(sorted({example.labels[0] for example in examples["train"]}), examples)


def newsgroups_binary() -> Splits:
    """Table 3.1's subset: baseball against hockey, without quotes or signatures."""
    kept = {
        split: [
            Example(body, _SPORTS[example.label])
            for example in examples
            if example.label in _SPORTS and (body := own_words(example.text))
        ]
        for split, examples in newsgroups().examples.items()
    }
    return with_validation(list(_SPORTS.values()), kept, 0.2)


def own_words(post: str) -> str:
    """A post without what it quotes, and without what follows its last line of dashes."""
    lines = post.strip().split("\n")
    rules = [
        index for index, line in enumerate(lines) if index and re.fullmatch(r"-{2,}", line.strip())
    ]
    body = lines[: rules[-1]] if rules else lines
    return "\n".join(line for line in body if not _QUOTED.search(line)).strip()
