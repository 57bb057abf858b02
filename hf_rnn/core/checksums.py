"""Noticing files that are damaged, or that do not belong with a checkpoint's config.

The checksums are in config.json, and not in the config object, so a config that is saved elsewhere
carries none that no longer hold.
"""

import hashlib
import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from .word_reader import RULES_FILE, VOCAB_FILE

CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE = (
    "config.json",
    "tokenizer_config.json",
    "model.safetensors",
)
CHECKED_FILES = (WEIGHTS_FILE, VOCAB_FILE, RULES_FILE, TOKENIZER_FILE)
CHECKSUMS = "checksums"
# The tokenizer's settings that decide what the model is given. A user may change the others.
READER_SETTINGS = (
    "language",
    "keep_punctuation",
    "spell",
    "stand_ins",
    "votes",
    "ignored_words",
    "ignored_digests",
    "reading_version",
    "multilingual",
)


def seal(folder: Path, names: Sequence[str] = CHECKED_FILES) -> None:
    config = json.loads((folder / CONFIG_FILE).read_bytes())
    config[CHECKSUMS] = {name: _checksum(folder / name) for name in names}
    (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", "utf-8")


def check_seal(folder: Path, names: Sequence[str] = CHECKED_FILES) -> None:
    """Raise `ValueError` for the first of the named files that is not as it was sealed."""
    try:
        sealed = dict(json.loads((folder / CONFIG_FILE).read_bytes())[CHECKSUMS])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return  # It has no seal, or a fault that whoever reads the config will name.
    for name in filter(sealed.__contains__, names):
        if (found := _checksum(folder / name)) != sealed[name]:
            fault = "is missing" if found is None else "is cut short, damaged or another model's"
            raise ValueError(
                f"Its {name} {fault}. Copy or download the model again; or if you changed that "
                f'file on purpose, delete "{CHECKSUMS}" from its {CONFIG_FILE}.'
            )


def fingerprint(folder: Path) -> str:
    """A short name for exactly this model, whichever library saved it and wherever it lies."""
    digest = hashlib.sha256()
    named = (CONFIG_FILE, *CHECKED_FILES, "tokenizer.json")
    for file in sorted({*folder.glob("*.safetensors"), *(folder / name for name in named)}):
        if file.is_file():
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:16]


def _checksum(file: Path) -> int | None:
    if not file.is_file():
        return None
    content = file.read_bytes()
    if file.name == TOKENIZER_FILE:
        try:
            settings = dict(json.loads(content))
        except (ValueError, TypeError):
            return -1
        settings.setdefault("reading_version", 1)
        values = [settings.get(name) or None for name in READER_SETTINGS]
        content = json.dumps(values if values[-1] else values[:-1]).encode()  # Format 4 added it.
    # git may change a text file's line ends.
    return zlib.crc32(content if file.name == WEIGHTS_FILE else content.replace(b"\r\n", b"\n"))
