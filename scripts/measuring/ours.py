"""The package's own models, as contenders."""

import json
import random
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hf_rnn
from hf_rnn.core.batching import batches_by_length
from hf_rnn.core.labels import labels_in_config
from hf_rnn.core.texts import split_texts
from hf_rnn.loading import STARTERS, load_classifier, load_tagger, torch_predictor

from .contenders import Contender, Scored, onnx_session

if TYPE_CHECKING:
    from .cases import Case


class Starter(Contender):
    method = "contribution"

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self.loaded = load_classifier(folder)
        # The `explaining` stage times the regularized RNN's default method against this free one.
        self.explain = partial(self.loaded.explain, method=self.method)

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        return STARTERS / "sentiment", None

    def predict(self, texts: Sequence[str]) -> list[str]:
        return [result.labels[0] for result in self.loaded.predict(texts)]

    def scored(self, texts: Sequence[str]) -> Scored:
        return [
            ([word.text for word in result.words], [word.score for word in result.words])
            for result in self.loaded.explain(texts, method=self.method)
        ]

    def probabilities(self, texts: list[list[str]]) -> Any:
        predictor = self.loaded.predictor
        forms = [list(map(predictor.reader.form, words)) for words in texts]
        return predictor.labels.outputs(predictor.logits(forms))


class IRAMStarter(Starter):
    method, predict_words, explain_words = "integrated_gradients", 15_000, 200

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        return STARTERS / "sentiment-iram", None


class Default(Starter):
    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self.train = self._train

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        folder = case.default_model()
        return folder, json.loads((folder / "training.json").read_text("utf-8"))["seconds"]

    def _train(self, case: "Case", seed: int) -> int:
        """One epoch of the real trainer on whole texts, with its validation and its checkpoint."""
        from hf_rnn.tasks.single_label.scores import label_indices
        from hf_rnn.training.classifier_trainer import ClassifierTrainer
        from hf_rnn.training.corpus import Corpus
        from hf_rnn.training.recipes import load_recipe

        size = 80_000 * len(case.train) // sum(e.text.count(" ") + 1 for e in case.train)
        sample = random.Random(seed).sample(case.train, size)
        once = {"epochs": 1, "min_steps": 0, "evaluations": 1, "excerpt_share": 1.0}
        settings = {**once, "precision": "float32"}  # The peers', whatever the hardware has.
        recipe = load_recipe(self.folder / "recipe.toml", settings, ["regularized-rnn"])
        student = torch_predictor(self.folder)
        student.model.votes = None  # A run fits them afterwards.
        corpus = Corpus([example.text for example in sample], student.reader)
        corpus.look_up(student.reader)
        truth = label_indices(sample, student.labels.names)
        validation = ([corpus.forms(0), corpus.forms(1)], truth[:2])
        with tempfile.TemporaryDirectory() as scratch:
            ClassifierTrainer(
                student,
                corpus,
                {"labels": truth},
                validation,
                recipe.training,
                Path(scratch),
                seed,
            ).train()
        return sum(corpus.lengths)


class Exported(Contender):
    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._session = onnx_session(folder, threads)
        self._reader = hf_rnn.WordTokenizer.from_pretrained(folder).reader
        self._labels = labels_in_config(json.loads((folder / "config.json").read_bytes())).names

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        folder = Path("runs", f"{case.name}-onnx")
        if not folder.exists():
            hf_rnn.export(case.default_model(), out=folder)
        return folder, None

    def predict(self, texts: Sequence[str]) -> list[str]:
        from hf_rnn.predictors.batches import pad

        split, labels = split_texts(self._reader, texts), [""] * len(texts)
        for batch in batches_by_length([len(text.forms) for text in split], 128, 16384):
            inputs = pad([self._reader.form_inputs(split[index].forms) for index in batch])
            feed = {name: values.long().numpy() for name, values in inputs.items()}
            for index, logits in zip(batch, self._session.run(["logits"], feed)[0], strict=True):
                labels[index] = self._labels[logits.argmax()]
        return labels


class Senses(Contender):
    classifies, predict_words = False, 15_000

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._tagger = load_tagger(folder)

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        return STARTERS / "senses", None

    def predict(self, texts: Sequence[str]) -> list[Any]:
        return self._tagger.tag(texts)
