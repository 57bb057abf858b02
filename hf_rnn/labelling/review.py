"""`hf_rnn.review`: the rows whose labels are likeliest to be wrong."""

import logging
import os
from typing import NamedTuple

import numpy as np

from ..core.decoding import Attribution, Inspection, to_explanations
from ..core.errors import InputError
from ..core.explaining import ExplainerInput, shapley
from ..core.labels import Comparison, Question
from ..data.sources import Data
from ..files.columns import Columns, LabelColumn, TextColumn
from ..files.text import DEFAULT_ENCODING
from ..predictors.torch_models import TorchPredictor
from ..reports.highlights import sides
from ..results.labelling import ReviewedRow, ScoredText
from ..tasks.calibration import Calibration
from ..tasks.comparing import Outputs
from ..tasks.objective import Dispute
from ..training.building import build
from ..training.cross_validation import Fold, cross_validated, dealt, in_order, usual_weights
from ..training.finishing import answers_of
from ..training.head import HeadFitter
from ..training.label_names import LabelList, listed_labels
from ..training.prepared import Options, Prepared
from ..training.preparing import prepare
from ..training.trainer import flushing_denormals
from ..training.votes import add_votes
from ..training.weights import rescale_output
from .tables import destination, write

logger = logging.getLogger(__name__)

_FOLDS = 5
# The second round does not learn from a row whose score in the first was above this.
_SURELY_WRONG = 0.99
# Every kind of label gets a linear output layer on the network as it is.
_SETTINGS = {"epochs": 0, "min_steps": 0, "head_penalty": 1.0, "negative_slope": 1.0}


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
        out: A table to write, which `train` takes once its `label` column is mended.
    """
    path = destination(out, data)
    options = Options(
        settings=_SETTINGS,
        language=language,
        multi_label=multi_label,
        regression=regression,
        labels=listed_labels(labels, encoding),
        holds_out=False,
    )
    columns = Columns(text_column, label_column, encoding, sheet, subset)
    prepared = prepare(data, None, None, columns, options)
    student = build(prepared)
    prepared.corpus.look_up(student.reader)
    rows = _reviewed(student, prepared, _judged(student, prepared))
    rows.sort(key=lambda row: (-row.score, row.row))
    disputed = sum(row.score > 0.5 for row in rows)
    logger.info("%s of %s rows have a score above 0.5.", f"{disputed:,}", f"{len(rows):,}")
    if path:
        write(path, rows)
    return rows


class _Judged(NamedTuple):
    """`outputs` is `(texts, labels)`, in the data's own units."""

    folds: list[Fold]
    calibration: Calibration
    outputs: np.ndarray
    dispute: Dispute
    unit: float


def _judged(student: TorchPredictor, prepared: Prepared) -> _Judged:
    objective, answers = prepared.task.objective, answers_of(prepared)
    centre, unit = objective.scaling(answers["labels"]) or (0, 1)
    if (centre, unit) != (0, 1):
        answers["labels"] = ((answers["labels"] - centre) / unit).astype(np.float32)
    truth, every = answers["labels"], np.arange(len(prepared.examples))
    fitter, places = HeadFitter(student, prepared, every, answers), dealt(prepared, _FOLDS)
    if not places.any():
        raise InputError(f"{prepared.name} has only copies of one text, so nothing to judge it by.")
    learnt = np.ones(len(truth), bool)
    for _ in range(2):
        folds = list(cross_validated(student, prepared, fitter, answers, places, learnt))
        parts, usual = in_order(folds), usual_weights(len(prepared.labels))
        found = objective.calibrate([part[learnt] for part in parts], truth[learnt], usual)
        outputs = student.labels.outputs(np.stack(parts, -1) @ np.array(found.weights) + found.bias)
        dispute = objective.dispute(outputs, truth)
        learnt = dispute.scores <= max(_SURELY_WRONG, np.median(dispute.scores))
    return _Judged(folds, found, outputs * unit + centre, dispute, unit)


def _reviewed(student: TorchPredictor, prepared: Prepared, judged: _Judged) -> list[ReviewedRow]:
    words, dispute = dict[int, list[ScoredText]](), judged.dispute
    is_disputed = dispute.contrasts.any(1) & (np.array(prepared.corpus.lengths) > 0)
    for fold in judged.folds:
        if len(rows := fold.rows[is_disputed[fold.rows]]):
            _become(student, fold, judged)
            texts = [prepared.examples[row].text for row in rows]
            found = _words_for(student, texts, dispute.contrasts[rows].astype(np.float32))
            words |= dict(zip(rows.tolist(), found, strict=True))
    outputs = Outputs(judged.outputs, student.labels)
    return [
        ReviewedRow(each.row, each.text, each.answer, outputs.answer(i), score, words.get(i, []))
        for i, (each, score) in enumerate(
            zip(prepared.examples, dispute.scores.tolist(), strict=True)
        )
    ]


def _become(student: TorchPredictor, fold: Fold, judged: _Judged) -> None:
    """Make the student the very model that judged a fold."""
    student.model.votes, found = None, judged.calibration
    fold.head.put_in(student)
    rescale_output(student.model, found.weights[0], found.bias)
    if fold.votes:
        add_votes(student.model, fold.votes, found.weights[1], megabytes=1e6)
    rescale_output(student.model, judged.unit, 0)
    student.model.config.value_spread = None if judged.unit == 1 else 2 * judged.unit


class _EachItsOwn(Question):
    """A question that differs from text to text."""

    def __init__(self, contrasts: np.ndarray) -> None:
        self._contrasts = contrasts

    def comparison(self, logits: np.ndarray) -> Comparison:
        return Comparison(np.abs(self._contrasts).argmax(1), None, self._contrasts)


def _words_for(
    student: TorchPredictor, texts: list[str], contrasts: np.ndarray
) -> list[list[ScoredText]]:
    split = student.split(texts)
    forms = [text.forms for text in split]
    lengths = np.array(list(map(len, forms)))
    terms = student.part_reader(forms, contrasts)(np.arange(lengths.sum()), lengths)
    inspection = Inspection(student.logits(forms), None, Attribution(terms))
    found = shapley(ExplainerInput(student, forms, inspection, contrasts))
    question = _EachItsOwn(contrasts)
    return [
        [
            ScoredText(each.text, each.start, each.end, each.score)
            for each in sides(own)[0].strongest
        ]
        for own in to_explanations(student.labels, split, question, inspection, "shapley", found)
    ]
