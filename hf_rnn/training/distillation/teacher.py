"""A transformer classifier, as a source of label probabilities."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np
from huggingface_hub import cached_assets_path
from scipy.special import logsumexp
from torch import nn
from tqdm.auto import tqdm
from transformers import (
    AutoConfig,
    PreTrainedTokenizerBase,
)

from ...core.errors import InputError, first_line, listing
from ...core.labels import Labels, labels_in_config
from ...data.vectors.encoders import cache_key
from ...predictors.pretrained import pretrained, sequence_classifier, sorted_batches
from ...tasks import task_of
from ...tasks.examples import loose_label
from ..loop.devices import processes

logger = logging.getLogger(__name__)

_CHUNK_TEXTS = 4096  # Outputs are stored after each chunk, so a stopped run loses little.

Loaded = tuple[nn.Module, PreTrainedTokenizerBase]


class Teacher:
    """A classifier whose outputs are cached by text, and whose weights load only when needed.

    Args:
        key: A name that changes with the weights.
        groups: For each of our labels, the teacher's outputs that stand for it.
    """

    def __init__(
        self, key: str, load: Callable[[], Loaded], groups: list[list[int]], bf16: bool
    ) -> None:
        self._key, self.load, self._groups, self._dtype = key, load, groups, _dtype(bf16)

    def logits(self, texts: Sequence[str]) -> np.ndarray:
        """`(texts, our labels)`. Where several of its labels are one of ours, their odds add up."""
        keys = [hashlib.sha256(text.encode(errors="surrogatepass")).digest() for text in texts]
        folder = cached_assets_path("hf_rnn", "teachers", self._dtype)
        cache = folder / f"{self._key}.sqlite"
        with closing(sqlite3.connect(cache, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, logits BLOB)")

            def stored(key: bytes) -> Any:
                return store.execute("SELECT logits FROM outputs WHERE key = ?", [key]).fetchone()

            def fill(wanted: Iterable[tuple[bytes, str]]) -> None:
                for outputs in self._run({key: text for key, text in wanted if not stored(key)}):
                    with store:
                        store.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", outputs)

            # The processes of one machine share the cache, so each runs its own part.
            pairs, state = list(zip(keys, texts, strict=True)), processes()
            fill(pairs[state.process_index :: state.num_processes])
            state.wait_for_everyone()
            fill(pairs)
            rows = np.stack([np.frombuffer(stored(key)[0], np.float32) for key in keys])
        return np.column_stack([logsumexp(rows[:, group], axis=1) for group in self._groups])

    def _run(self, texts: dict[bytes, str]) -> Iterator[list[tuple[bytes, bytes]]]:
        if not texts:
            return
        logger.info("Running the teacher on %s texts; its outputs are cached.", f"{len(texts):,}")
        model, tokenizer = self.load()
        model.to(processes().device)
        keys = sorted(texts, key=lambda key: len(texts[key]))
        with tqdm(desc="Teacher", total=len(keys), unit="text", leave=False, disable=None) as bar:
            for start in range(0, len(keys), _CHUNK_TEXTS):
                chunk, outputs = keys[start : start + _CHUNK_TEXTS], []
                for batch, rows in sorted_batches(model, tokenizer, [texts[key] for key in chunk]):
                    outputs += [
                        (chunk[i], row.tobytes()) for i, row in zip(batch, rows, strict=True)
                    ]
                    bar.update(len(batch))
                yield outputs


def is_classifier(source: str) -> bool:
    """Whether the model has a classification head of its own."""
    names = load_pretrained(AutoConfig, source).architectures or ()
    return any(name.endswith("ForSequenceClassification") for name in names)


def ready_teacher(
    source: str, labels: Labels, mapping: Mapping[str, str], bf16: bool = False
) -> Teacher:
    """A Hugging Face sequence classifier, with its labels matched to ours."""
    theirs = labels_in_config(vars(load_pretrained(AutoConfig, source)))
    if fault := task_of(labels).objective.teacher_fault(theirs):
        raise InputError(f"{source} {fault}")

    def load() -> Loaded:
        with _naming_faults(source):
            return sequence_classifier(source, _dtype(bf16))

    return Teacher(cache_key(source), load, _matched(theirs.names, labels.names, mapping), bf16)


def load_pretrained(auto_class: Any, source: str, **options: Any) -> Any:
    with _naming_faults(source):
        return pretrained(auto_class, source, **options)


@contextmanager
def _naming_faults(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"Could not load the teacher {source}: {first_line(error)}\n"
            "--teacher takes the folder or Hub id of a classifier or an encoder."
        ) from error


def _dtype(bf16: bool) -> str:
    return "bfloat16" if bf16 else "float32"


def _matched(theirs: list[str], ours: Sequence[str], mapping: Mapping[str, str]) -> list[list[int]]:
    """For each of our labels, the teacher's outputs that stand for it."""
    for side, labels, named in (("teacher", theirs, mapping), ("data", ours, mapping.values())):
        if unknown := [label for label in named if label not in labels]:
            raise InputError(
                f'--teacher-label names "{unknown[0]}", but the labels of the {side} are: '
                f"{listing(labels)}."
            )
    meant = [loose_label(mapping.get(label, label)) for label in theirs]
    groups = [[i for i, name in enumerate(meant) if name == loose_label(label)] for label in ours]
    if lacking := [label for label, group in zip(ours, groups, strict=True) if not group]:
        raise InputError(
            f"The teacher has no label for {listing(lacking)}. Its labels are: {listing(theirs)}. "
            "Pair them with --teacher-label THEIRS=OURS."
        )
    if unused := [label for i, label in enumerate(theirs) if not any(i in g for g in groups)]:
        logger.warning("Leaving out the teacher's labels that the data lacks: %s.", listing(unused))
    return groups
