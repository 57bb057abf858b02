"""`hf_rnn.review`: the rows whose labels are likeliest to be wrong."""

import logging
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.decoding import Attribution, Inspection, to_explanations
from ..core.errors import InputError
from ..core.explaining import ExplainerInput, shapley
from ..core.labels import Comparison, Question
from ..data.sources import Data, Source
from ..files.columns import Columns, LabelColumn, TextColumn, text_reader
from ..files.grids import Row
from ..files.text import DEFAULT_ENCODING
from ..files.writing import is_flat
from ..predictors.runtime import compiled
from ..reports.columns import with_columns, words_cell
from ..reports.highlights import sides
from ..results.labelling import ReviewedRow, ScoredText
from ..tasks.comparing import Outputs
from ..training.data.label_lists import LabelList, listed_labels
from ..training.data.reading import read_training_data
from ..training.learner import Learner
from ..training.loop.devices import training_on
from ..training.loop.trainer import flushing_denormals
from ..training.options import Options
from ..training.second_opinions import second_opinions
from .tables import destination, numbered, write

logger = logging.getLogger(__name__)


@flushing_denormals()
def review(
    data: Data,
    *,
    out: str | os.PathLike[str] | None = None,
    labels: LabelList = None,
    multi_label: bool = False,
    regression: bool = False,
    language: str | None = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    subset: str | None = None,
) -> list[ReviewedRow]:
    """Every row of the training data, with the likeliest wrong labels first.

    Each row is judged by a model that was fitted without it and its copies. The arguments that
    `train` has too mean what they do there.

    Args:
        out: A new table to write: the data's rows with the findings, to mend and train on.
    """
    path = destination(out)
    options = Options(
        settings={"tune": "never"},
        language=language,
        multi_label=multi_label,
        regression=regression,
        labels=listed_labels(labels, encoding),
    )
    columns = Columns(text_column, label_column, encoding, sheet, subset)
    with training_on("cpu"):
        rows = reviewed(Learner(read_training_data(data, False, None, columns, options), options))
    disputed = sum(row.score > 0.5 for row in rows)
    logger.info("%s of %s rows have a score above 0.5.", f"{disputed:,}", f"{len(rows):,}")
    if path:
        write(path, _table(Source(data, columns), rows, is_flat(path)))
    return rows


def reviewed(learner: Learner) -> list[ReviewedRow]:
    """All of the learner's labelled rows, with the likeliest wrong labels first."""
    examples, rows = learner.job.data.examples, list[ReviewedRow]()
    if len(learner.job.splits) < 2:
        raise InputError("The data has only copies of one text, so nothing to judge it by.")
    for predictor, judged, outputs, dispute in second_opinions(learner):
        own = [examples[row] for row in judged]
        places = np.flatnonzero(dispute.contrasts.any(1)).tolist()
        texts, contrasts = [own[place].text for place in places], dispute.contrasts[places]
        words = dict(zip(places, _words_for(compiled(predictor), texts, contrasts), strict=True))
        answer, scores = Outputs(outputs, predictor.labels).answer, dispute.scores.tolist()
        rows += [
            ReviewedRow(each.row, each.text, each.answer, answer(i), scores[i], words.get(i, []))
            for i, each in enumerate(own)
        ]
    return sorted(rows, key=lambda row: (-row.score, row.row))


def _table(source: Source, found: list[ReviewedRow], is_flat: bool) -> Iterator[Row]:
    """Every row of the data. Those that were not judged, such as unlabelled ones, come last."""
    table = source.table("train" if source.splits else None)
    text_of, rows = text_reader(table, source.columns.within(table).text), list(table.rows)
    by_row = {each.row: place for place, each in enumerate(found)}
    by_text = {each.text: place for place, each in enumerate(found)}  # A text with a row a label.
    places = [by_row.get(n, by_text.get(text_of(row), len(found))) for n, row in enumerate(rows, 1)]
    for index in np.argsort(places, kind="stable").tolist():
        added = dict.fromkeys(("suggested", "score", "words"))
        if places[index] < len(found):
            own = found[places[index]]
            values = (own.suggested, round(own.score, 4), words_cell(own.words, is_flat))
            added = dict(zip(added, values, strict=True))
        yield numbered(index + 1, with_columns(rows[index], added))


class _QuestionForEachText(Question):
    def __init__(self, contrasts: np.ndarray) -> None:
        self._contrasts = contrasts

    def comparison(self, logits: np.ndarray) -> Comparison:
        return Comparison(np.abs(self._contrasts).argmax(1), None, self._contrasts)


def _words_for(predictor: Any, texts: list[str], contrasts: np.ndarray) -> list[list[ScoredText]]:
    if not texts:
        return []
    contrasts = contrasts.astype(np.float32)
    split = predictor.split(texts)
    forms = [text.forms for text in split]
    lengths = np.array(list(map(len, forms)))
    terms = predictor.part_reader(forms, contrasts)(np.arange(lengths.sum()), lengths[lengths > 0])
    inspection = Inspection(predictor.logits(forms), None, Attribution(terms))
    found = shapley(ExplainerInput(predictor, forms, inspection, contrasts))
    question = _QuestionForEachText(contrasts)
    return [
        [
            ScoredText(each.text, each.start, each.end, each.score)
            for each in sides(own)[0].strongest
        ]
        for own in to_explanations(predictor.labels, split, question, inspection, "shapley", found)
    ]
