"""`nlp.add_pipe("hf_rnn", config={"model": ...})`. spaCy finds this through an entry point."""

import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch

if TYPE_CHECKING:
    from .classifier import Classifier
    from .core.results import Explanation

# The files of our models and of transformers. Their folder may hold a user's data too.
_NEEDED = (
    *("config.json", "*.safetensors", "*.safetensors.index.json", "splitting_rules.json"),
    *("*token*.json", "vocab.*", "merges.txt", "*.model", "*.codes"),
)


@Language.factory(
    "hf_rnn",
    default_config={"model": "sentiment", "method": None},
    assigns=["doc.cats", "token._.score"],
)
def make_component(nlp: Language, name: str, model: str, method: str | None) -> "Component":
    return Component(model, method)


class Component:
    """Sets `doc.cats` to the model's scores, and each `token._.score` to its part in them.

    A token that the model did not read has 0.
    """

    def __init__(self, model: str, method: str | None) -> None:
        self.model, self.method = model, method
        if not Token.has_extension("score"):
            Token.set_extension("score", default=None)

    @cached_property
    def classifier(self) -> "Classifier":
        """Loaded on first use, since a saved pipeline is built before `from_disk` is called."""

        return Classifier.named(self.model)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            results = self.classifier.explain([doc.text for doc in batch], method=self.method)
            yield from map(_annotated, batch, results)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """The pipeline gets a copy of what the model needs to run, and of nothing else."""
        from .predictors.locating import locate

        source, folder = locate(self.model), Path(path)
        if folder.exists() and folder.samefile(source):
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for file in {file for pattern in _NEEDED for file in source.glob(pattern)}:
            shutil.copyfile(file, folder / file.name)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.model = str(Path(path).resolve())
        vars(self).pop("classifier", None)
        return self


def _annotated(doc: Doc, result: "Explanation") -> Doc:
    """Where a word and a token differ, the word's score is shared by their common characters."""
    doc.cats.update(result.scores)
    scores = [0.0] * len(doc)
    for word in result.words:
        tokens = doc.char_span(word.start, word.end, alignment_mode="expand") or []
        shares = [min(word.end, t.idx + len(t)) - max(word.start, t.idx) for t in tokens]
        for token, share in zip(tokens, shares, strict=True):
            scores[token.i] += word.score * share / sum(shares)
    for token, score in zip(doc, scores, strict=True):
        token._.score = score
    return doc
