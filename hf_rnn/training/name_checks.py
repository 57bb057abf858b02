"""Refusing to learn a label from its name alone, where that would give a sure but wrong model."""

import logging
from itertools import islice

import numpy as np
import torch
from torch.nn.functional import normalize

from ..core.errors import InputError, listing
from ..core.word_reader import WordReader
from .data.names import catch_alls
from .job import Job
from .plan import Strategy
from .starts.pretrained import metric_for

logger = logging.getLogger(__name__)

# These answer a question that the names do not state.
_ANSWERS = {"yes", "no", "maybe", "true", "false", "high", "medium", "low", "keep", "drop"}
_ANSWERS |= {"accept", "reject", "relevant", "irrelevant", "match", "valid", "invalid"}
# A short word that is not among so many common ones, but begins one of them, is an abbreviation.
_COMMON_WORDS, _ABBREVIATION_LETTERS = 10_000, 3
_ALIKE = 0.92  # The cosine of "refund" and "refunds".
_HOW = "Add a row of each, or give --labels a file with a description of each."


def check_names(job: Job) -> None:
    data, reader = job.data, job.predictor.reader
    if data.random_sample is not None:  # The answers are paid for, so the run goes on.
        if data.named_labels:
            logger.info("The teacher gave no text the labels %s.", listing(data.named_labels))
        return
    rest = catch_alls(data.labels)
    if lone := [label for label in data.named_labels if label in rest]:
        _check_catch_all(job, lone[0], rest)
    named = {label: data.labels[label] for label in data.named_labels if label not in rest}
    are_answers = all(text.casefold() in _ANSWERS for text in data.labels.values() if text)
    if mute := [
        label
        for label, text in named.items()
        if not text or are_answers or _is_abbreviation(reader, text.casefold())
    ]:
        raise InputError(
            f"These labels have no rows, and their names say nothing: {listing(mute)}. {_HOW}"
        )
    for label, text in named.items():
        if not _is_read(reader, text):
            raise InputError(
                f'The label "{label}" has no rows, and the model knows no word of its name. '
                "Add a row of it, or describe it in plain words in a file for --labels."
            )
    if len(named) > 1 and data.start is None and data.has_pretrained_network(job.recipe):
        names = job.names[[label in named for label in data.labels]] @ metric_for(job.recipe)
        likeness = torch.triu(normalize(names) @ normalize(names).T, 1)
        if likeness.max() > _ALIKE:
            pair = (list(named)[index] for index in divmod(int(likeness.argmax()), len(named)))
            raise InputError(
                "These labels have no rows, and their names cannot be told apart: "
                f"{listing(pair)}. {_HOW}"
            )


def _check_catch_all(job: Job, label: str, every: list[str]) -> None:
    fault = None
    if job.data.task.labels.several_may_apply:
        fault = "With --multi-label, such a text simply gets no label, so leave it out"
    elif len(every) > 1:
        fault = f"It is one of several that do ({listing(every)}). Keep one, or add rows of each"
    elif job.plan.strategy != Strategy.HEAD:
        fault = "Only a new output layer can learn that from a name. Add some rows of it"
    if fault:
        raise InputError(
            f'The label "{label}" has no rows, and means whatever fits no other label. {fault}.'
        )


def _is_abbreviation(reader: WordReader, name: str) -> bool:
    if len(name) > _ABBREVIATION_LETTERS or reader.multilingual:
        return False
    common = list(islice(reader.entries, _COMMON_WORDS))
    return name not in common and any(word.startswith(name) for word in common)


def _is_read(reader: WordReader, text: str) -> bool:
    """Stray letters of a word do not count."""
    inputs = reader.form_inputs(reader.forms_within_limits(text)[0])
    stand_ins = [reader.entries[each] for each in np.ravel(inputs.get("stand_in_ids", []))]
    has_piece = any(len(piece.encode()) > 2 and piece != reader.entries[0] for piece in stand_ins)
    return has_piece or bool((inputs["input_ids"] != reader.unknown_id).any())
