"""A word's uses in a corpus, grouped by their strongest sense."""

import heapq
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.normalization import is_plain
from ..core.texts import checked_texts
from ..core.word_reader import MAX_TEXT_CHARACTERS, WordReader
from ..data.sources import Source, check_parts
from ..files.columns import Columns, text_reader
from ..files.frames import texts_in
from ..files.tables import format_of
from ..files.text import read_lines
from .results import SenseExample
from .sentences import Sentence, sentences

EXAMPLES, _SENTENCES_AT_ONCE = 3, 2048

# For each word of each sentence, its senses and their weights, the heaviest first.
Senses = list[list[list[tuple[int, float]]]]


@dataclass
class Group:
    """The uses that have one sense as their strongest: its total weight, and the purest of them."""

    count: int = 0
    weight: float = 0.0
    best: list[tuple[float, SenseExample]] = field(default_factory=list)


def lines_of(corpus: Any, columns: Columns) -> Iterable[str]:
    """Of a text file, a table, a data set, or texts in memory."""
    if not isinstance(corpus, (str, os.PathLike)):
        return checked_texts(texts_in(corpus, columns))
    path = Path(corpus).expanduser()
    if str(path) == "-" or (path.exists() and not format_of(path, columns.encoding, columns.names)):
        check_parts(str(path), columns)
        return read_lines(path, columns.encoding)
    source = Source(corpus, columns)
    table = source.table("train" if source.splits else None)
    return map(text_reader(table, columns.text), table.rows)


def grouped_uses(
    reader: WordReader,
    form: str,
    lines: Iterable[str],
    senses_of: Callable[[Sequence[Sequence[str]]], Senses],
) -> dict[int, Group]:
    """By sense, the commonest first. Only the sentences that hold the word are tagged."""
    groups, found = defaultdict[int, Group](Group), _sentences_with(reader, form, lines)
    while part := list(islice(found, _SENTENCES_AT_ONCE)):
        tagged = senses_of([sentence.forms for _, _, sentence in part])
        for (number, line, sentence), words in zip(part, tagged, strict=True):
            for own, span, ((sense, weight), *_) in zip(*sentence, words, strict=True):
                if own == form:
                    group, use = groups[sense], (weight, SenseExample(number, line, *span))
                    group.count, group.weight = group.count + 1, group.weight + weight
                    group.best = heapq.nlargest(EXAMPLES, [*group.best, use], lambda u: u[0])
    return dict(sorted(groups.items(), key=lambda item: -item[1].count))


def _sentences_with(
    reader: WordReader, form: str, lines: Iterable[str]
) -> Iterator[tuple[int, str, Sentence]]:
    for number, line in enumerate(lines, start=1):
        if form in line.lower() or not is_plain(line):
            for sentence in sentences(reader, line[:MAX_TEXT_CHARACTERS]):
                if form in sentence.forms:
                    yield number, line, sentence
