"""Arguments and options that several commands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..core.errors import InputError

Model = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A folder, a starter such as sentiment, or the Hub id of a classifier.",
    ),
]
DATA_HELP = (
    "A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, a folder per label, a benchmark or a Hub "
    "dataset."
)
Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
Texts = Annotated[list[str] | None, Argument(metavar="TEXT", help="Texts, each in quotes.")]
Inputs = Annotated[
    list[Path] | None,
    Option(
        "--input",
        metavar="FILE|FOLDER|GLOB",
        help="A table, a data set, or one text a line; - for standard input. Repeatable.",
    ),
]
Split = Annotated[
    str | None,
    Option(metavar="NAME", help="For data with splits. By default test, or else validation."),
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write a self-contained page.")]
TextColumn = Annotated[
    list[str] | None, Option(metavar="NAME", help="The column of texts. Repeat it to join several.")
]
LabelColumn = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="The column of labels. Repeat it if each label has its own."),
]
LabelMap = Annotated[
    list[str] | None,
    Option(metavar="MODEL_LABEL=DATA_LABEL", help="Pair labels whose names differ. Repeatable."),
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="Of a workbook. By default the first.")]
Subset = Annotated[str | None, Option(metavar="NAME", help="Of a Hub dataset that has several.")]
Device = Annotated[str | None, Option(metavar="NAME", help="Where to run the model, such as cuda.")]
Encoding = Annotated[str, Option(metavar="NAME", help="The file's encoding.")]
MinScore = Annotated[
    float | None,
    Option(metavar="P", help="Leave the label empty where its probability is below this."),
]
MinFamiliarity = Annotated[
    float | None,
    Option(
        metavar="P",
        help="Leave it empty for strange texts, at the cost of about this share of ordinary ones.",
    ),
]

Labels = Annotated[
    str | None,
    Option(metavar="A,B|FILE", help="The labels' names. In a file, each may have a description."),
]
MultiLabel = Annotated[
    bool, Option("--multi-label", help="A text may have several labels, or none.")
]
Regression = Annotated[
    bool, Option("--regression", help="The labels are numbers to predict, such as ratings.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to save the model in.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Replace one of the recipe's settings. Repeatable."),
]
Vectors = Annotated[
    str | None,
    Option(
        metavar="SOURCE",
        help="A Hub encoder, a spaCy model, a GloVe-style file, or random. "
        "By default english, which is bundled, or for other languages multilingual.",
    ),
]
Language = Annotated[
    str | None,
    Option(
        metavar="CODES",
        help="The texts' language, such as de, or several between commas. By default it is found "
        "from the texts.",
    ),
]
Seed = Annotated[int, Option(metavar="N", help="The random seed.")]
Resume = Annotated[bool, Option("--resume", help="Carry on an unfinished run.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace a model in --out once the new one is finished.")
]


def sides(assignment: str, usage: str) -> tuple[str, str]:
    left, equals, right = map(str.strip, assignment.partition("="))
    if not equals:
        raise InputError(f'{usage}, not "{assignment}".')
    return left, right


def parse_label_map(pairs: list[str] | None) -> dict[str, str]:
    usage = "--label-map takes MODEL_LABEL=DATA_LABEL, such as LABEL_1=positive"
    return dict(sides(pair, usage) for pair in pairs or [])


def parse_settings(assignments: list[str] | None) -> dict[str, Any]:
    """`KEY=VALUE` pairs, each value a TOML number or boolean, or else a string."""
    settings = {}
    for assignment in assignments or []:
        key, value = sides(assignment, "--set takes KEY=VALUE, such as epochs=3")
        literal = "0" + value if value.startswith(".") else value.lower()
        try:
            settings[key] = tomllib.loads(f"value = {literal}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = value
    return settings
