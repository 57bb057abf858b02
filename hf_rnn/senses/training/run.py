"""`hf_rnn.train_senses`: from unlabelled text to a saved sense model."""

import logging
import os
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import set_seed

from ...core.errors import InputError
from ...core.word_reader import READING_VERSION, SPECIAL_TOKENS
from ...data import vectors as vector_sources
from ...data import vocabulary
from ...data.sources import Data
from ...data.vectors import bundled
from ...data.vectors.picking import Vectors
from ...data.vocabulary import WordCounts
from ...files.columns import Columns, TextColumn
from ...files.text import DEFAULT_ENCODING
from ...models.configuration_sense_autoencoder import SenseAutoencoderConfig
from ...models.modeling_sense_autoencoder import SenseAutoencoderForPreTraining
from ...models.tokenization_word import WordTokenizer
from ...predictors.families import SENSES
from ...training.loop.devices import processes, training_on
from ...training.loop.trainer import check_seed, flushing_denormals, uses_bf16
from ...training.output import OutputFolder
from ...training.recipes import Recipe, SenseTraining, load_recipe
from ..corpus import frequent_count, open_corpus, packed, word_counts
from ..tagger import SenseTagger
from .plot import sense_training
from .space import TeacherSpace, plain_table, without_frequency
from .starts import start_inventory
from .teacher import states_of, with_teacher_states
from .trainer import PackedText, SenseTrainer

logger = logging.getLogger(__name__)

# Each validation pass scores every word against the whole vocabulary, so it reads only this much.
_VALIDATION_WORDS = 30_000


@flushing_denormals()
def train_senses(
    corpus: Data,
    *,
    out: str | os.PathLike[str],
    recipe: str | os.PathLike[str] | None = None,
    set: Mapping[str, Any] | None = None,
    vectors: str | os.PathLike[str] | None = None,
    language: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    text_column: TextColumn = None,
    encoding: str = DEFAULT_ENCODING,
    sheet: str | None = None,
    subset: str | None = None,
    device: str | None = None,
) -> SenseTagger:
    """Train a sense model, save it in `out`, and return it. The options are those of `train`.

    Args:
        corpus: A text file with a paragraph a line, a table, a folder of text files (those named
            `valid*` or `dev*` are for validation), a Hub dataset or a `Dataset`.
        recipe: By default `senses`.
        language: One spaCy language code. By default `en`.
    """
    check_seed(seed)
    language = language or "en"
    usual = bundled.NAME if language == "en" else vector_sources.default_encoder(language)
    source = vector_sources.locate(str(vectors or usual))
    plan = _plan(recipe, dict(set or {}), source, language)
    columns = Columns(text_column, None, encoding, sheet, subset)
    with training_on(device), OutputFolder.claimed(out, resume, overwrite) as folder:
        return _run(corpus, columns, plan, source, language, seed, folder)


def _run(
    corpus: Data,
    columns: Columns,
    plan: Recipe,
    source: str,
    language: str,
    seed: int,
    folder: OutputFolder,
) -> SenseTagger:
    started, settings = time.monotonic(), plan.training
    # Other processes wait, then find the packed text and the teacher's states in the cache.
    with processes().local_main_process_first():
        logger.info("Splitting the corpus into sentences and words; the result is cached.")
        rows, held_out = _rows(corpus, columns, language, settings)
        counted = word_counts(rows)
        counts, (words, found) = counted.uses, _vocabulary(counted, source, plan, language)
        if settings.teacher:
            bf16 = uses_bf16(settings.precision)
            rows = with_teacher_states(
                _sample(rows, settings.teacher_words), settings.teacher, counts, bf16
            )
            held_out = with_teacher_states(held_out, settings.teacher, counts, bf16)

    set_seed(seed)
    width, space, kept_shares = plan.model["embedding_size"], None, None
    uses = np.array([max(counts[word], 1) for word in [*SPECIAL_TOKENS, *words]])
    if settings.teacher:
        some = rows[:: max(len(rows) // 1000, 1)]
        space = TeacherSpace(
            words, found, width, settings, states_of(some["positions"], some["states"])
        )
    elif not plan.model["reconstruction_weight"]:
        kept_shares = np.sqrt(frequent_count(counts) / uses)
    table = space.table if space else plain_table(words, found, width, settings.whitening)
    if plan.model["encoder_type"] == "context":
        # A random vector would be noise in its neighbours' contexts.
        table[: len(SPECIAL_TOKENS)] = 0
    if plan.model["detail_senses"]:
        table = without_frequency(table, torch.from_numpy(uses))
    tokenizer = WordTokenizer(
        words=words,
        language=language,
        keep_punctuation=False,
        reading_version=READING_VERSION,
        stand_ins=plan.model["stand_ins"],
        model_max_length=settings.max_length,
    )
    text = PackedText(rows, tokenizer, space, kept_shares)
    validation = PackedText(held_out, tokenizer, space)
    config = SenseAutoencoderConfig(
        vocab_size=len(table), vector_source=source if found else None, **plan.model
    )
    model = SenseAutoencoderForPreTraining(config)
    model.get_input_embeddings().load_state_dict({"weight": table})
    model.base_model.inventory.requires_grad_(not config.detail_senses)
    if not folder.resumes():
        start_inventory(model.base_model, text, settings)

    with folder.guarding():
        trainer = SenseTrainer(model, text, validation, settings, folder, seed)
        logger.info(
            "Training on %d words; validating on %d.", text.lengths.sum(), validation.lengths.sum()
        )
        history = trainer.fit([plan, seed, source, language, words, counts.total()])
        record = {
            "data": Path(corpus).name if isinstance(corpus, (str, os.PathLike)) else None,
            "seed": seed,
            "words": int(text.lengths.sum()),
            "best_step": trainer.kept.best_step,
            "seconds": round(time.monotonic() - started, 1),
            "validation": trainer.validate()[1],
            "history": history,
        }
        if trainer.is_world_process_zero():
            plot = {"training.png": sense_training(history)}
            folder.finish(model, tokenizer, plan, record, plot)
            logger.info("Saved to %s.", folder.path)
        trainer.accelerator.wait_for_everyone()
    return SenseTagger(model.base_model, tokenizer)


def _plan(recipe: Any, overrides: dict[str, Any], source: str, language: str) -> Recipe:
    """`random` vectors need no network, so they are learnt by reconstruction, without a teacher."""
    implied: dict[str, Any] = {}
    if source == vector_sources.RANDOM:
        implied = {"teacher": "", "reconstruction_weight": 1.0, "freeze_embeddings": False}
    plan = load_recipe(str(recipe or "senses"), implied | overrides, [SENSES])
    learns_alone = plan.model["encoder_type"] == "context"
    if plan.training.teacher == "auto":
        teacher = "" if learns_alone else vector_sources.default_encoder(language)
        plan = replace(plan, training=replace(plan.training, teacher=teacher))
    if not (plan.training.teacher or plan.model["reconstruction_weight"] or learns_alone):
        raise InputError(
            "Without a teacher the model has nothing to learn. Add --set reconstruction_weight=1."
        )
    if plan.training.teacher and source == vector_sources.RANDOM:
        raise InputError(
            "A teacher's targets are built on word vectors. Choose other --vectors than random."
        )
    return plan


def _vocabulary(
    counts: WordCounts, source: str, plan: Recipe, language: str
) -> tuple[list[str], Vectors]:
    """The most frequent first. With stand-ins, a word that has no vector is read through them, and
    not as a random one, so the next most frequent word takes its place."""
    size = plan.training.vocab_size
    if plan.model["stand_ins"] and source != vector_sources.RANDOM:
        found = vocabulary.gather(counts, source, plan.training, 2 * size, languages=[language])[1]
        words = list(found)
    else:
        words, found = vocabulary.gather(
            counts, source, plan.training, top_up=False, languages=[language]
        )
    # How often the corpus has a word that is too rare to be stored must not show in the order.
    uses = {
        word: counts.uses[word] * (counts.texts[word] >= plan.training.min_texts) for word in words
    }
    words = sorted(words, key=lambda word: -uses[word])[:size]
    return words, {word: found[word] for word in words if word in found}


def _rows(
    corpus: Data, columns: Columns, language: str, settings: SenseTraining
) -> tuple[Dataset, Dataset]:
    """The packed rows for training and for validation, which by default are the corpus's last."""
    train, valid = open_corpus(corpus, columns)
    rows = packed(train, language, settings.sequence_length)
    if valid is not None:
        return rows, _sample(packed(valid, language, settings.sequence_length), _VALIDATION_WORDS)
    if len(rows) < 2:
        raise InputError("The corpus is too short to hold any of it out. Add more text.")
    cut = len(rows) - max(int(len(rows) * settings.valid_share), 1)
    return rows.select(range(cut)), _sample(rows.select(range(cut, len(rows))), _VALIDATION_WORDS)


def _sample(rows: Dataset, words: int) -> Dataset:
    """Rows from all over the corpus that hold about this many words; always the same ones."""
    order = np.random.default_rng(0).permutation(len(rows))
    enough = np.searchsorted(np.cumsum(rows.with_format("numpy")["length"][:][order]), words) + 1
    return rows.select(np.sort(order[:enough]))
