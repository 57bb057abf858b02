"""`hf_rnn.train`: from labelled texts to a saved classifier."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..classifier import Classifier
from ..data.sources import Data
from ..files.columns import Columns, LabelColumn, TextColumn
from ..files.text import DEFAULT_ENCODING
from .asking.rounds import ask
from .asking.teachers import Asking, Function
from .data.ignoring import Words, listed_words
from .data.label_lists import LabelList, listed_labels
from .data.reading import read_training_data
from .learner import Learner
from .loop.devices import training_on
from .loop.trainer import flushing_denormals
from .options import Options
from .output import OutputFolder
from .saving import save

PathLike = str | os.PathLike[str]


@flushing_denormals()
def train(
    data: Data = None,
    *,
    out: PathLike,
    labels: LabelList = None,
    recipe: PathLike | None = None,
    set: Mapping[str, Any] | None = None,
    from_: PathLike | None = None,
    valid: Data = None,
    vectors: PathLike | None = None,
    language: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    teacher: PathLike | Function | None = None,
    teacher_url: str | None = None,
    teacher_calls: int | None = None,
    unlabelled: Data = None,
    teacher_label: Mapping[str, str] | None = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    weight_column: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    multi_label: bool = False,
    regression: bool = False,
    ignore_words: Words = None,
    sheet: str | None = None,
    subset: str | None = None,
    device: str | None = None,
) -> Classifier:
    """Train a classifier, save it in `out`, and return it.

    Args:
        data: A file, a folder, a benchmark, a Hub dataset, a `Dataset`, a `DatasetDict` or a
            `DataFrame`; or a list of those, in which a later label for a text replaces an earlier
            one. A test split is never read. With `labels`, it may be left out.
        labels: The labels' names: a list, a string of them between commas, a file, or a dict that
            gives each a description.
        recipe: A bundled recipe's name, or a TOML file. By default `default`.
        set: Settings that replace the recipe's.
        from_: A model to fine-tune, or to add labels to. It keeps its own labels, unless the data
            has two or more and all are new.
        valid: Validation data. By default the data's own, or else a stratified share of it.
        vectors: A Hub encoder, a spaCy model, a text file of vectors, or `random`. By default
            the bundled `english` vectors, or for other languages `multilingual`.
        language: A code such as `de`, or several between commas. By default those of the texts.
        resume: Carry on from the last checkpoint of an unfinished run in `out`.
        overwrite: Replace a model in `out`, once the new one is finished.
        teacher: A Hugging Face sequence classifier to learn from, besides the labels; or a plain
            encoder, which is first fine-tuned on the labels; or the name of a chat model at
            `teacher_url`; or a function from a list of texts to a label, or a row of probabilities
            in the order of `labels`, for each.
        teacher_url: An OpenAI-compatible chat endpoint, such as `http://localhost:8000/v1`. Its key
            is read from `HF_RNN_TEACHER_KEY`.
        teacher_calls: The most texts that the teacher is asked about. For a chat model or a
            function it is 600 by default. The answers are kept in `out`.
        unlabelled: More texts to learn from, which any teacher labels: a list, a file with one a
            line, or data.
        teacher_label: Our name for each of the teacher's labels that has another.
        weight_column: How much each row counts. A row with 0 is left out.
        multi_label: Whether a text may have several labels, or none. They are in lists, or joined
            by a separator, or each in a column of 0 and 1 that `label_column` names.
        regression: Whether the labels are numbers to predict, on any scale, and not classes.
        ignore_words: Words that the model is to leave out of every text, now and when it is run: a
            list, a file with one a line, or a string of them between commas.
        sheet: Of a workbook. By default the first.
        subset: Of a Hub dataset that has several configurations.
        device: `cpu` or `cuda`. By default a GPU, if there is one.
    """
    started, asking = time.monotonic(), Asking.of(teacher, teacher_url, teacher_calls)
    options = Options(
        recipe=_name(recipe),
        settings=dict(set or {}),
        from_=_name(from_),
        vectors=_name(vectors),
        language=language,
        seed=seed,
        teacher=None if asking else _name(teacher),
        teacher_labels=dict(teacher_label or {}),
        multi_label=multi_label,
        regression=regression,
        ignored_words=listed_words(ignore_words, encoding),
        labels=listed_labels(labels, encoding),
    )
    columns = Columns(text_column, label_column, encoding, sheet, subset, weight=weight_column)
    with training_on(device), OutputFolder.claimed(out, resume, overwrite) as folder:
        read, answered = read_training_data(data, valid, unlabelled, columns, options), None
        with folder.guarding():
            if asking:
                answered = ask(asking, read, options, folder)
                read, options = answered.data, replace(options, teacher_labels={})
            finished = (learner := Learner(read, options)).fit(folder)
            return save(learner, finished, answered, folder, time.monotonic() - started)


def _name(path: object) -> str | None:
    return None if path is None else str(path)
