"""The `--out` table, which holds every answer, and which a spreadsheet may change at any time."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ...core.errors import InputError
from ...files.columns import Columns
from ...files.grids import Row
from ...files.headers import is_blank, name_key
from ...files.tables import NoRowsError, Table, read_table
from ...files.writing import write_table
from ...tasks.examples import Example, text_key
from ...tasks.task import Task

# Why a text was shown: at random and without a guess, or for what it teaches.
GAUGE, PICKED = "gauge", "picked"
SKIPPED = "ignore"  # In the column `answer`, as Prodigy has it. `train` leaves such a row out.
_COLUMNS = ("text", "label", "answer", "chosen", "revision")


def id_of(text: str) -> str:
    """It is the same in every run, and the order of the ids is a random order of the texts."""
    return hashlib.blake2b(text_key(text).encode(), digest_size=8).hexdigest()


def new_row(text: str, own: Row) -> Row:
    """With the pile's columns. One whose name the table needs gets "input_" before it."""
    taken = (*_COLUMNS, "labels", "teacher")
    others = {
        f"input_{name}" if name_key(name) in taken else name: cell
        for name, cell in own.items()
        if not (name_key(name) == "text" and cell == text)
    }
    return {"text": text, "label": None} | others


def label_cell(label: object) -> str:
    return label if isinstance(label, str) else json.dumps(label, ensure_ascii=False)


class AnswerTable:
    """
    Attributes:
        rows: By the id of their text.
        examples: Likewise, for the rows that have an answer.
    """

    def __init__(self, path: Path, task: Task, labels: Iterable[str]) -> None:
        self.path, self._task, self._labels = path, task, list(labels)
        self.rows: dict[str, Row] = {}
        self.examples: dict[str, Example] = {}
        self._stamp: object = None
        self.follow_file()

    def follow_file(self) -> bool:
        """Take in what another program has saved, and say whether there was anything.

        A spreadsheet saves the table as it was when opened. So a row that the file lacks, or has
        at an earlier revision, stays as the page has it.
        """
        if (stamp := self._current_stamp()) == self._stamp:
            return False
        saved = self._saved()
        newer = {
            key: row
            for key, row in self.rows.items()
            if key not in saved or _revision(saved[key]) < _revision(row)
        }
        self.examples = self._examples_in(saved | newer)
        self.rows, self._stamp = saved | newer, stamp
        if newer:
            self._write(self.rows)
        return True

    def change(self, changed: Mapping[str, Row]) -> None:
        """The rows are on disk when this returns. If it raises, nothing has changed."""
        changed = {
            key: row | {"revision": _revision(self.rows.get(key, {})) + 1}
            for key, row in changed.items()
        }
        examples = self._examples_in(changed)
        self._write(rows := self.rows | changed)
        kept = {key: example for key, example in self.examples.items() if key not in changed}
        self.rows, self.examples = rows, kept | examples

    def is_open(self, key: str) -> bool:
        """Whether the text has been neither answered nor skipped."""
        return key not in self.examples and self.rows.get(key, {}).get("answer") != SKIPPED

    def _write(self, rows: Mapping[str, Row]) -> None:
        blank = dict.fromkeys(column for row in rows.values() for column in row)
        # A column must keep one type, and a file gives its numbers back as text.
        write_table(
            self.path, (blank | row | {"revision": _revision(row)} for row in rows.values())
        )
        self._stamp = self._current_stamp()

    def _current_stamp(self) -> object:
        found = self.path.stat() if self.path.exists() else None
        return found and (found.st_mtime_ns, found.st_size, found.st_ino)

    def _saved(self) -> dict[str, Row]:
        try:
            table = read_table(self.path) if self.path.exists() else None
        except NoRowsError:
            return {}
        columns = table.columns if table else []
        names = {each: name_key(each) for each in columns if name_key(each) in _COLUMNS}
        if table and not {"text", "label"} <= set(names.values()):
            raise InputError(
                f'{self.path} is no table of answers, as it lacks a column "text" or "label". Give '
                "its columns those names, or name a new file with --out."
            )
        saved: dict[str, Row] = {}
        for number, row in enumerate(table.rows if table else (), start=1):
            if all(map(is_blank, row.values())):
                continue
            row = {names.get(column, column): cell for column, cell in row.items()}
            key = id_of(str(row["text"]))
            if is_blank(row["text"]) or saved.setdefault(key, row) != row:
                raise InputError(
                    f"In {self.path}, row {number} has no text, or the text of an earlier row. "
                    "Keep one row for each text."
                )
        return saved

    def _examples_in(self, rows: Mapping[str, Row]) -> dict[str, Example]:
        is_several = self._task.labels.several_may_apply
        answered = [
            {"text": str(row["text"]), "label": row["label"]}
            for row in rows.values()
            if row.get("answer") != SKIPPED and (is_several or not is_blank(row["label"]))
            if row.get("answer") != "reject"
        ]
        if not answered:
            return {}
        table = Table.of(str(self.path), answered[0], iter(answered[1:]))
        found = self._task.read_examples(table, Columns("text", "label"), self._labels)
        return {id_of(example.text): example for example in found}


def _revision(row: Row) -> int:
    whole = str(row.get("revision")).partition(".")[0]
    return int(whole) if whole.isdecimal() else 0
