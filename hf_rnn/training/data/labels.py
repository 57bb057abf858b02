"""Which labels a run's model gets, and what their names say about them."""

import json
import logging
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...core.errors import InputError, listing
from ...core.labels import Labels
from ...core.normalization import clean_label
from ...files.columns import LABEL_NAMES, cell_text, named
from ...files.headers import name_key
from ...files.tables import is_named_as_table, read_table
from ...files.text import read_lines, read_text
from ...tasks.examples import Example, loose_label, ordered_labels, respelt
from ...tasks.task import Task

logger = logging.getLogger(__name__)

LabelList = str | os.PathLike[str] | Iterable[object] | Mapping[str, str | None] | None

_NAME_COLUMNS = (*LABEL_NAMES, "name")
_DESCRIPTION_COLUMNS = ("description", "definition", "meaning")
_NEW_WORD = re.compile(
    r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z])"
)
_BULLET = re.compile(r"^([-*•]|\d+[.)]) +")
_EMPTY_WORDS = re.compile(r"(label|class|category|topic|intent|cluster|group|type|tag|id|\w)?\d*")


def listed_labels(given: LabelList, encoding: str) -> dict[str, str]:
    """`--labels`, as each name's description, which may be empty."""
    if given is None:
        return {}
    pairs: Sequence[tuple[object, object]]
    if not isinstance(given, (str, os.PathLike)):
        pairs = (
            list(given.items()) if isinstance(given, Mapping) else [(each, "") for each in given]
        )
    elif os.path.isfile(path := Path(given).expanduser()):
        pairs = _pairs_in(path, encoding)
    elif not isinstance(given, str) or re.fullmatch(
        r"[^,]+\.(txt|[ct]sv|jsonl?|xlsx|ya?ml)", given
    ):
        raise InputError(f"The file {given}, of labels, does not exist. Check the path.")
    else:
        pairs = [(name, "") for name in given.split(",")]
    listed: dict[str, str] = {}
    for name, description in pairs:
        if name is not None and (label := clean_label(name)) and not label.startswith("```"):
            listed[label] = f"{listed.get(label, '')} {description or ''}".strip()
    if not listed:
        raise InputError("--labels names no label. Give names between commas, or a file of them.")
    ordered_labels(listed, "--labels")
    return listed


def _pairs_in(path: Path, encoding: str) -> Sequence[tuple[object, object]]:
    if path.suffix.lower() == ".json":
        try:
            content = json.loads(read_text(path, encoding))
        except (json.JSONDecodeError, RecursionError):
            content = None  # The reader of tables says what is wrong with it.
        items = content.values() if isinstance(content, dict) else content
        if isinstance(content, (dict, list)) and not any(
            isinstance(i, (dict, list)) for i in items
        ):
            return list(content.items()) if isinstance(content, dict) else [(i, "") for i in items]
    if not is_named_as_table(path):
        lines = [_BULLET.sub("", line.strip()) for line in read_lines(path, encoding)]
        lines = [line for line in lines if line and not line.startswith("# ")]
        parts = [[*re.split(r"\t|:(?:\s|$)", line, maxsplit=1), ""][:2] for line in lines]
        if len(parts) == 1 and not parts[0][1]:
            return [(name, "") for name in lines[0].split(",")]
        return [(name, description) for name, description in parts]
    table = read_table(path, encoding, names=_NAME_COLUMNS + _DESCRIPTION_COLUMNS)
    columns = {name_key(column): column for column in table.columns}
    name, description = (
        next((columns[each] for each in usual if each in columns), "")
        for usual in (_NAME_COLUMNS, _DESCRIPTION_COLUMNS)
    )
    if not name:
        raise InputError(
            f'{path} has no column "label". Its columns are: {listing(table.columns)}. Give it the '
            'header "label", and "description" if it has those.'
        )
    return [
        (cell_text(table, row[name], name), cell_text(table, row.get(description), description))
        for row in table.rows
    ]


def in_words(label: str, description: str = "") -> str:
    """A text that stands for a label. One such as `0` or `LABEL_3` says nothing."""
    words = re.sub(r"[_\s.,/|&:;#()-]+", " ", _NEW_WORD.sub(" ", label)).split()
    is_code = all(word.isascii() and _EMPTY_WORDS.fullmatch(word.lower()) for word in words)
    return " ".join([*([] if is_code else words), description]).strip()


def settled_labels(
    task: Task,
    examples: list[Example],
    listed: Mapping[str, str],
    start: Labels | None,
    name: str,
    columns: Sequence[str] | str | None,
) -> tuple[dict[str, str], list[Example]]:
    """The model's labels, each `in_words`, and the examples with their labels spelt that way.

    Args:
        start: Those of the model that `--from` names. Unless the run is a new task, they all stay.
    """
    if not task.has_names:
        if listed:
            raise InputError("A regression model has no labels to name. Leave out --labels.")
        return dict.fromkeys(task.label_names(examples, name), ""), examples
    old = start.names if start and type(start) is task.labels else []
    spelling = {loose_label(label): label for label in old}
    listed = {spelling.get(loose_label(label), label): text for label, text in listed.items()}
    examples = respelt(examples, list(dict.fromkeys([*old, *listed])))
    found = {label for example in examples for label in example.labels}
    if listed and (unlisted := sorted(found - {*listed, *old})):
        raise InputError(
            f"{name} has labels that --labels lacks: {listing(unlisted)}. List them too, or mend "
            "their rows."
        )
    is_one_more = bool(old) and len(found) == 1
    own = list(listed) or (
        list(found) if is_one_more else task.label_names(examples, name, named(columns))
    )
    if old and (len(own) == 1 or set(old) & {*own, *found}):
        labels = list(dict.fromkeys([*old, *own]))
        ordered_labels(labels, f"With those of --from, {name}")
    elif len(labels := own) < 2:
        raise InputError(f'--labels names only "{own[0]}". A new model needs at least two.')
    elif start:
        logger.info(
            "None of these labels is one of the model's (%s), so this is a new task: the new model "
            "starts from its weights, and has none of its labels.",
            listing(start.names),
        )
    texts = {label: in_words(label, listed.get(label, "")) for label in labels}
    if mute := [label for label in labels if not (label in found or label in old or texts[label])]:
        raise InputError(
            f"These labels have no rows, and their names say nothing: {listing(mute)}. Add a row "
            "of each, or give --labels a file with a description of each."
        )
    logger.info("The labels are %s.", listing(labels, 30))
    return texts, examples
