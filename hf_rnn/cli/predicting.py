"""`hf-rnn predict` and `hf-rnn explain`."""

import logging
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..data.tables import DEFAULT_ENCODING, Row
from ..data.writing import WRITERS, check_destination, write_bytes, write_table
from ..explainers import METHODS
from ..inference.loading import load_classifier
from ..reports import terminal
from ..results.explanation import Prediction
from . import options
from .streams import in_chunks, input_rows, report

logger = logging.getLogger(__name__)

_PLOTTED_TEXTS = 12


def predict(
    model: options.Model,
    texts: options.Texts = None,
    file: options.Input = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the input's rows with predictions: .csv, .tsv, .jsonl or .xlsx.",
        ),
    ] = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Label texts."""
    if out:
        check_destination(out, WRITERS, source=file)
    results = in_chunks(
        input_rows(texts, file, text_column, encoding), load_classifier(model).predict
    )
    if out:
        write_table(
            out,
            (
                _with_prediction(row, result, flat=out.suffix.lower() != ".jsonl")
                for result, row in results
            ),
        )
        return
    for result, _ in results:
        report(vars(result), terminal.prediction, as_json)


def explain(
    model: options.Model,
    texts: options.Texts = None,
    file: options.Input = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{', '.join(METHODS)}. By default the model's own."),
    ] = None,
    target: Annotated[
        str | None,
        Option(metavar="LABEL", help="The label to explain. By default the predicted one."),
    ] = None,
    html: options.Html = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw a .png, .svg or .pdf.")
    ] = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
) -> None:
    """Label texts, and show which words decided."""
    if html:
        check_destination(html, source=file)
    if plot:
        check_destination(plot, (".png", ".svg", ".pdf"))
    rows = input_rows(texts, file, text_column, encoding)
    kept = []
    for explanation, _ in in_chunks(
        rows, partial(load_classifier(model).explain, method=method, target=target)
    ):
        result = asdict(explanation)
        report(result, terminal.explanation, as_json)
        if html or plot:
            kept.append(result)
    if html:
        from ..reports.html import explanations_page

        write_bytes(html, explanations_page(kept).encode())
    if plot and kept:
        from ..reports.plots import explanations

        if len(kept) > _PLOTTED_TEXTS:
            logger.warning("%s shows only the first %d texts.", plot, _PLOTTED_TEXTS)
        write_bytes(plot, explanations(kept[:_PLOTTED_TEXTS], plot.suffix.lower()[1:]))


def _with_prediction(row: Row, result: Prediction, flat: bool) -> Row:
    """The row, then the prediction. Where names would clash, ours start with `predicted_`."""
    scores = (
        {f"score_{label}": score for label, score in result.scores.items()}
        if flat
        else {"scores": result.scores}
    )
    added = {"label": result.label, "score": result.score, **scores, "truncated": result.truncated}
    taken = {str(column).casefold() for column in row}
    while any(key.casefold() in taken for key in added):
        added = {f"predicted_{key}": value for key, value in added.items()}
    return row | added
