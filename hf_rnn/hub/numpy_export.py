"""A classifier as a Python package that needs only NumPy and safetensors."""

import json
import keyword
import logging
import shutil
from pathlib import Path

from ..errors import InputError
from ..loading import load_classifier, locate
from ..models.checksums import CONFIG_FILE, TOKENIZER_FILE
from ..models.word_reader import RULES_FILE
from ..runtime.checkpoint import Checkpoint, NotServedError

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent.parent
# The runtime and all that it imports. They keep their places, so their imports work unchanged.
_MODULES = [
    "errors.py",
    "models/__init__.py",
    "models/batching.py",
    "models/checksums.py",
    "models/normalization.py",
    "models/placeholders.py",
    "models/phrases.py",
    "models/shapley.py",
    "models/settings.py",
    "models/splitting_rules.py",
    "models/stand_ins.py",
    "models/word_reader.py",
    "models/word_splitting.py",
    "results/__init__.py",
    "results/explanation.py",
    "runtime/*.py",
]
_INIT = '''"""A classifier exported by hf_rnn. It needs only NumPy and safetensors.

    (result,) = load().explain("A text to classify.")
"""

from pathlib import Path

from .results.explanation import Explanation, Prediction
from .runtime.standalone import Classifier

__all__ = ["Classifier", "Explanation", "Prediction", "load"]

del Explanation._repr_html_  # The notebook view needs hf_rnn itself.


def load() -> Classifier:
    return Classifier(Path(__file__).parent)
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
    for module in (file for pattern in _MODULES for file in _PACKAGE.glob(pattern)):
        copy = folder / module.relative_to(_PACKAGE)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(module, copy)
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
        load_classifier(model)  # If it is no whole classifier, that is the message to give.
        raise InputError(
            f"NumPy alone cannot run {model}: {error}. Export it as ONNX instead, with "
            "--format onnx."
        ) from error
    checkpoint.texts[RULES_FILE] = reader.splitter.rules.to_json()
    return checkpoint
