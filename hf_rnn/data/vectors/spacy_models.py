"""The vectors of a spaCy model, read without importing or running the model."""

import importlib.util
from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError
from .picking import Vectors, pick


def vocab_folder(source: str) -> Path | None:
    """The `vocab` folder of the spaCy model that `source` names or points to, if it is one."""
    root = Path(source)
    if not root.is_dir() and source.isidentifier():
        spec = importlib.util.find_spec(source)
        if spec is not None and spec.origin:
            root = Path(spec.origin).parent
    found = [*root.glob("vocab/strings.json"), *root.glob("*/vocab/strings.json")]
    return found[0].parent if found else None


def fetch(folder: Path, words: Sequence[str], extra: int) -> Vectors:
    from spacy.vocab import Vocab

    vocab = Vocab().from_disk(folder, exclude=["lookups"])
    table = vocab.vectors
    if not table.size:
        raise InputError(
            f"The spaCy model {folder.parent.name} has no word vectors. Use an md or lg model."
        )
    if table.mode == "floret":  # Made from n-grams: any word has a vector, and none is listed.
        return dict(zip(words, table.get_batch(words), strict=True))
    entries = ((vocab.strings[key], row) for key, row in table.key2row.items())
    rows = pick(entries, words, extra)
    return {word: table.data[row].copy() for word, row in rows.items() if table.data[row].any()}
