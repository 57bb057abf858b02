"""A classifier as a Python package that needs only NumPy and safetensors."""

import json
import keyword
import logging
import shutil
from pathlib import Path

from .. import core
from ..classifier import Classifier
from ..core.checkpoint import Checkpoint, NotServedError
from ..core.checksums import CONFIG_FILE, TOKENIZER_FILE
from ..core.errors import InputError
from ..core.word_reader import RULES_FILE
from ..predictors.locating import locate

logger = logging.getLogger(__name__)

_INIT = '''"""A classifier exported by hf_rnn. It needs only NumPy and safetensors.

    (result,) = load().explain("A text to classify.")
"""

from pathlib import Path

from .core.classifier import Classifier, load_folder
from .core.results import Explanation, Prediction

__all__ = ["Classifier", "Explanation", "Prediction", "load"]


def load() -> Classifier:
    return load_folder(Path(__file__).parent)
'''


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
    (folder / "core").mkdir()
    for module in Path(core.__file__).parent.glob("*.py"):
        shutil.copyfile(module, folder / "core" / module.name)
    checkpoint.write(folder)
    (folder / "__init__.py").write_text(_INIT, "utf-8")
    name = folder.resolve().name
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
