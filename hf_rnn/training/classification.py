"""`hf_rnn.train`: from labelled texts to a saved classifier."""

import dataclasses
import logging
import os
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..data import vectors as vector_sources
from ..data.columns import TextColumn
from ..data.coverage import warn_of_truncation, warn_of_unknown_words
from ..data.examples import (
    Example,
    label_names,
    stratified_split,
    warn_of_overlap,
    with_known_labels,
)
from ..data.sources import Columns, Data, Source
from ..data.tables import DEFAULT_ENCODING
from ..errors import InputError
from ..inference.classifier import Classifier
from ..inference.loading import load
from ..models.tokenization_word import WordTokenizer
from .building import classifier_on_senses, extended_classifier, new_classifier
from .calibration import apply_temperature, fit_temperature
from .classifier_trainer import ClassifierTrainer
from .corpus import Corpus
from .distillation import lessons_from, unlabelled_texts
from .output import OutputFolder
from .recipes import DEFAULT_RECIPES, SENSES, Recipe, load_recipe, model_keys
from .teacher import Teacher
from .trainer import check_seed, flushing_denormals, uses_bf16

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


@flushing_denormals()
def train(
    data: Data,
    *,
    out: PathLike,
    recipe: PathLike | None = None,
    set: Mapping[str, Any] | None = None,
    from_: PathLike | None = None,
    valid: Data = None,
    vectors: PathLike | None = None,
    language: str | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    teacher: PathLike | None = None,
    unlabelled: Data = None,
    teacher_label: Mapping[str, str] | None = None,
    text_column: TextColumn = None,
    label_column: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Classifier:
    """Train a single-label classifier, save it in `out`, and return it.

    Args:
        data: A file, a folder, a benchmark, a Hub dataset, a `Dataset`, a `DatasetDict` or a
            `DataFrame`. A test split is never read.
        recipe: A bundled recipe's name, or a TOML file. By default `default`.
        set: Settings that replace the recipe's.
        from_: A model to fine-tune. It may have other labels and lack some of the words.
        valid: Validation data. By default the data's own, or else a stratified share of it.
        vectors: A Hub encoder, a spaCy model, a text file of vectors, or `random`.
        language: A spaCy language code. By default `en`.
        resume: Carry on from the last checkpoint of an unfinished run in `out`.
        overwrite: Replace a model in `out`, once the new one is finished.
        teacher: A Hugging Face sequence classifier to learn from, besides the labels.
        unlabelled: More texts for the teacher to label: a list, a file with one a line, or data.
        teacher_label: Our name for each of the teacher's labels that has another.
    """
    started = time.monotonic()
    check_seed(seed)
    if teacher is None and (unlabelled is not None or teacher_label):
        raise InputError("--unlabelled and --teacher-label need a --teacher.")
    folder = OutputFolder(out, resume=resume, overwrite=overwrite)
    start = None if from_ is None else load(from_)
    source = None if vectors is None else vector_sources.locate(str(vectors))
    planned = partial(_plan, recipe, dict(set or {}), start, source)
    plan = planned()  # Its mistakes show before any data is read.
    language = _language(language, start)

    columns = Columns(text_column, label_column, encoding)
    origin = Source(data, columns)
    labels, examples, held_out = _examples(origin, valid, plan.training.valid_share, seed)
    lessons = None
    if teacher is not None:
        tutor = Teacher(
            str(teacher), labels, teacher_label or {}, uses_bf16(plan.training.precision)
        )
        extra = [] if unlabelled is None else unlabelled_texts(unlabelled, columns)
        if unlabelled is not None and not any(map(str.strip, extra)):
            raise InputError("--unlabelled holds no texts. Check the file, or leave it out.")
        lessons = lessons_from(tutor, labels, examples, held_out, extra, plan.training)
        examples = lessons.examples
    splitter = WordTokenizer(
        language=language,
        keep_punctuation=plan.training.keep_punctuation,
        model_max_length=plan.training.max_length,
    )
    corpus = Corpus(examples, labels, splitter, lessons.targets if lessons else None)
    validation = Corpus(held_out, labels, splitter)
    if not (counts := corpus.counts()):
        raise InputError(
            f"{origin.name} has no words in its texts. Choose another column with --text-column."
        )
    warn_of_truncation(splitter, corpus.truncated, len(corpus))

    plan = planned(counts.total(), len(corpus))
    set_seed(seed)
    if start is None:
        classifier = new_classifier(
            plan, counts, labels, source or vector_sources.default_source(language), language
        )
    elif start.model.config.model_type == SENSES:
        classifier = classifier_on_senses(start, plan, labels, source)
    else:
        classifier = extended_classifier(start, plan, counts, labels, source)
    model = classifier.model
    corpus.look_up(classifier.tokenizer)
    validation.look_up(classifier.tokenizer)
    warn_of_unknown_words(classifier.tokenizer, list(map(validation.text, range(len(validation)))))

    with folder.guarding():
        trainer = ClassifierTrainer(model, corpus, validation, plan, folder.work, seed)
        logger.info(
            "Training on %d texts with %d labels; validating on %d.",
            len(corpus),
            len(labels),
            len(validation),
        )
        identity = [plan, seed, language, model.config.vector_source, from_, teacher, teacher_label]
        history = trainer.fit(folder, [*identity, *examples, *held_out])

        logits = trainer.validation_logits()
        temperature = fit_temperature(logits, validation.truth) if plan.training.calibrate else 1.0
        apply_temperature(model.classifier, temperature)
        result = trainer.validation_scores()
        taught = lessons.record(logits.argmax(1).numpy(), validation.truth) if lessons else None
        record = {
            "data": Path(origin.name).name,
            "from": from_ and Path(from_).name,
            "teacher": taught,
            "seed": seed,
            "examples": len(corpus),
            "best_step": trainer.kept.best_step,
            "temperature": temperature,
            "seconds": round(time.monotonic() - started, 1),
            "validation": dataclasses.asdict(result),
            "history": history,
        }
        if trainer.is_world_process_zero():
            folder.finish(model, classifier.tokenizer, plan, record, {})
            logger.info(
                "Saved to %s. Validation: accuracy %.3f, macro-F1 %.3f.",
                out,
                result.accuracy,
                result.macro_f1,
            )
            if taught:
                logger.info(
                    "It agrees with the teacher on %.1f%% of those texts. The teacher's accuracy "
                    "there is %.3f.",
                    100 * taught["agreement"],
                    taught["accuracy"],
                )
        trainer.accelerator.wait_for_everyone()
    return classifier


def _plan(
    recipe: PathLike | None,
    overrides: dict[str, Any],
    start: Any,
    source: str | None,
    words: int = 0,
    texts: int = 1,
) -> Recipe:
    """The recipe. A model that is fine-tuned keeps its own settings, unless they are overridden."""
    if start is None:
        if source == vector_sources.RANDOM:
            overrides = {"freeze_embeddings": False, "embedding_rate": 1.0} | overrides
        families, pretrained = ["regularized-rnn", "iram"], source != vector_sources.RANDOM
        return load_recipe(str(recipe or "default"), overrides, families, words, texts, pretrained)
    config, tokenizer = start.model.config, start.tokenizer
    if config.model_type == SENSES:
        family = "regularized-rnn"
        own = {"embedding_size": config.embedding_size, "hidden_size": config.embedding_size // 2}
    else:
        family = config.model_type
        own = {key: getattr(config, key) for key in model_keys(family)}
    own |= {
        "keep_punctuation": tokenizer.keep_punctuation,
        "max_length": tokenizer.model_max_length,
    }
    return load_recipe(
        str(recipe or DEFAULT_RECIPES[family]), own | overrides, [family], words, texts
    )


def _language(asked: str | None, start: Classifier | None) -> str:
    if start is None:
        return asked or "en"
    if asked not in (None, start.tokenizer.language):
        raise InputError(
            f'--from names a model for "{start.tokenizer.language}". Leave out it or --language.'
        )
    return start.tokenizer.language


def _examples(
    origin: Source, valid: Data, share: float, seed: int
) -> tuple[list[str], list[Example], list[Example]]:
    """The labels, the training examples and the validation examples."""
    examples = origin.training()
    labels = label_names(examples, origin.name)
    other = origin if valid is None else Source(valid, origin.columns)
    held_out = other.validation()
    if held_out is None and valid is not None:
        held_out = other.held_out("validation" if other.splits else None)
    if held_out is None:
        examples, held_out = stratified_split(examples, share, seed)
        if not held_out or not examples:
            raise InputError(
                f"{origin.name} has too few texts to hold any out. Add more of each "
                "label, or use --valid."
            )
    warn_of_overlap(examples, held_out)
    return labels, examples, with_known_labels(held_out, labels, other.name)
