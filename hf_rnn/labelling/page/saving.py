"""Saving the page's model, by running the very command that the page then shows."""

import csv
import io
import json
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError
from ...files.writing import write_bytes, write_table
from ...tasks.examples import Example
from .student import Lesson, Student


def training_arguments(student: Student, lesson: Lesson, table: Path, folder: Path) -> list[str]:
    """Write what `train` needs besides the table into `folder`, and return how to name it all."""

    def labelled(name: str, examples: Sequence[Example]) -> Path:
        write_table(folder / name, ({"text": each.text, "label": each.answer} for each in examples))
        return folder / name

    write_bytes(labels := folder / "labels.json", json.dumps(lesson.labels, indent=1).encode())
    write_table(pile := folder / "pile.jsonl", ({"text": text} for text in student.unlabelled))
    data = [labelled("hints.jsonl", hinted)] if (hinted := student.hinted(lesson)) else []
    arguments = [*data, *[table] * bool(lesson.examples or lesson.gauge), "--labels", labels]
    arguments += ["--unlabelled", pile, "--language", student.language]
    if lesson.gauge:  # The picked texts are the hardest, so a score on them would be too low.
        arguments += ["--valid", labelled("gauge.jsonl", lesson.gauge)]
    if lesson.ignored:
        csv.writer(lines := io.StringIO()).writerows([word] for word in lesson.ignored)
        write_bytes(ignored := folder / "ignored.txt", lines.getvalue().encode())
        arguments += ["--ignore-words", ignored]
    return ["train", *map(str, arguments)]


def run_training(arguments: Sequence[str]) -> dict[str, str]:
    command = [sys.executable, "-X", "utf8", "-m", "hf_rnn", *arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    *_, last = done.stderr.strip().splitlines() or [""]
    if done.returncode:
        raise InputError(f"The model was not saved. {last.removeprefix('Error: ')}")
    return {"summary": last, "command": shlex.join(["hf-rnn", *arguments])}
