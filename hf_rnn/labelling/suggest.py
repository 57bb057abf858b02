"""`hf_rnn.suggest`: the texts that are most worth labelling next."""

import heapq
import logging
import os
import random
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..classifier import Classifier
from ..core.errors import InputError
from ..data.copies import are_seen, copy_groups
from ..data.sources import Data, check_parts, parts_of, rows_of
from ..files.columns import Columns, TextColumn
from ..files.grids import Row
from ..files.headers import is_blank, name_key
from ..files.text import DEFAULT_ENCODING
from ..reports.columns import with_columns
from ..results.labelling import Suggestion
from ..tasks.comparing import Outputs
from ..training.picking import picks
from .tables import destination, numbered, write

logger = logging.getLogger(__name__)

MAX_COUNT, _POOL, _CHUNK = 5_000, 20_000, 4096


class _Candidate(NamedTuple):
    number: int
    text: str
    row: Row


def suggest(
    model: Classifier | str | os.PathLike[str],
    input: Data,
    *,
    count: int = 50,
    label: str | None = None,
    out: str | os.PathLike[str] | None = None,
    text_column: TextColumn = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    subset: str | None = None,
) -> list[Suggestion]:
    """Pick texts that the model is unsure of and that differ from each other, the best first.

    No two are near-copies, and none was in the model's training data.

    Args:
        input: The unlabelled texts: a list, a file with one a line, or data; or a list of paths. Of
            more than 20,000, a random sample is considered.
        label: A rare label to hunt for. The picks are then its likeliest texts, of all the input.
        out: A new table to write: the input's rows with the model's guesses, to mend and train on.
    """
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"--count must be from 1 to {MAX_COUNT:,}.")
    path = destination(out)
    classifier = model if isinstance(model, Classifier) else Classifier.named(model)
    predictor, labels = classifier.predictor, classifier.predictor.labels
    predictor.summaries([])  # A model that has none is refused before the texts are read.
    if label is not None and not labels.are_probabilities:
        raise InputError("A regression model has no labels to hunt for. Leave out --label.")
    hunted = None if label is None else labels.index(label)
    columns = classifier.columns(Columns(text_column, None, encoding, sheet, subset))
    parts = parts_of(input, are_texts=True)
    for part in parts:
        check_parts(str(part) if isinstance(part, (str, os.PathLike)) else "The input", columns)
    pool = _pool(classifier, (pair for part in parts for pair in rows_of(part, columns)), hunted)

    forms = [text.forms for text in predictor.split([each.text for each in pool])]
    groups = copy_groups(forms)
    seen = set(groups[are_seen(forms, classifier.seen_texts)].tolist())
    kept = [index for index in np.unique(groups).tolist() if forms[index] and index not in seen]
    if not kept:
        raise InputError(
            "The input has no text that the model was not trained on. Give it new ones."
        )
    if len(kept) < count:
        logger.warning("The input has only %d different texts that are new to it.", len(kept))
    pool, forms = [pool[index] for index in kept], [forms[index] for index in kept]
    outputs = Outputs(labels.outputs(predictor.logits(forms)), labels)
    chosen, worth = picks(predictor.summaries(forms), outputs.values, labels, count, hunted)
    found = [
        Suggestion(pool[index].number, pool[index].text, outputs.answer(index), score)
        for index, score in zip(chosen.tolist(), (worth / worth[0]).tolist(), strict=True)
    ]
    if path:
        rows = (pool[index].row for index in chosen)
        write(path, map(_with_guess, rows, found, [columns] * len(found)))
    return found


def _pool(
    classifier: Classifier, rows: Iterable[tuple[str, Row]], hunted: int | None
) -> list[_Candidate]:
    """A random sample of the distinct texts, or those that are likeliest to have a label."""
    met, generator, predictor = set[int](), random.Random(0), classifier.predictor

    def distinct() -> Iterator[_Candidate]:
        for number, (text, row) in enumerate(rows, start=1):
            if hash(text) not in met:
                met.add(hash(text))
                yield _Candidate(number, text, row)

    def ranked(candidates: Iterator[_Candidate]) -> Iterator[tuple[float, _Candidate]]:
        while chunk := list(islice(candidates, _CHUNK)):
            ranks = [generator.random() for _ in chunk]
            if hunted is not None:
                forms = [text.forms for text in predictor.split([each.text for each in chunk])]
                ranks = predictor.labels.outputs(predictor.logits(forms))[:, hunted].tolist()
            yield from zip(ranks, chunk, strict=True)

    return sorted(candidate for _, candidate in heapq.nlargest(_POOL, ranked(distinct())))


def _with_guess(row: Row, found: Suggestion, columns: Columns) -> Row:
    """The guess goes in the column that the model was trained on. A label that is there stays."""
    wanted = columns.trained_label[0] if len(columns.trained_label) == 1 else "label"
    name = next((column for column in row if name_key(column) == name_key(wanted)), wanted)
    row = row | {name: found.label} if is_blank(row.get(name)) else row
    return numbered(found.row, with_columns(row, {"score": round(found.score, 4)}))
