"""`hf-rnn predict` and `hf-rnn explain`."""

import logging
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..explainers import METHODS
from ..files.columns import Columns
from ..files.tables import Row
from ..files.text import DEFAULT_ENCODING
from ..files.writing import WRITERS, check_destination, write_bytes, write_table
from ..loading import load_classifier
from ..reports import terminal
from ..reports.highlights import Result, by_label, needs_runner_up
from ..results.explanation import Explanation, Prediction
from ..runtime.labels import RUNNER_UP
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
    min_score: Annotated[
        float | None,
        Option(metavar="P", help="Leave the label empty where its probability is below this."),
    ] = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Label texts."""
    if out:
        check_destination(out, WRITERS, source=file)
    rows, classifier = (
        input_rows(texts, file, Columns(text_column, None, encoding, sheet, subset)),
        load_classifier(model, device),
    )
    results, several = (
        in_chunks(rows, partial(classifier.predict, min_score=min_score)),
        classifier._predictor().labels.is_multi_label,
    )
    if out:
        write_table(
            out,
            (
                _with_prediction(row, result, out.suffix.lower() != ".jsonl", several)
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
    against: Annotated[
        str | None,
        Option(
            metavar="LABEL|runner-up",
            help="Explain why the target and not this label. By default, not any of the others.",
        ),
    ] = None,
    html: options.Html = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw a .png, .svg or .pdf.")
    ] = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Label texts, and show which words decided."""
    if html:
        check_destination(html, source=file)
    if plot:
        check_destination(plot, (".png", ".svg", ".pdf"))
    rows = input_rows(texts, file, Columns(text_column, None, encoding, sheet, subset))
    kept = []
    run = partial(load_classifier(model, device).explain, method=method, target=target)
    is_shown = bool(html) or not as_json
    for (result, runner_up), _ in in_chunks(rows, partial(_explained, run, against, is_shown)):
        view = result | {"runner_up": runner_up}
        report(result if as_json else view, terminal.explanation, as_json)
        if html or plot:
            kept.append(view)
    if html:
        from ..reports.html import explanations_page

        write_bytes(html, explanations_page(kept, Path(model).name).encode())
    if plot and kept:
        from ..reports.plots import explanations

        panels = [part for view in kept for part in by_label(view)]
        if len(panels) > _PLOTTED_TEXTS:
            logger.warning("%s shows only the first %d texts.", plot, _PLOTTED_TEXTS)
        write_bytes(plot, explanations(panels[:_PLOTTED_TEXTS], plot.suffix.lower()[1:]))


def _explained(
    run: Callable[..., list[Explanation]], against: str | None, is_shown: bool, texts: list[str]
) -> list[tuple[Result, Result | None]]:
    """Each text's explanation, and if it will be shown, the one against its runner-up too."""
    results = list(map(asdict, run(texts, against=against)))
    if not (is_shown and needs_runner_up(results[0])):
        return [(result, None) for result in results]
    return list(zip(results, map(asdict, run(texts, against=RUNNER_UP)), strict=True))


def _with_prediction(row: Row, result: Prediction, flat: bool, is_multi_label: bool) -> Row:
    """The row, then the prediction. Where names would clash, ours start with `predicted_`."""
    scores = (
        {f"score_{label}": score for label, score in result.scores.items()}
        if flat
        else {"scores": result.scores}
    )
    labels = {"labels": result.labels} if is_multi_label else {}
    added = {
        "label": result.label,
        **labels,
        "score": result.score,
        **scores,
        "truncated": result.truncated,
    }
    taken = {str(column).casefold() for column in row}
    while any(key.casefold() in taken for key in added):
        added = {f"predicted_{key}": value for key, value in added.items()}
    return row | added
