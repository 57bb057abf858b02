"""`hf_rnn.train_senses`: from unlabelled text to a saved sense model."""

import logging
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from datasets import Dataset
from transformers import set_seed

from ...data import vectors as vector_sources
from ...data import vocabulary
from ...data.sources import Data
from ...errors import InputError
from ...files.columns import Columns, TextColumn
from ...files.tables import DEFAULT_ENCODING
from ...models.configuration_sense_autoencoder import SenseAutoencoderConfig
from ...models.modeling_sense_autoencoder import SenseAutoencoderForPreTraining
from ...models.tokenization_word import WordTokenizer
from ...models.word_reader import SPECIAL_TOKENS
from ...predictors.families import SENSES
from ...reports.plots import sense_training
from ...training.output import OutputFolder
from ...training.recipes import Recipe, SenseTraining, load_recipe
from ...training.trainer import check_seed, flushing_denormals, uses_bf16
from ..corpus import open_corpus, packed, word_counts
from ..tagger import SenseTagger
from .ksvd import ksvd
from .space import TeacherSpace, plain_table
from .teacher import states_of, with_teacher_states
from .trainer import PackedText, SenseTrainer

logger = logging.getLogger(__name__)

# Each validation pass scores every word against the whole vocabulary, so it reads only this much.
_VALIDATION_WORDS = 30_000
# How many atoms each word gets when k-SVD initialises the inventory, as in Arora et al. (2018).
_START_SPARSITY = 5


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
) -> SenseTagger:
    """Train a sense model, save it in `out`, and return it. The options are those of `train`.

    Args:
        corpus: A text file with a paragraph a line, a table, a folder of text files (those named
            `valid*` or `dev*` are for validation), a Hub dataset or a `Dataset`.
        recipe: By default `senses`.
    """
    started, language = time.monotonic(), language or "en"
    check_seed(seed)
    folder = OutputFolder(out, resume=resume, overwrite=overwrite)
    source = vector_sources.locate(str(vectors or vector_sources.default_encoder(language)))
    plan = _plan(recipe, dict(set or {}), source, language)
    settings: SenseTraining = plan.training

    # Other processes wait, then find the packed text and the teacher's states in the cache.
    with PartialState(cpu=not torch.cuda.is_available()).local_main_process_first():
        logger.info("Splitting the corpus into sentences and words; the result is cached.")
        rows, held_out = _rows(corpus, Columns(text_column, None, encoding), language, settings)
        counts = word_counts(rows)
        words, found = vocabulary.gather(
            counts, source, settings.vocab_size, settings.min_number_count, top_up=False
        )
        if settings.teacher:
            bf16 = uses_bf16(settings.precision)
            rows = with_teacher_states(
                _sample(rows, settings.teacher_words), settings.teacher, counts, bf16
            )
            held_out = with_teacher_states(held_out, settings.teacher, counts, bf16)

    set_seed(seed)
    width, space = plan.model["embedding_size"], None
    if settings.teacher:
        some = rows[:: max(len(rows) // 1000, 1)]
        space = TeacherSpace(
            words, found, width, settings, states_of(some["positions"], some["states"])
        )
    table = space.table if space else plain_table(words, found, width, settings.whitening)
    model = _model(
        plan, table, source if found else None, fresh=not (resume and folder.last_checkpoint())
    )
    tokenizer = WordTokenizer(
        words=words, language=language, keep_punctuation=False, model_max_length=settings.max_length
    )
    text, validation = PackedText(rows, tokenizer, space), PackedText(held_out, tokenizer, space)

    with folder.guarding():
        trainer = SenseTrainer(model, text, validation, settings, folder.work, seed)
        logger.info(
            "Training on %d words; validating on %d.", text.lengths.sum(), validation.lengths.sum()
        )
        history = trainer.fit(folder, [plan, seed, source, language, words, counts.total()])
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
            folder.finish(
                model, tokenizer, plan, record, {"training.png": sense_training(history, "png")}
            )
            logger.info("Saved to %s.", out)
        trainer.accelerator.wait_for_everyone()
    return SenseTagger(model.base_model, tokenizer)


def _plan(recipe: Any, overrides: dict[str, Any], source: str, language: str) -> Recipe:
    """`random` vectors need no network, so they are learnt by reconstruction, without a teacher."""
    implied: dict[str, Any] = {}
    if source == vector_sources.RANDOM:
        implied = {"teacher": "", "reconstruction_weight": 1.0, "freeze_embeddings": False}
    elif recipe is None:
        implied = {"teacher": vector_sources.default_encoder(language)}
    plan = load_recipe(str(recipe or "senses"), implied | overrides, [SENSES])
    if not plan.training.teacher and not plan.model["reconstruction_weight"]:
        raise InputError(
            "Without a teacher the model has nothing to learn. Add --set reconstruction_weight=1."
        )
    if plan.training.teacher and source == vector_sources.RANDOM:
        raise InputError(
            "A teacher's targets are built on word vectors. Choose other --vectors than random."
        )
    return plan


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


def _model(plan: Recipe, table: torch.Tensor, source: str | None, fresh: bool) -> Any:
    config = SenseAutoencoderConfig(vocab_size=len(table), vector_source=source, **plan.model)
    model = SenseAutoencoderForPreTraining(config)
    model.get_input_embeddings().load_state_dict({"weight": table})
    if plan.training.start == "ksvd" and fresh:
        logger.info("Finding %d senses in the word vectors with k-SVD.", config.num_senses)
        words, sparsity = table[len(SPECIAL_TOKENS) :], min(_START_SPARSITY, config.num_senses)
        atoms = ksvd(
            words, config.num_senses, sparsity, plan.training.ksvd_iterations, signed=False
        )
        model.base_model.inventory.load_state_dict({"weight": atoms * words.norm(dim=1).mean()})
    return model
