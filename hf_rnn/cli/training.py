"""`hf-rnn train`."""

import functools
import gc
import importlib
from typing import Annotated

from typer import Argument, Option

from ..files.text import DEFAULT_ENCODING
from . import options


@functools.cache
def import_training() -> None:
    """Import torch and transformers, and keep the garbage collector away from their objects.

    These live as long as the process, and searching them would take a tenth of a small run's time.
    """
    gc.disable()
    try:
        importlib.import_module("..training.run", __package__)
        gc.freeze()
    finally:
        gc.enable()


def train(
    out: options.Out,
    data: Annotated[
        list[str] | None,
        Argument(
            metavar="[DATA]...",
            help=f"{options.DATA_HELP} Of several, a later one's label for a text replaces an "
            "earlier one's. With --labels, it may be left out.",
        ),
    ] = None,
    labels: options.Labels = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="default, iram, thesis-ch3, thesis-ch5, or a TOML file."),
    ] = None,
    settings: options.Settings = None,
    from_: Annotated[
        str | None,
        Option("--from", metavar="MODEL", help="A model to fine-tune, or add labels to."),
    ] = None,
    valid: Annotated[
        str | None,
        Option(
            metavar="DATA", help="Validation data. By default DATA is split or cross-validated."
        ),
    ] = None,
    vectors: options.Vectors = None,
    language: options.Language = None,
    seed: options.Seed = 0,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    teacher: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="A chat model at --teacher-url, a Hugging Face classifier, or a plain encoder to "
            "fine-tune first.",
        ),
    ] = None,
    teacher_url: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="An OpenAI-compatible chat endpoint. Its key is read from HF_RNN_TEACHER_KEY.",
        ),
    ] = None,
    teacher_calls: Annotated[
        int | None,
        Option(metavar="N", help="The most texts to ask the teacher about. For a chat model, 600."),
    ] = None,
    unlabelled: Annotated[
        str | None,
        Option(metavar="FILE", help="More texts to learn from: a table, or one a line."),
    ] = None,
    teacher_label: Annotated[
        list[str] | None,
        Option(metavar="THEIRS=OURS", help="Pair labels whose names differ. Repeatable."),
    ] = None,
    multi_label: options.MultiLabel = False,
    regression: options.Regression = False,
    ignore_words: Annotated[
        str | None,
        Option(
            metavar="WORD,WORD|FILE", help="Words that the model is to leave out of every text."
        ),
    ] = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    weight_column: Annotated[
        str | None, Option(metavar="NAME", help="The column that says how much each row counts.")
    ] = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Train a classifier on labelled texts, or from the labels' names alone."""
    import_training()
    from ..training import run

    run.train(
        data or None,
        out=out,
        labels=labels,
        recipe=recipe,
        set=options.parse_settings(settings),
        from_=from_,
        valid=valid,
        vectors=vectors,
        language=language,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        teacher=teacher,
        teacher_url=teacher_url,
        teacher_calls=teacher_calls,
        unlabelled=unlabelled,
        teacher_label=dict(
            options.sides(pair, "--teacher-label takes THEIRS=OURS, such as LABEL_1=positive")
            for pair in teacher_label or []
        ),
        multi_label=multi_label,
        regression=regression,
        ignore_words=ignore_words,
        text_column=text_column,
        label_column=label_column,
        weight_column=weight_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
        device=device,
    )
