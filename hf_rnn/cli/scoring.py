"""`hf-rnn evaluate` and `hf-rnn audit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..classifier import Classifier
from ..files.text import DEFAULT_ENCODING
from ..files.writing import WRITERS, check_destination, write_bytes, write_table
from ..reports import terminal, terminal_audit, terminal_labelling
from ..tasks import task_of
from . import options
from .streams import report


def evaluate(
    model: options.Model,
    data: options.Data,
    split: options.Split = None,
    baseline: Annotated[
        str | None, Option(metavar="MODEL", help="Another model to compare it with, row by row.")
    ] = None,
    label_map: options.LabelMap = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Score a model on labelled texts."""
    classifier = Classifier.named(model, device)
    result = classifier.evaluate(
        data,
        split=split,
        baseline=baseline and Classifier.named(baseline, device),
        label_map=options.parse_label_map(label_map),
        text_column=text_column,
        label_column=label_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
    )
    shown = result if as_json else task_of(classifier.predictor.labels).describe(result)
    report(shown, terminal.evaluation, as_json)
    if result.baseline and not as_json:
        report(result.baseline, terminal_labelling.comparison, as_json)


def audit(
    model: options.Model,
    data: options.Data,
    split: options.Split = None,
    methods: Annotated[
        str | None,
        Option(
            metavar="A,B",
            help="Run these on every explained text. By default all, the slow ones on a sample.",
        ),
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Audit a random sample of N texts.")
    ] = None,
    lexicon: Annotated[
        str | None,
        Option(
            metavar="DIR",
            help="A folder with positive-words.txt and negative-words.txt, or opinion_lexicon.",
        ),
    ] = None,
    html: options.Html = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the per-text rows: .csv, .tsv, .jsonl or .xlsx."),
    ] = None,
    label_map: options.LabelMap = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Find where a model fails, and test whether its explanations are true of it."""
    from ..auditing.audit import audit as run_audit
    from ..reports.html import audit_page

    if html:
        check_destination(html, sources=[data])
    if out:
        check_destination(out, WRITERS, sources=[data])
    result = run_audit(
        Classifier.named(model, device),
        data,
        split=split,
        label_map=options.parse_label_map(label_map),
        methods=methods,
        limit=limit,
        lexicon=lexicon,
        text_column=text_column,
        label_column=label_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
    )
    if html:
        write_bytes(html, audit_page(result, Path(model).name).encode())
    if out:
        write_table(out, result.rows)
    report(result, terminal_audit.audit, as_json)
