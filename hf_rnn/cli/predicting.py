"""`hf-rnn predict` and `hf-rnn explain`."""

import logging
import os
import sys
from collections.abc import Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from tqdm import tqdm
from typer import Option

from ..core.errors import InputError
from ..core.labels import RUNNER_UP
from ..core.results import Explanation
from ..corpus.files import Job, chunks_of, inputs_of, write_results
from ..corpus.tally import Tally
from ..explainers import METHODS
from ..files.columns import Columns
from ..files.text import DEFAULT_ENCODING
from ..files.writing import WRITERS, check_destination, write_bytes
from ..reports import terminal
from ..reports.highlights import Card, by_label, needs_runner_up
from ..reports.safe_text import printable
from . import options
from .streams import report

logger = logging.getLogger(__name__)

_PLOTTED_TEXTS = 12

Out = Annotated[
    str | None,
    Option(
        metavar="FILE|FOLDER/",
        help="Write the input's rows with the results: .csv, .tsv, .jsonl (each may end in .gz or "
        ".zst), .parquet or .xlsx. A folder gets a file for each input.",
    ),
]
Resume = Annotated[
    bool, Option("--resume", help="Skip the inputs that this model has finished in that folder.")
]


def predict(
    model: options.Model,
    texts: options.Texts = None,
    files: options.Inputs = None,
    out: Out = None,
    resume: Resume = False,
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
    _check_resume(resume, out)
    limits = {"min_score": min_score, "min_familiarity": min_familiarity}
    job = Job(model, device, Columns(text_column, None, encoding, sheet, subset), False, limits)
    if out:
        _write(job, texts, files, out, resume)
        return
    fields, tally = job.classifier.predictor.labels.columns, Tally()
    view = partial(terminal.prediction, has_labels="value" not in fields)
    for some, _ in chunks_of(inputs_of(texts, files), job.columns):
        tally.count_results(results := job.classifier.predict(some, **job.options), fields)
        for result in results:
            report(result, view, as_json)
    tally.warn_of_guesses()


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
    out: Out = None,
    resume: Resume = False,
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
    _check_resume(resume, out)
    if (html or plot) and _is_folder(out):
        raise InputError("--html and --plot show one input's texts. Name a file with --out.")
    if html:
        check_destination(html, sources=files)
    if plot:
        check_destination(plot, (".png", ".svg", ".pdf"))
    asked = {"method": method, "target": target, "against": against}
    limits = {"min_score": min_score, "min_familiarity": min_familiarity}
    job = Job(
        model, device, Columns(text_column, None, encoding, sheet, subset), True, asked | limits
    )
    numbers, kept = count(1), list[Card]()

    def show(results: list[Explanation]) -> None:
        """A text that people will see is explained against its runner-up too."""
        others: Sequence[Explanation | None] = [None] * len(results)
        if (html or not (as_json or out)) and needs_runner_up(results[0]):
            again: dict[str, Any] = job.options | {"against": RUNNER_UP}
            others = job.classifier.explain([result.text for result in results], **again)
        for result, runner_up, number in zip(results, others, numbers, strict=False):
            card = Card(result, runner_up, number if files else None)
            if html or (plot and number <= _PLOTTED_TEXTS + 1):
                kept.append(card)
            if not out:
                report(result if as_json else card, terminal.explanation, as_json)

    if out:
        job.on_explained = show if html or plot else None
        _write(job, texts, files, out, resume)
    else:
        for some, _ in chunks_of(inputs_of(texts, files), job.columns):
            show(job.classifier.explain(some, **job.options))
    if html:
        from ..reports.html import explanations_page

        write_bytes(html, explanations_page(kept, Path(model).name).encode())
    if plot and kept:
        from ..reports.plots import explanations

        panels = [part for card in kept for part in by_label(card.explanation)]
        if len(panels) > _PLOTTED_TEXTS:
            logger.warning("%s shows only the first %d texts.", plot, _PLOTTED_TEXTS)
        write_bytes(plot, explanations(panels[:_PLOTTED_TEXTS], plot.suffix.lower()[1:]))


def _write(
    job: Job, texts: list[str] | None, files: list[Path] | None, out: str, resume: bool
) -> None:
    inputs, faults = inputs_of(texts, files), list[str]()
    if _is_folder(out):
        from ..corpus.shards import write_shards

        if not files:
            raise InputError("A folder as --out gets a file for each --input. Name a file instead.")
        tally, faults = write_shards(job, files, Path(out), resume)
    else:
        check_destination(Path(out), WRITERS, sources=[e for e in inputs if isinstance(e, Path)])
        with tqdm(unit=" texts", unit_scale=True, leave=False, disable=None, delay=3) as bar:
            tally = write_results(job, inputs, Path(out), bar.update)
    for line in tally.summary().split("\n") if files else ():
        logger.info(line)
    tally.warn_of_guesses()
    for fault in faults:
        print(f"Error: {printable(fault)}", file=sys.stderr)
    if faults:
        which = "1 file was" if len(faults) == 1 else f"{len(faults):,} files were"
        raise InputError(
            f"{which} left out, and the rest are done. Mend what is named above, and add --resume."
        )


def _is_folder(out: str | None) -> bool:
    return out is not None and (out.endswith(("/", os.sep)) or os.path.isdir(out))


def _check_resume(resume: bool, out: str | None) -> None:
    if resume and not _is_folder(out):
        raise InputError("--resume needs a folder as --out, such as --out scored/.")
