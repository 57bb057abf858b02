"""The package's own models, as contenders."""

import json
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hf_rnn
from hf_rnn.data.batching import batches_by_length, pad
from hf_rnn.inference.loading import STARTERS
from hf_rnn.inference.running import label_list, logits_of, split_texts

from .contenders import Contender, Scored

if TYPE_CHECKING:
    from .cases import Case


class Starter(Contender):
    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self.loaded = hf_rnn.load(folder)
        self.explain = self.loaded.explain

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        return STARTERS / "sentiment", None

    def predict(self, texts: Sequence[str]) -> list[str]:
        return [result.label for result in self.loaded.predict(texts)]

    def scored(self, texts: Sequence[str]) -> Scored:
        return [
            ([word.text for word in result.words], [word.score for word in result.words])
            for result in self.loaded.explain(texts)
        ]

    def probabilities(self, texts: list[list[str]]) -> Any:
        inputs = list(map(self.loaded.tokenizer.word_inputs, texts))
        return logits_of(self.loaded.model, inputs).softmax(-1)


class IRAMStarter(Starter):
    predict_words, explain_words = 15_000, 200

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
        from hf_rnn.training.classifier_trainer import ClassifierTrainer
        from hf_rnn.training.corpus import Corpus
        from hf_rnn.training.recipes import load_recipe

        size = 80_000 * len(case.train) // sum(e.text.count(" ") + 1 for e in case.train)
        sample = random.Random(seed).sample(case.train, size)
        once = {"epochs": 1, "min_steps": 0, "evaluations": 1, "excerpt_share": 1.0}
        settings = {**once, "precision": "float32"}  # The peers', whatever the hardware has.
        recipe = load_recipe(self.folder / "recipe.toml", settings, ["regularized-rnn"])
        student = hf_rnn.load(self.folder)
        corpus, validation = (
            Corpus(examples, label_list(student.model.config), student.tokenizer)
            for examples in (sample, case.valid[:2])
        )
        corpus.look_up(student.tokenizer)
        validation.look_up(student.tokenizer)
        with tempfile.TemporaryDirectory() as scratch:
            ClassifierTrainer(
                student.model, corpus, validation, recipe, Path(scratch), seed
            ).train()
        return sum(corpus.lengths)


class Exported(Contender):
    def __init__(self, folder: Path, threads: int) -> None:
        import onnxruntime

        super().__init__(folder, threads)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self._tokenizer = hf_rnn.WordTokenizer.from_pretrained(folder)
        self._labels = label_list(hf_rnn.RegularizedRNNConfig.from_pretrained(folder))

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        folder = Path("runs", f"{case.name}-onnx")
        if not folder.exists():
            hf_rnn.export(case.default_model(), out=folder)
        return folder, None

    def predict(self, texts: Sequence[str]) -> list[str]:
        split, labels = split_texts(self._tokenizer, texts), [""] * len(texts)
        for batch in batches_by_length(
            [len(text.inputs["input_ids"]) for text in split], 128, 16384
        ):
            inputs = pad([split[index].inputs for index in batch])
            feed = {name: values.long().numpy() for name, values in inputs.items()}
            for index, logits in zip(batch, self._session.run(["logits"], feed)[0], strict=True):
                labels[index] = self._labels[logits.argmax()]
        return labels


class Senses(Contender):
    classifies, predict_words = False, 2_000

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._tagger = hf_rnn.load(folder)

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        return STARTERS / "senses", None

    def predict(self, texts: Sequence[str]) -> list[Any]:
        return self._tagger.tag(texts)
