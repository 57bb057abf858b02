"""Static word vectors, from whatever `--vectors` names."""

from collections.abc import Sequence
from pathlib import Path

from . import bundled, encoders, files, spacy_models
from .picking import Vectors

RANDOM = "random"
_ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def default_encoder(language: str) -> str:
    return _ENGLISH_ENCODER if language == "en" else _MULTILINGUAL_ENCODER


def default_source(language: str) -> str:
    return bundled.NAME if language == "en" else default_encoder(language)


def locate(source: str | Path) -> str:
    """The source as a checkpoint records it: a path in full, so that it is found from anywhere."""
    path = Path(source).expanduser()
    return str(path.resolve()) if source != RANDOM and path.exists() else str(source)


def fetch(source: str, words: Sequence[str], extra: int) -> Vectors:
    """The vectors that the source has for `words`, and for its `extra` most common other words."""
    if source in (bundled.NAME, bundled.EDITION):
        return bundled.fetch(words, extra)
    if Path(source).is_file():
        return files.fetch(Path(source), words, extra)
    if folder := spacy_models.vocab_folder(source):
        return spacy_models.fetch(folder, words, extra)
    return encoders.fetch(source, words, extra)
