"""`nlp.add_pipe("hf_rnn", config={"model": ...})`. spaCy finds this through an entry point."""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from .classifier import Classifier
from .core.results import Explanation
from .hub.credits import write_notice
from .predictors.runtime import RuntimePredictor

if not Token.has_extension("score"):  # Here, since a component that is unpickled is not built.
    Token.set_extension("score", default=None)


@Language.factory(
    "hf_rnn",
    default_config={"model": "sentiment", "method": None},
    assigns=["doc.cats", "token._.score"],
)
def make_component(nlp: Language, name: str, model: str, method: str | None) -> "Component":
    # `spacy package` reads this list, and cannot work out which distribution this module is in.
    if "hf-rnn" not in (requirements := nlp.meta.setdefault("requirements", [])):
        requirements.append("hf-rnn")
    return Component(model, method)


class Component:
    """Sets `doc.cats` to the model's scores, and each `token._.score` to its part in them.

    A token that the model did not read has 0.
    """

    def __init__(self, model: str, method: str | None) -> None:
        self.model, self.method = model, method

    @cached_property
    def classifier(self) -> Classifier:
        """Loaded on first use, since a saved pipeline is built before `from_disk` is called."""
        return Classifier.named(self.model)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            results = self.classifier.explain([doc.text for doc in batch], method=self.method)
            yield from map(_annotated, batch, results)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """The pipeline gets the model that is in memory, and nothing else of its folder."""
        classifier, folder = self.classifier, Path(path)
        with tempfile.TemporaryDirectory() as scratch:
            if isinstance(classifier.predictor, RuntimePredictor):
                classifier.predictor.write(Path(scratch))
            else:
                classifier.model.save_pretrained(scratch)
                classifier.tokenizer.save_pretrained(scratch)
            write_notice(Path(scratch))
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(scratch, folder)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self.model = str(Path(path).resolve())
        self.classifier = Classifier.named(self.model)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            self.to_disk(folder := Path(scratch, "model"))
            return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            zipfile.ZipFile(io.BytesIO(content)).extractall(scratch)
            return self.from_disk(scratch)


def _annotated(doc: Doc, result: Explanation) -> Doc:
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
