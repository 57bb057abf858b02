"""Static word vectors, from whatever `--vectors` names."""

from collections.abc import Sequence
from pathlib import Path

from . import bundled, encoders, files, mapped, spacy_models
from .picking import Vectors

RANDOM = "random"
_ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def default_encoder(language: str) -> str:
    return _ENGLISH_ENCODER if language == "en" else mapped.ENCODER


def default_source(languages: Sequence[str]) -> str:
    """That of a new classifier."""
    return bundled.NAME if list(languages) == ["en"] else mapped.NAME


def is_in_bundled_space(source: str | None) -> bool:
    """Whether the pretrained RNN can read the source's vectors."""
    return source in (bundled.NAME, mapped.NAME)


def locate(source: str | Path) -> str:
    """The source as a checkpoint records it: a path in full, so that it is found from anywhere."""
    path = Path(source).expanduser()
    return str(path.resolve()) if source != RANDOM and path.exists() else str(source)


def fetch(
    source: str, words: Sequence[str], extra: int, languages: Sequence[str] = ("en",)
) -> Vectors:
    """The vectors that the source has for `words`, and for its `extra` most common other words."""
    if source in (bundled.NAME, bundled.EDITION):
        return bundled.fetch(words, extra)
    if source == mapped.NAME:
        return mapped.fetch(languages, words, extra)
    if Path(source).is_file():
        return files.fetch(Path(source), words, extra)
    if folder := spacy_models.vocab_folder(source):
        return spacy_models.fetch(folder, words, extra)
    return encoders.fetch(source, words, extra)
