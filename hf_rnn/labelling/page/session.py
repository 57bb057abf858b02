"""Everything that the page can ask or do. Each change is on disk before its method returns."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from ...core.errors import InputError
from ...core.normalization import clean_label
from ...files.grids import Row
from ...tasks import MULTI_LABEL, SINGLE_LABEL
from ...tasks.examples import Example, loose_label, ordered_labels, respelt
from ...training.loop.devices import training_on
from ...training.loop.trainer import flushing_denormals
from .cards import blind_card, card_with_guess
from .notes import Notes
from .saving import run_training, training_arguments
from .student import Lesson, Student
from .table import GAUGE, PICKED, SKIPPED, AnswerTable, id_of, label_cell, new_row

logger = logging.getLogger(__name__)

# One text in so many is for the gauge. As many of the pile are kept back for it, up to a limit.
_GAUGE_EVERY, _MOST_KEPT_BACK = 6, 2_000
_MOST_DISPUTED = 50

Result = TypeVar("Result")
Json = dict[str, Any]


class Session:
    """Threads can share it.

    Args:
        pile: Each text with its row, by its id.
        folder: Where the notes go, and the files that the saved model is trained from.
    """

    def __init__(
        self,
        pile: Mapping[str, tuple[str, Row]],
        notes: Notes,
        table: Path,
        folder: Path,
        model: Path,
        language: str | None,
    ) -> None:
        self._pile, self._notes, self._folder, self._destination = pile, notes, folder, model
        task, order = MULTI_LABEL if notes.multi_label else SINGLE_LABEL, sorted(pile)
        self._table, cut = AnswerTable(table, task, notes.labels), len(pile) // _GAUGE_EVERY
        self._kept_back = dict.fromkeys(order[: min(cut, _MOST_KEPT_BACK)])
        self._others = order[len(self._kept_back) :]
        texts = [pile[key][0] for key in self._others]
        self._folded = [text.casefold() for text in texts]
        self._student = Student(texts, notes.multi_label, language)
        self._lock, self._saving, self._worker = (
            threading.RLock(),
            threading.Lock(),
            ThreadPoolExecutor(1),
        )
        self._revision, self._undone = 0, list[tuple[str, Row]]()
        self._hunted: str | None = None
        self._fault: str | None = None
        self._note(labels=self._labels_with_the_tables())
        self._model = self._in_worker(self._student.learn).result()

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def state(self) -> Json:
        with self._current():
            examples, model = self._examples(), self._model
            counts = Counter(label for each in examples.values() for label in each.labels)
            return {
                "labels": [
                    [name, about, counts[name]] for name, about in self._notes.labels.items()
                ],
                "multiLabel": self._notes.multi_label,
                "hints": list(self._notes.hints.items()),
                "hunted": self._hunted,
                "labelled": len(examples),
                "texts": len(self._pile),
                "table": str(self._table.path),
                "isLearning": model.lesson.revision < self._revision and not self._fault,
                "fault": self._fault,
                "accuracy": model.accuracy and asdict(model.accuracy),
                "gauge": self._notes.gauge,
            }

    def next_text(self, search: str = "") -> Json | None:
        """A gauge text if one is due, or else the best pick. It never waits for learning."""
        with self._current():
            table, model, wanted = self._table, self._model, search.strip().casefold()
            if wanted:
                pairs = zip(self._others, self._folded, strict=True)
                keys = (key for key, text in pairs if wanted in text and table.is_open(key))
                return self.text(key) if (key := next(keys, None)) else None
            own = [row.get("chosen") for row in table.rows.values() if not row.get("teacher")]
            blind = next(filter(self._awaits_gauge, self._kept_back), None)
            is_due = (own.count(GAUGE) + 1) * _GAUGE_EVERY <= len(own) + _GAUGE_EVERY // 2
            if blind and is_due and not self._hunted:
                return self.text(blind)
            while model.picks:
                if table.is_open(key := id_of(model.picks.popleft())):
                    return self.text(key)
            return (
                self.text(key)
                if (key := next(filter(table.is_open, self._others), blind))
                else None
            )

    def text(self, id: str) -> Json:
        with self._current():
            text = str(self._row(id)["text"])
            if id in self._kept_back and self._awaits_gauge(id):
                return {"id": id} | blind_card(text)
            return {"id": id} | card_with_guess(self._model.predictor, text)

    def answer(self, id: str, labels: list[str] | None) -> int:
        """With no list, the text is skipped. It returns the number by which `undo` knows it."""
        with self._current():
            self._check_labels(*labels or ())
            if not (labels is None or len(labels) == 1 or self._notes.multi_label):
                raise InputError("A text takes exactly one label.")
            before, is_blind = self._row(id), id in self._kept_back and self._awaits_gauge(id)
            cell = labels and label_cell(labels if self._notes.multi_label else labels[0])
            row = before | {"label": "[]" if labels == [] else cell}
            row["answer"] = SKIPPED if labels is None else None
            row["chosen"] = GAUGE if is_blind else before.get("chosen") or PICKED
            self._table.change({id: row | {"teacher": None} if "teacher" in row else row})
            self._undone.append((id, before))
            self._changed()
            return len(self._undone) - 1

    def undo(self, number: int, id: str) -> Json:
        with self._current():
            if [key for key, _ in self._undone[number : number + 1]] != [id]:
                raise InputError("That answer is from before the server last started.")
            before = self._undone[number][1]
            # The row stays, so that a spreadsheet's older copy cannot bring the answer back. With
            # several labels a text, its empty cell would say that none applies.
            is_marked = self._notes.multi_label and "revision" not in before and not before["label"]
            self._table.change({id: before | {"answer": "reject"} if is_marked else before})
            self._changed()
            return self.text(id)

    def hint(self, word: str, label: str | None = None, is_kept: bool = True) -> None:
        """Without a label, the word means nothing."""
        with self._current():
            self._check_labels(*filter(None, [label]))
            if not (word := word.strip().lower()):
                raise InputError("A hint needs a word.")
            hints = {other: own for other, own in self._notes.hints.items() if other != word}
            self._note(hints=hints | {word: label} if is_kept else hints)
            learnt = self._changed()
        learnt.result()

    def hunt(self, label: str | None) -> None:
        with self._current():
            self._check_labels(*filter(None, [label]))
            self._hunted = label
            learnt = self._changed()
        learnt.result()

    def edit_label(self, old: str | None, name: str, description: str) -> None:
        """Add, rename or describe a label. Renamed as another label, it is merged into that."""
        with self._current():
            self._check_labels(*filter(None, [old]))
            if not (name := clean_label(name)):
                raise InputError("A label needs a name.")
            before = self._notes.labels
            others = {loose_label(each): each for each in before if each != old}
            if twin := others.get(loose_label(name)):
                if old is None or len(others) < 2:
                    raise InputError(
                        f'"{twin}" is a label already, and there must be at least two.'
                    )
                name, description = twin, before[twin]
            labels = {name if each == old else each: about for each, about in before.items()}
            ordered_labels(labels := labels | {name: description.strip()}, "The list")
            if old is not None and old != name:
                examples = self._examples().items()
                self._table.change(
                    {
                        key: self._table.rows[key] | {"label": _renamed(example, old, name)}
                        for key, example in examples
                        if old in example.possible_labels
                    }
                )
                self._undone = [("", {})] * len(self._undone)  # They would bring the name back.
            hints = {w: name if own and own == old else own for w, own in self._notes.hints.items()}
            self._note(labels=labels, hints=hints)
            self._hunted = name if self._hunted and self._hunted == old else self._hunted
            learnt = self._changed()
        learnt.result()

    def disputed(self) -> list[Json]:
        """Gauge texts are left out: mending only those that the model disputes would flatter it."""
        rows = self._in_worker(self._student.disputed).result()[:_MOST_DISPUTED]
        return [
            {
                "id": (key := id_of(row.text)),
                "text": row.text[:500],
                "label": row.label,
                "suggested": row.suggested,
                "teacher": self._table.rows[key].get("teacher"),
            }
            for row in rows
        ]

    def save(self) -> Json:
        with self._saving:
            with self._current():
                table, out = self._table.path, str(self._destination)
                arguments = training_arguments(self._student, self._lesson(), table, self._folder)
            arguments += ["--multi-label"] * self._notes.multi_label + ["--out", out]
            saved = run_training(arguments + ["--overwrite"] * (self._notes.model == out))
            with self._lock:
                self._note(model=out)
            return saved | {
                "command": saved["command"].removesuffix(" --overwrite") + " --overwrite"
            }

    @contextmanager
    def _current(self) -> Iterator[None]:
        with self._lock:
            if self._table.follow_file():
                self._note(labels=self._labels_with_the_tables())
                self._changed()
            yield

    def _labels_with_the_tables(self) -> dict[str, str]:
        found = {name for each in self._examples().values() for name in each.possible_labels}
        new = sorted(found - self._notes.labels.keys())
        ordered_labels(labels := self._notes.labels | dict.fromkeys(new, ""), str(self._table.path))
        if len(labels) < 2:
            raise InputError("Name at least two labels with --labels.")
        return labels

    def _examples(self) -> dict[str, Example]:
        examples = self._table.examples
        spelt = respelt(list(examples.values()), list(self._notes.labels))
        return dict(zip(examples, spelt, strict=True))

    def _row(self, key: str) -> Row:
        if key not in self._table.rows and key not in self._pile:
            raise InputError("That text is not in the pile. Load the page again.")
        return self._table.rows.get(key) or new_row(*self._pile[key])

    def _awaits_gauge(self, key: str) -> bool:
        """A text that only an LLM has labelled does."""
        return self._table.is_open(key) or bool(self._table.rows[key].get("teacher"))

    def _check_labels(self, *names: str) -> None:
        if gone := [name for name in names if name not in self._notes.labels]:
            raise InputError(f'There is no longer a label "{gone[0]}". Choose again.')

    def _note(self, **changes: Any) -> None:
        (notes := replace(self._notes, **changes)).write(self._folder)
        self._notes = notes

    def _lesson(self) -> Lesson:
        with self._lock:
            rows, examples, notes = self._table.rows, self._examples().items(), self._notes
            learnt, gauge = (
                [each for key, each in examples if (rows[key].get("chosen") == GAUGE) == is_gauge]
                for is_gauge in (False, True)
            )
            done = (key for key in rows if key in self._pile and not self._table.is_open(key))
            taken = {self._pile[key][0] for key in done}
            return Lesson(
                self._revision, notes.labels, notes.hints, learnt, gauge, taken, self._hunted
            )

    def _in_worker(self, work: Callable[[Lesson], Result]) -> Future[Result]:
        def run() -> Result:
            with flushing_denormals(), training_on("cpu"):
                return work(self._lesson())

        return self._worker.submit(run)

    def _changed(self) -> Future[None]:
        self._revision += 1
        return self._worker.submit(self._catch_up)

    def _catch_up(self) -> None:
        """Answers that came while the model was learning are all learnt in one go."""
        if self._model.lesson.revision == self._revision:
            return
        try:
            with flushing_denormals(), training_on("cpu"):
                model = self._student.learn(self._lesson())
        except Exception as error:
            self._fault = f"The model has stopped learning, but your answers are kept. {error}"
            logger.error("%s", self._fault)
            return
        with self._lock:
            self._model, self._fault, count = model, None, len(model.lesson.examples)
            if found := model.accuracy:
                earlier = [point for point in self._notes.gauge if point[0] < count]
                self._note(gauge=[*earlier, [count, found.value, found.low, found.high]])


def _renamed(example: Example, old: str, new: str) -> str:
    """Its label cell. Merged labels that compete add up their probabilities."""
    if given := example.probabilities:
        both = given.get(old, 0), given.get(new, 0)
        value = min(sum(both), 1) if isinstance(example.label, str) else max(both)
        return label_cell({name: own for name, own in given.items() if name != old} | {new: value})
    names = list(dict.fromkeys(new if name == old else name for name in example.labels))
    return label_cell(names[0] if isinstance(example.label, str) else names)
