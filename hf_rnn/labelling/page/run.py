"""`hf_rnn.label`: reading the pile, and serving the page until the process is told to stop."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.errors import InputError
from ...data.sources import Data, check_parts, parts_of, rows_of
from ...files.columns import Columns, TextColumn
from ...files.grids import Row
from ...files.text import DEFAULT_ENCODING
from ...files.writing import WRITERS, check_destination
from ...serving.server import listening, run
from ...training.data.label_lists import LabelList, listed_labels
from .app import application
from .notes import Notes
from .session import Session
from .table import id_of

logger = logging.getLogger(__name__)

PORT, MAX_TEXTS = 8765, 1_000_000


def label(
    input: Data,
    *,
    out: str | os.PathLike[str],
    labels: LabelList = None,
    multi_label: bool = False,
    model: str | os.PathLike[str] | None = None,
    port: int = PORT,
    language: str | None = None,
    text_column: TextColumn = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    subset: str | None = None,
) -> None:
    """Serve a page on this machine, on which you label texts and a model learns as you do.

    The arguments that `train` has too mean what they do there.

    Args:
        input: The texts: a list, a file with one a line, or data; or a list of paths.
        out: The table of answers. If it exists, the work carries on from it.
        model: The folder that the page saves the model in. By default it is beside `out`.
        port: With 0, a free one is taken.
    """
    table, parts = Path(out).expanduser().absolute(), parts_of(input, are_texts=True)
    paths = [part for part in parts if isinstance(part, (str, os.PathLike))]
    check_destination(table, WRITERS, paths)
    listed, folder = listed_labels(labels, encoding), table.with_name(f"{table.name}.session")
    if not (listed or table.exists() or folder.exists()):
        raise InputError("Name at least two labels with --labels.")
    saved = Path(model or table.with_name(f"{table.stem}-model")).expanduser().absolute()
    with listening("127.0.0.1", port) as listener:
        pile = _pile(parts, Columns(text_column, None, encoding, sheet, subset))
        logger.info("Reading %s texts. The answers go to %s.", f"{len(pile):,}", table)
        with _claimed(folder), _without_training_messages():
            notes = Notes.read(folder, multi_label, listed)
            with closing(Session(pile, notes, table, folder, saved, language)) as session:
                run(application(session), listener)


def _pile(parts: list[Data], columns: Columns) -> dict[str, tuple[str, Row]]:
    """The distinct texts, each with its first row."""
    pile: dict[str, tuple[str, Row]] = {}
    for part in parts:
        check_parts(str(part) if isinstance(part, (str, os.PathLike)) else "The input", columns)
        for text, row in rows_of(part, columns):
            if text.strip():
                pile.setdefault(id_of(text), (text, row))
            if len(pile) > MAX_TEXTS:
                raise InputError(
                    f"The input has more than {MAX_TEXTS:,} texts, which is the limit. A random "
                    "sample of them teaches as much."
                )
    if not pile:
        raise InputError("The input holds no texts. Name a file of them with --input.")
    return pile


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    folder.mkdir(exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield
    except Timeout as error:
        raise InputError(
            "Another `hf-rnn label` is writing to this table. Use its page, or stop it."
        ) from error


@contextmanager
def _without_training_messages() -> Iterator[None]:
    """They would be repeated after every answer."""
    levels = {
        each: each.level for each in map(logging.getLogger, ("hf_rnn.training", "hf_rnn.tasks"))
    }
    for each in levels:
        each.setLevel(logging.ERROR)
    try:
        yield
    finally:
        for each, level in levels.items():
            each.setLevel(level)
