"""Which teacher the options name, if it is one that is asked about texts in rounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ...core.errors import InputError, listing
from ...data.vectors import locate
from ...hub.cards import without_path
from ...tasks.examples import loose_label
from ...tasks.named_labels import NamedLabels
from ..data.names import in_words
from ..data.reading import TrainingData
from ..distillation.teacher import is_classifier, ready_teacher
from ..options import Options
from .replies import Reply, ReplyReader

DEFAULT_CALLS, _FEWEST_CALLS = 600, 4

Function = Callable[[list[str]], Any]


class Teacher(Protocol):
    """
    Attributes:
        address: Where the texts go, if they leave this process.
        question: All that its answers depend on, besides itself and the text.
    """

    name: str
    address: str
    question: str
    texts_a_request: int
    requests_at_once: int

    def ask(self, texts: Sequence[str]) -> list[Reply]: ...


class FunctionTeacher:
    address, texts_a_request, requests_at_once = "", 16, 1

    def __init__(self, name: str, function: Function, question: str, reader: ReplyReader) -> None:
        self.name, self._function, self.question, self._reader = name, function, question, reader

    def ask(self, texts: Sequence[str]) -> list[Reply]:
        answers = self._function(list(texts))
        is_listed = hasattr(answers, "__iter__") and not isinstance(answers, (str, dict))
        if not is_listed or len(answers := list(answers)) != len(texts):
            raise InputError(
                f"The teacher was given a list of texts ({len(texts)}), and must return a list "
                "with a label, or a row of probabilities, for each."
            )
        return list(map(self._reader.of_value, answers))


@dataclass(frozen=True)
class Asking:
    """`teacher`, `teacher_url` and `teacher_calls`, as `train` got them."""

    teacher: Any
    url: str | None
    calls: int

    @classmethod
    def of(cls, teacher: Any, url: str | None, calls: int | None) -> "Asking | None":
        """None for no teacher, and for a local model that is to label every text."""
        if url is None and calls is None and not callable(teacher):
            return None
        if teacher is None:
            flag = "--teacher-calls" if url is None else "--teacher-url"
            raise InputError(f"{flag} needs a --teacher, which names the model.")
        if url is not None and callable(teacher):
            raise InputError("A function has no address. Leave out --teacher-url.")
        if calls is not None and not (isinstance(calls, int) and calls >= _FEWEST_CALLS):
            raise InputError(f"--teacher-calls must be a whole number from {_FEWEST_CALLS} up.")
        return cls(teacher, url, calls or DEFAULT_CALLS)

    def opened(self, data: TrainingData, options: Options) -> Teacher:
        """Refuse what cannot work before anything is paid for."""
        if not isinstance(data.task, NamedLabels):
            raise InputError("A teacher gives labels, and cannot teach a number. Leave it out.")
        if not data.unlabelled:
            raise InputError("The teacher needs texts to label. Name them with --unlabelled.")
        is_model = self.url is None and not callable(self.teacher)
        unused = [key for key in options.settings if key.startswith("teacher_")]
        if unused := unused + ["--teacher-label"] * bool(options.teacher_labels and not is_model):
            raise InputError(f"{unused[0]} has no place with this kind of teacher. Leave it out.")
        names, reader = list(data.labels), ReplyReader(data.task, list(data.labels))
        listed = {loose_label(name): about for name, about in options.labels.items()}
        labels = {name: listed.get(loose_label(name), "") for name in names}
        if self.url is not None:
            from .chat import ChatTeacher  # Its client takes a second to import.

            if mute := [name for name, about in labels.items() if not in_words(name, about)]:
                raise InputError(
                    f"The teacher cannot tell what these labels mean: {listing(mute)}. Give "
                    "--labels a file with a description of each."
                )
            return ChatTeacher(str(self.teacher), self.url, labels, reader)
        question = ascii([data.task.flag, names, options.teacher_labels])
        if not is_model:
            name = getattr(self.teacher, "__name__", type(self.teacher).__name__)
            return FunctionTeacher(name, self.teacher, question, reader)
        if not is_classifier(source := locate(str(self.teacher))):
            raise InputError(
                f"{self.teacher} is a plain encoder, which labels no texts of its own accord. "
                "Leave out --teacher-calls."
            )
        ours = data.task.labels(names)
        model = ready_teacher(source, ours, options.teacher_labels)
        return FunctionTeacher(
            without_path(source), lambda texts: ours.outputs(model.logits(texts)), question, reader
        )
