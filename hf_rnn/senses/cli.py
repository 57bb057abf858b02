"""`hf-rnn senses`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ..cli import options
from ..cli.streams import report
from ..files.text import DEFAULT_ENCODING
from ..loading import load_tagger
from . import terminal

app = Typer(help="Train and use models of word senses.", no_args_is_help=True)


@app.command()
def train(
    corpus: Annotated[
        str,
        Argument(
            metavar="CORPUS",
            help="A text file with a paragraph a line, a folder of them, a table or a Hub dataset.",
        ),
    ],
    out: options.Out,
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE", help="senses, thesis-ch4, or a TOML file.")
    ] = None,
    settings: options.Settings = None,
    vectors: options.Vectors = None,
    language: Annotated[
        str | None,
        Option(metavar="CODE", help="The corpus's language, as spaCy names it. By default en."),
    ] = None,
    seed: options.Seed = 0,
    resume: options.Resume = False,
    overwrite: options.Overwrite = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Train a sense model on unlabelled text."""
    from .training.run import train_senses

    train_senses(
        corpus,
        out=out,
        recipe=recipe,
        set=options.parse_settings(settings),
        vectors=vectors,
        language=language,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        text_column=text_column,
        encoding=encoding,
        sheet=sheet,
        subset=subset,
        device=device,
    )


@app.command()
def tag(
    model: options.Model,
    texts: Annotated[list[str], Argument(metavar="TEXT", help="Texts, each in quotes.")],
    as_json: options.Json = False,
    device: options.Device = None,
) -> None:
    """List the senses of each word in context."""
    for tagged in load_tagger(model, device).tag(texts):
        report(tagged, terminal.tagged_text, as_json)


@app.command()
def word(
    model: options.Model,
    word: Annotated[str, Argument(metavar="WORD")],
    file: Annotated[
        Path | None,
        Option("--input", metavar="FILE", help="Texts in which to find uses of the word."),
    ] = None,
    as_json: options.Json = False,
    text_column: options.TextColumn = None,
    encoding: options.Encoding = DEFAULT_ENCODING,
    sheet: options.Sheet = None,
    subset: options.Subset = None,
    device: options.Device = None,
) -> None:
    """Show a word's senses, or with --input, group its uses in a corpus by sense."""
    result = load_tagger(model, device).word(
        word, input=file, text_column=text_column, encoding=encoding, sheet=sheet, subset=subset
    )
    view = terminal.word_senses if file is None else terminal.word_uses
    report(result, view, as_json)


@app.command()
def evaluate(
    model: options.Model, as_json: options.Json = False, device: options.Device = None
) -> None:
    """Score a sense model on SCWS and WiC, and on CoarseWSD if HF_RNN_DATA has it."""
    report(load_tagger(model, device).evaluate(), terminal.evaluation, as_json)
