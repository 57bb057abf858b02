"""`hf-rnn predict` and `hf-rnn explain`."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from ..classifier import Classifier
from ..core.labels import RUNNER_UP
from ..core.results import UNFAMILIAR, Explanation, Prediction
from ..explainers import METHODS
from ..files.columns import Columns
from ..files.grids import Row
from ..files.text import DEFAULT_ENCODING
from ..files.writing import WRITERS, check_destination, is_flat, write_bytes, write_table
from ..reports import terminal
from ..reports.columns import explanation_columns, prediction_columns, with_columns
from ..reports.highlights import Card, by_label, is_unfamiliar, needs_runner_up
from . import options
from .streams import in_chunks, input_rows, report

logger = logging.getLogger(__name__)

_PLOTTED_TEXTS, _STRANGE_SHARE = 12, 0.25


def predict(
    model: options.Model,
    texts: options.Texts = None,
    files: options.Inputs = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the input's rows with predictions: .csv, .tsv, .jsonl or .xlsx.",
        ),
    ] = None,
    min_score: options.MinScore = None,
    min_familiarity: options.MinFamiliarity = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Label texts."""
    if out:
        check_destination(out, WRITERS, sources=files)
    classifier = Classifier.named(model, device)
    rows = input_rows(
        texts, files, classifier.columns(Columns(text_column, None, encoding, sheet, subset))
    )
    run = partial(classifier.predict, min_score=min_score, min_familiarity=min_familiarity)
    results = _counting_strangers(in_chunks(rows, run))
    if out:
        columns = partial(
            prediction_columns, fields=classifier.predictor.labels.columns, is_flat=is_flat(out)
        )
        write_table(out, (with_columns(row, columns(result)) for result, row in results))
        return
    for result, _ in results:
        report(result, terminal.prediction, as_json)


def explain(
    model: options.Model,
    texts: options.Texts = None,
    files: options.Inputs = None,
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
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the input's rows with their top words: .csv, .tsv, .jsonl or .xlsx.",
        ),
    ] = None,
    min_score: options.MinScore = None,
    min_familiarity: options.MinFamiliarity = None,
    html: options.Html = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Also draw a .png, .svg or .pdf.")
    ] = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Label texts, and show which words decided."""
    if out:
        check_destination(out, WRITERS, sources=files)
    if html:
        check_destination(html, sources=files)
    if plot:
        check_destination(plot, (".png", ".svg", ".pdf"))
    classifier = Classifier.named(model, device)
    rows = input_rows(
        texts, files, classifier.columns(Columns(text_column, None, encoding, sheet, subset))
    )
    run = partial(
        classifier.explain,
        method=method,
        target=target,
        min_score=min_score,
        min_familiarity=min_familiarity,
    )
    is_shown, kept = bool(html) or not (as_json or out), []

    def cards() -> Iterator[tuple[Card, Row]]:
        found = in_chunks(rows, partial(_explained, run, against, is_shown))
        for number, ((result, runner_up), row) in enumerate(found, start=1):
            card = Card(result, runner_up, number if files else None)
            if html or (plot and number <= _PLOTTED_TEXTS + 1):
                kept.append(card)
            yield card, row

    if out:
        columns = partial(
            explanation_columns, fields=classifier.predictor.labels.columns, is_flat=is_flat(out)
        )
        write_table(out, (with_columns(row, columns(card.explanation)) for card, row in cards()))
    else:
        for card, _ in cards():
            report(card.explanation if as_json else card, terminal.explanation, as_json)
    if html:
        from ..reports.html import explanations_page

        write_bytes(html, explanations_page(kept, Path(model).name).encode())
    if plot and kept:
        from ..reports.plots import explanations

        panels = [part for card in kept for part in by_label(card.explanation)]
        if len(panels) > _PLOTTED_TEXTS:
            logger.warning("%s shows only the first %d texts.", plot, _PLOTTED_TEXTS)
        write_bytes(plot, explanations(panels[:_PLOTTED_TEXTS], plot.suffix.lower()[1:]))


def _counting_strangers(
    results: Iterator[tuple[Prediction, Row]],
) -> Iterator[tuple[Prediction, Row]]:
    """A line of `predict` does not show the familiarity, so say if most answers were guesses."""
    answered = strangers = 0
    for result, row in results:
        has_answer = bool(result.labels) or result.value is not None
        answered, strangers = answered + has_answer, strangers + has_answer * is_unfamiliar(result)
        yield result, row
    if strangers > _STRANGE_SHARE * answered:
        logger.warning(
            "%s unlike the model's training texts, so its answers there mean little. To leave such "
            "texts unanswered, add --min-familiarity %g.",
            "The text is" if answered == 1 else f"{strangers:,} of {answered:,} texts are",
            UNFAMILIAR,
        )


def _explained(
    run: Callable[..., list[Explanation]], against: str | None, is_shown: bool, texts: list[str]
) -> list[tuple[Explanation, Explanation | None]]:
    """Each text's explanation, and if it will be shown, the one against its runner-up too."""
    results = run(texts, against=against)
    if not (is_shown and needs_runner_up(results[0])):
        return [(result, None) for result in results]
    return list(zip(results, run(texts, against=RUNNER_UP), strict=True))
