"""`hf-rnn label`, `hf-rnn review` and `hf-rnn suggest`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from ..classifier import Classifier
from ..files.text import DEFAULT_ENCODING
from ..reports import terminal_labelling
from . import options
from .streams import report
from .training import import_training

logger = logging.getLogger(__name__)

_SHOWN_ROWS = 20

Out = Annotated[
    Path | None,
    Option(metavar="FILE", help="A new table to mend and train on: .csv, .tsv, .jsonl or .xlsx."),
]


def label(
    files: options.Inputs,
    out: Annotated[
        Path, Option(metavar="FILE", help="The table of answers. If it exists, you carry on.")
    ],
    labels: options.Labels = None,
    multi_label: options.MultiLabel = False,
    model: Annotated[
        Path | None, Option(metavar="DIR", help="Where the page saves. By default beside --out.")
    ] = None,
    port: Annotated[int, Option(metavar="N", help="With 0, a free one is taken.")] = 8765,
    language: options.Language = None,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
) -> None:
    """Label texts on a local page, while a model learns from each answer."""
    import_training()
    from ..labelling.page.run import label as run

    run(
        files,
        out=out,
        labels=labels,
        multi_label=multi_label,
        model=model,
        port=port,
        language=language,
        text_column=text_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
    )


def review(
    data: options.Data,
    out: Out = None,
    labels: options.Labels = None,
    multi_label: options.MultiLabel = False,
    regression: options.Regression = False,
    language: options.Language = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
) -> None:
    """Find the labels that are likeliest to be wrong."""
    import_training()
    from ..labelling.review import review as run

    rows = run(
        data,
        out=out,
        labels=labels,
        multi_label=multi_label,
        regression=regression,
        language=language,
        text_column=text_column,
        label_column=label_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
    )
    _show(rows if as_json else rows[:_SHOWN_ROWS], terminal_labelling.reviewed, out, as_json)
    if not (out or as_json) and len(rows) > _SHOWN_ROWS:
        logger.info("Those are the first %d rows. --out writes them all.", _SHOWN_ROWS)


def suggest(
    model: options.Model,
    files: options.Inputs,
    count: Annotated[int, Option(metavar="N", help="How many to pick.")] = 50,
    label: Annotated[
        str | None, Option(metavar="NAME", help="Hunt for texts of this label, such as a rare one.")
    ] = None,
    out: Out = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Pick the texts that are most worth labelling next."""
    from ..labelling.suggest import suggest as run

    rows = run(
        Classifier.named(model, device),
        files,
        count=count,
        label=label,
        out=out,
        text_column=text_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
    )
    _show(rows, terminal_labelling.suggested, out, as_json)


def _show(rows: Sequence[Any], view: Any, out: Path | None, as_json: bool) -> None:
    for row in rows if as_json or not out else ():
        report(row, view, as_json)
    if out:
        logger.info("Wrote %s. Mend its label column, and train on it as it is.", out)
