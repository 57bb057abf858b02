"""A classifier as a Python package that needs only NumPy and safetensors."""

import json
import keyword
import logging
import re
import shutil
from pathlib import Path
from string import Template

from .. import __version__
from ..classifier import Classifier
from ..core.checkpoint import Checkpoint, NotServedError
from ..core.checksums import CONFIG_FILE, TOKENIZER_FILE
from ..core.errors import InputError
from ..core.word_reader import RULES_FILE
from ..predictors.locating import locate

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent.parent
_TEMPLATES = Path(__file__).parent / "templates" / "export"


def write(model: str, folder: Path) -> None:
    checkpoint = _servable(model)
    config = json.loads(checkpoint.texts[CONFIG_FILE])
    for key in ("auto_map", "custom_pipelines", "vector_source"):
        config.pop(key, None)
    checkpoint.texts[CONFIG_FILE] = json.dumps(config, indent=2) + "\n"
    # An older checkpoint spells out its ignored words, and may name a local path.
    saved = json.loads(checkpoint.texts[TOKENIZER_FILE])
    saved = {
        key: value for key, value in saved.items() if key not in ("ignored_words", "name_or_path")
    }
    saved["ignored_digests"] = checkpoint.reader.ignored_digests
    checkpoint.texts[TOKENIZER_FILE] = json.dumps(saved, indent=2) + "\n"
    for part in ("core", "kernel", "serving"):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(
            _PACKAGE / part, folder / part, ignore=ignored, copy_function=shutil.copyfile
        )
    checkpoint.write(folder)
    name = folder.resolve().name
    values = {"name": re.sub(r"\W", "_", name, flags=re.ASCII), "version": __version__}
    for template in _TEMPLATES.glob("*.txt"):
        content = Template(template.read_text("utf-8")).substitute(values)
        (folder / template.stem).write_text(content, "utf-8")
    if not name.isidentifier() or keyword.iskeyword(name):
        logger.warning(
            'Python\'s import statement cannot name "%s". Rename the folder, with only letters, '
            "digits and underscores.",
            name,
        )


def _servable(model: str) -> Checkpoint:
    """The checkpoint, with its splitting rules even if it is too old to have saved them."""
    try:
        checkpoint = Checkpoint.read(locate(model))
        reader = checkpoint.reader
        if reader.splitter.rules is None:
            raise NotServedError(f'"{reader.language}" needs one of spaCy\'s word segmenters')
    except NotServedError as error:
        Classifier.named(model)  # If it is no whole classifier, that is the message to give.
        raise InputError(
            f"NumPy alone cannot run {model}: {error}. Export it as ONNX instead, with "
            "--format onnx."
        ) from error
    checkpoint.texts[RULES_FILE] = reader.splitter.rules.to_json()
    return checkpoint
