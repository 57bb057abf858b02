"""`--labels`: names between commas, or a file of them, perhaps with descriptions."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ...core.errors import InputError, first_line, listing
from ...core.normalization import clean_label
from ...files.columns import cell_text
from ...files.grids import read_delimited
from ...files.headers import LABEL_NAMES, best_separator, name_key
from ...files.tables import Table, is_named_as_table, read_table
from ...files.text import read_lines, read_text
from ...tasks.examples import ordered_labels
from ...tasks.label_cells import unwrapped

LabelList = str | os.PathLike[str] | Iterable[object] | Mapping[str, str | None] | None
Pairs = Sequence[tuple[object, object]]

_NAME_COLUMNS = (*LABEL_NAMES, "name")
_DESCRIPTION_COLUMNS = ("description", "definition", "meaning")
_COLUMNS = (*_NAME_COLUMNS, *_DESCRIPTION_COLUMNS)
_BULLET = re.compile(r"^([-*•]|\d+[.)]) +")
_HOW = 'Write one label a line, as "name" or as "name: description".'


def listed_labels(given: LabelList, encoding: str) -> dict[str, str]:
    """`--labels`, as each name's description, which may be empty."""
    if given is None:
        return {}
    pairs: Pairs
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
        if name is not None and (label := clean_label(name)):
            listed[label] = f"{listed.get(label, '')} {description or ''}".strip()
    if not listed:
        raise InputError("--labels names no label. Give names between commas, or a file of them.")
    ordered_labels(listed, "--labels")
    return listed


def _pairs_in(path: Path, encoding: str) -> Pairs:
    if (suffix := path.suffix.lower()) in (".json", ".yaml", ".yml"):
        text = read_text(path, encoding)
        try:  # This loader reads every value as a string, so "no" does not become false.
            content = json.loads(text) if suffix == ".json" else yaml.load(text, yaml.BaseLoader)
        except (ValueError, yaml.YAMLError, RecursionError) as error:
            raise InputError(
                f"{path} is not valid {suffix[1:].upper()}: {first_line(error)}"
            ) from error
        return _pairs_of_records(content, path)
    if is_named_as_table(path):
        return _pairs_of_table(read_table(path, encoding, names=_COLUMNS))
    lines = [line.strip() for line in read_lines(path, encoding)]
    if best_separator(lines[:1], ",;\t", _COLUMNS)[1].asked > 1:
        rows = read_delimited(path, encoding, _COLUMNS)
        return _pairs_of_table(Table.of(str(path), next(rows, {}), rows))
    return _pairs_of_lines([line for line in lines if line and not re.match("#+ |```", line)], path)


def _pairs_of_records(content: Any, path: Path) -> Pairs:
    """Of a list or a mapping, which may stand under one key, such as `labels`."""
    values = list(content.values()) if isinstance(content, dict) else []
    if len(values) == 1 and isinstance(values[0], (list, dict)):
        content = values[0]
    items = (
        [{key: value} for key, value in content.items()] if isinstance(content, dict) else content
    )
    pairs: list[tuple[object, object]] = []
    for item in items if isinstance(items, list) else [items]:
        fields = (
            {name_key(key): value for key, value in item.items()} if isinstance(item, dict) else {}
        )
        name, description = (
            next((fields[key] for key in keys if key in fields), None)
            for keys in (_NAME_COLUMNS, _DESCRIPTION_COLUMNS)
        )
        if isinstance(content, dict) or (name is None and len(fields) == 1):
            ((name, description),) = item.items()
        pairs.append((name, description) if fields else (item, ""))
        if pairs[-1][0] is None or any(isinstance(each, (list, dict)) for each in pairs[-1]):
            raise InputError(
                f"{path} holds {listing([item])}, which is no label. Give it a list of names, or "
                "each name with its description."
            )
    return pairs


def _pairs_of_lines(lines: list[str], path: Path) -> Pairs:
    if any(map(_BULLET.match, lines)):
        for line in lines:
            if not (_BULLET.match(line) or line.endswith(":")):
                raise InputError(f'{path} is a list, but "{listing([line])}" is no item. {_HOW}')
        lines = [_BULLET.sub("", line) for line in lines if _BULLET.match(line)]
    elif lines and name_key(lines[0].rstrip(":")) in (*_NAME_COLUMNS[:2], "classes", "categories"):
        lines = lines[1:]
    lines = [re.sub(r"^(\*\*[^*]+):\*\*", r"\1**:", line) for line in lines]
    parts = [[*re.split(r"\t|:(?:\s|$)", line, maxsplit=1), None][:2] for line in lines]
    if all(description is None for _, description in parts):
        if len(lines) == 1 or any(line.endswith(",") for line in lines):
            return [(unwrapped(name.strip()), "") for name in ",".join(lines).split(",")]
        for mark in (r"\s[-–—=]\s", ",", r"\|"):
            firsts = {
                re.split(mark, line.lstrip("|"))[0] for line in lines if re.search(mark, line)
            }
            if lines and len(firsts) == len(lines):
                raise InputError(
                    f'In {path}, "{listing(lines[:1])}" could be one name, or more than that. '
                    f"{_HOW} If it is one name, end it with a colon."
                )
    return [(unwrapped(str(name).strip()), description) for name, description in parts]


def _pairs_of_table(table: Table) -> Pairs:
    columns = {name_key(column): column for column in table.columns}
    name, description = (
        next((columns[each] for each in usual if each in columns), "")
        for usual in (_NAME_COLUMNS, _DESCRIPTION_COLUMNS)
    )
    if not name:
        raise InputError(
            f'{table.name} has no column "label". Its columns are: {listing(table.columns)}. '
            'Give it the header "label", and "description" if it has those.'
        )
    return [
        (cell_text(table, row[name], name), cell_text(table, row.get(description), description))
        for row in table.rows
    ]
