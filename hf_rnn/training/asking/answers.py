"""The table of a teacher's answers, which gets each one as it arrives."""

import hashlib
import json
import threading
from pathlib import Path

from ...core.errors import InputError, listing
from ...files.columns import Columns
from ...files.grids import Row
from ...files.tables import NoRowsError, Table, read_table
from ...files.writing import append_to_csv, write_table
from ...tasks.examples import Example, SoftLabel, respelt, text_key
from ..data.reading import TrainingData
from .replies import Reply
from .teachers import Teacher

# Why a text was asked about: to measure on, to learn from, or to check the teacher.
RANDOM, PICKED, CHECK = "random", "picked", "check"
_COLUMNS = ("text", "label", "chosen", "reply", "teacher")
_LONGEST_REPLY = 300


class AnswerTable:
    """Threads can share it.

    Attributes:
        rows: By the key of their text.
        examples: Likewise, for those rows that have a label.
    """

    def __init__(self, path: Path, teacher: Teacher, data: TrainingData) -> None:
        self.path, self._lock, self._is_rewritten = path, threading.Lock(), False
        digest = hashlib.sha256(teacher.question.encode(errors="replace")).hexdigest()[:8]
        self._stamp = f"{teacher.name} ({digest})"
        self._blank: Row = dict.fromkeys(_COLUMNS, "")
        if data.task.labels.several_may_apply:
            # An empty cell would mean "no label applies", so such a row is marked as Prodigy does.
            self._blank["answer"] = ""
        rows = self._saved()
        self.examples = {text_key(each.text): each for each in self._examples_in(rows, data)}
        self.rows = {text_key(row["text"]): row for row in rows}

    def _saved(self) -> list[Row]:
        try:
            rows = list(read_table(self.path).rows) if self.path.exists() else []
        except NoRowsError:
            return []
        if rows and (lacking := [name for name in _COLUMNS if name not in rows[0]]):
            raise InputError(
                f"{self.path} has lost its columns {listing(lacking)}. Put them back, or move the "
                "file out of the folder to ask the teacher again."
            )
        # A person may have added rows, which name no teacher.
        others = [row for row in rows if row["teacher"] and row["teacher"] != self._stamp]
        if any(row["label"] for row in others):
            raise InputError(
                f"{self.path} holds the answers of another teacher, or to other labels or "
                "descriptions. Name another folder with --out to ask anew. To learn from those "
                "answers too, give that file as DATA."
            )
        self._blank = dict.fromkeys(rows[0] if rows else (), "") | self._blank
        return [row for row in rows if row["text"] and row["teacher"] in ("", None, self._stamp)]

    def _examples_in(self, rows: list[Row], data: TrainingData) -> list[Example]:
        if not (answered := [row | {"answer": ""} for row in rows if row["label"]]):
            return []
        table, labels = Table.of(str(self.path), answered[0], iter(answered[1:])), list(data.labels)
        examples = respelt(data.task.read_examples(table, Columns("text", "label"), labels), labels)
        if unknown := {name for each in examples for name in each.possible_labels} - set(labels):
            raise InputError(
                f"{self.path} has labels that the model lacks: {listing(sorted(unknown))}. Mend "
                "their rows."
            )
        return examples

    def add(self, text: str, reply: Reply, chosen: str) -> None:
        label = reply.label
        cell = label.probabilities if isinstance(label, SoftLabel) else label
        row = self._blank | {
            "text": text,
            "label": cell or "" if cell is None or isinstance(cell, str) else _json(cell),
            "chosen": chosen,
            "reply": reply.said[:_LONGEST_REPLY],
            "teacher": self._stamp,
        }
        if label is None and "answer" in row:
            row["answer"] = "ignore"
        with self._lock:
            self.rows[text_key(text)] = row
            if label is not None:
                self.examples[text_key(text)] = Example.of(text, label)
            if self._is_rewritten:
                append_to_csv(self.path, row.values())
            else:
                self.rewrite()

    def rewrite(self) -> None:
        """Rows can be added only to our kind of CSV, and a spreadsheet may have saved another."""
        write_table(self.path, (self._blank | row for row in self.rows.values()))
        self._is_rewritten = True

    def keys_of(self, chosen: str) -> list[str]:
        return [key for key, row in self.rows.items() if row["chosen"] == chosen]


def _json(cell: object) -> str:
    return json.dumps(cell, ensure_ascii=False)
