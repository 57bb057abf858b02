import datasets
import pytest
import torch

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.tasks import SINGLE_LABEL
from hf_rnn.tasks.objective import Validation
from hf_rnn.training.loop.classifier_trainer import ClassifierTrainer
from tests.support import RECIPES, record, reviews, train, write_csv, write_vectors

KNOWN = ["good", "great", "bad", "awful", "the", "film", "plot", "was", "cast", "and", "story"]
TOPICS = reviews(90, cues={"sport": ["goal"], "money": ["bank"], "praise": ["good"]})


def row_of(classifier, word):
    return (
        classifier.model.get_input_embeddings()
        .weight[classifier.tokenizer.get_vocab()[word]]
        .detach()
    )


def test_a_trained_model_finds_the_word_that_decides(family, trained):
    classifier = hf_rnn.load(trained(family))
    assert classifier.evaluate(datasets.Dataset.from_list(reviews(seed=1))).accuracy > 0.95
    results = classifier.explain([row["text"] for row in reviews(60, seed=5)])
    tops = [max(each.words, key=lambda word: word.score).text for each in results]
    found = sum(top in ("bad", "awful", "good", "great") for top in tops)
    # Chance finds 8. A word's senses take in its neighbours, which then share the cue's credit.
    assert found >= (25 if family == "sense-autoencoder" else 57)


def test_the_weights_are_as_readable_as_any_new_file(trained, tmp_path):
    (tmp_path / "new").touch()
    modes = {file.stat().st_mode for file in trained("regularized-rnn").iterdir()}
    assert modes == {(tmp_path / "new").stat().st_mode}


def test_the_folder_holds_the_settings_the_scores_and_no_pickle(trained):
    assert {file.suffix for file in trained().iterdir()} == {
        ".bin",
        ".json",
        ".py",
        ".safetensors",
        ".toml",
        ".txt",
        ".md",
    }
    saved = record(trained())
    assert (saved["data"], saved["examples"], saved["validation"]["examples"]) == (
        "reviews.csv",
        80,
        8,
    )
    assert {"task_loss", "tying_loss", "deletion_loss", "macro_f1"} <= set(saved["history"][0])


def test_the_saved_recipe_and_seed_repeat_the_run_and_another_seed_does_not(
    trained, reviews_csv, tmp_path
):
    def weights(seed):
        out = tmp_path / str(seed)
        hf_rnn.train(
            reviews_csv, out=out, recipe=trained() / "recipe.toml", vectors="random", seed=seed
        )
        return (out / "model.safetensors").read_bytes()

    assert weights(0) == (trained() / "model.safetensors").read_bytes() != weights(1)


def test_neither_validation_nor_test_words_enter_the_vocabulary(tmp_path):
    def split(word):
        return datasets.Dataset.from_list(
            [row | {"text": f"{row['text']} {word}"} for row in reviews(seed=word)]
        )

    data = datasets.DatasetDict(train=split("seen"), validation=split("held"), test=split("secret"))
    vocabulary = train(data, tmp_path, set={"min_steps": 1}).tokenizer.get_vocab()
    assert {"seen", "held", "secret"} & set(vocabulary) == {"seen"}
    assert record(tmp_path)["validation"]["examples"] == 80


def test_the_best_validation_pass_is_kept_not_the_last(reviews_csv, tmp_path, monkeypatch):
    scores, seen, validate = iter([0.5, 0.9, 0.6]), [], ClassifierTrainer.validate

    def scripted(self):
        seen.append(self.model.classifier.weight.detach().clone())
        return (next(scores),), validate(self)[1]

    monkeypatch.setattr(ClassifierTrainer, "validate", scripted)
    train(reviews_csv, tmp_path, set={"evaluations": 3, "final_share": 0})
    saved = hf_rnn.load(tmp_path).model.classifier.weight
    torch.testing.assert_close(saved * record(tmp_path)["temperature"], seen[1])
    assert record(tmp_path)["best_step"] == 40


@pytest.mark.parametrize(
    ("scheme", "adjustment", "chance"),
    [("none", 0, 0.1), ("sqrt", 0, 0.25), ("balanced", 0, 0.5), ("none", 0.5, 0.25)],
)
def test_allowances_raise_the_rare_labels_probability(scheme, adjustment, chance, tmp_path):
    rows = [
        {"text": "the same words", "label": "rare" if n % 10 == 0 else "common"} for n in range(200)
    ]
    data = datasets.Dataset.from_list(rows)
    settings = {"class_weights": scheme, "prior_adjustment": adjustment}
    settings |= {"calibrate": False, "evaluations": 1, "min_steps": 120}
    settings |= {"max_copies": 0, "vote_ngrams": 0, "label_smoothing": 0, "output_rate": 1}
    (result,) = train(data, tmp_path, valid=data, set=settings).predict("the same words")
    assert result.scores["rare"] == pytest.approx(chance, abs=0.07)


@pytest.mark.parametrize(
    ("repeats", "settings", "frozen"),
    [(1, {}, True), (20, {}, False), (20, {"freeze_embeddings": True}, True)],
)
def test_word_vectors_are_tuned_on_long_texts_only(repeats, settings, frozen, tmp_path):
    rows = [row | {"text": f"{row['text']} " * repeats} for row in reviews(20)]
    vectors = write_vectors(tmp_path / "vectors.txt", KNOWN)
    data, out = datasets.Dataset.from_list(rows), tmp_path / "model"
    classifier = train(data, out, vectors=vectors, set=settings | {"min_steps": 2})
    assert classifier.model.config.freeze_embeddings is frozen
    assert f"freeze_embeddings = {str(frozen).lower()}" in (out / "recipe.toml").read_text()


def first_step(folder, settings, **options):
    """How far each weight moves, as a share of the learning rate. Adam's first step is the rate."""
    data, one_step = datasets.Dataset.from_list(reviews(20)), {"epochs": 0, "min_steps": 1}
    settings = settings | one_step | {"average_decay": 0.0, "calibrate": False}
    settings |= {"head_penalty": 0, "final_share": 0}
    before, after = (
        train(data, folder / str(rate), set=settings | {"learning_rate": rate}, **options).model
        for rate in (0.0, 0.5)  # Large enough to show in 8 bits.
    )
    return {
        name: (weights - before.get_parameter(name)).abs().max().item() / 0.5
        for name, weights in after.named_parameters()
    }


@pytest.mark.parametrize("family", RECIPES)
@pytest.mark.parametrize(
    ("source", "many", "share"), [("file", 50, 0.25), ("file", 5000, 1), ("random", 50, 1)]
)
def test_pretrained_vectors_are_tuned_more_slowly_on_many_words(
    family, source, many, share, tmp_path, monkeypatch
):
    monkeypatch.setattr("hf_rnn.training.recipes.automatic._MANY_WORDS", many)
    vectors = write_vectors(tmp_path / "vectors.txt", KNOWN) if source == "file" else source
    tuned = {"freeze_embeddings": False}
    moved = first_step(tmp_path, tuned, vectors=vectors, recipe=RECIPES[family])
    assert moved["model.embeddings.weight"] == pytest.approx(share, abs=0.025)  # In 8 bits.
    output_rate = 2 if family == "regularized-rnn" else 1
    assert moved["classifier.weight"] == pytest.approx(output_rate, rel=0.01)


@pytest.mark.parametrize(
    ("family", "source", "few", "settings", "share"),
    [
        ("regularized-rnn", "file", 100, {"pooling": "softmax"}, 0.03),
        ("regularized-rnn", "file", 10, {"pooling": "softmax"}, 1),
        ("regularized-rnn", "random", 100, {"pooling": "softmax"}, 1),
        ("regularized-rnn", "file", 100, {}, 1),
        ("iram", "file", 100, {}, 1),
        ("iram", "file", 100, {"attention_rate": 0.5}, 0.5),
    ],
)
def test_a_softmax_over_pretrained_vectors_learns_slowly_on_few_texts(
    family, source, few, settings, share, tmp_path, monkeypatch
):
    monkeypatch.setattr("hf_rnn.training.recipes.automatic._FEW_TEXTS", few)
    vectors = write_vectors(tmp_path / "vectors.txt", KNOWN) if source == "file" else source
    moved = first_step(tmp_path, settings, vectors=vectors, recipe=RECIPES[family])
    scorers = [step for name, step in moved.items() if {"energy", "attention"} & {*name.split(".")}]
    assert max(scorers) == pytest.approx(share, rel=0.02)
    assert moved["model.layers.0.rnn.weight_ih_l0"] == pytest.approx(1, rel=0.01)


def test_a_language_without_spaces_trains_and_explains_and_the_wrong_one_warns(tmp_path, caplog):
    signs = {"bad": "差", "awful": "糟", "good": "好", "great": "棒"}
    rows = [
        row | {"text": "".join(signs.get(w, "这部电影的故事"[len(w)]) for w in row["text"].split())}
        for row in reviews(120)
    ]
    data = datasets.Dataset.from_list(rows)
    (result,) = train(data, tmp_path / "zh", language="zh").explain("电影的故事好")
    strongest = max(result.words, key=lambda word: word.score)
    assert (result.label, strongest.text, strongest.start) == ("positive", "好", 5)
    assert "--language" not in caplog.text
    train(data, tmp_path / "en", set={"min_steps": 1})
    assert "--language" in caplog.text


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("thesis-ch3", {"variant": "mlm"}), ("thesis-ch5", {}), ("default", {"precision": "bf16"})],
)
def test_other_recipes_train(recipe, settings, reviews_csv, tmp_path):
    classifier = train(reviews_csv, tmp_path, recipe=recipe, set=settings)
    assert classifier.evaluate(reviews_csv).accuracy > 0.9
    (saved,) = hf_rnn.load(tmp_path).predict("good")
    assert classifier.predict("good")[0].scores == pytest.approx(saved.scores, abs=1e-6)


class TestFineTuning:
    @pytest.fixture
    def start(self, reviews_csv, tmp_path):
        source = write_vectors(tmp_path / "glove.txt", KNOWN)
        return train(reviews_csv, tmp_path / "start", vectors=source, set={"min_steps": 20})

    def tune(self, tmp_path, name="tuned", **options):
        data = write_csv(tmp_path / "topics.csv", TOPICS)
        return train(data, tmp_path / name, from_=tmp_path / "start", **{"vectors": None} | options)

    def test_new_words_land_in_the_same_space_and_new_labels_are_learnt(self, start, tmp_path):
        # "bank" is given the vector of "plot", so must come out on the very same row.
        source = write_vectors(tmp_path / "glove.txt", [*KNOWN, "goal"])
        source.write_text(
            source.read_text() + source.read_text().splitlines()[6].replace("plot", "bank") + "\n"
        )
        tuned = self.tune(tmp_path)
        torch.testing.assert_close(row_of(tuned, "bank"), row_of(start, "plot"))
        assert [p.label for p in tuned.predict(["the goal was", "this good film"])] == [
            "sport",
            "praise",
        ]
        assert tuned.model.config.trainable_words == 0

    def test_without_the_source_only_new_words_train_and_a_notice_says_so(
        self, start, tmp_path, caplog
    ):
        (tmp_path / "glove.txt").unlink()
        tuned = self.tune(tmp_path, set={"weight_decay": 0.01})
        assert "New words get trainable rows" in caplog.text
        rounding = tuned.model.get_input_embeddings().weight.abs().max() / 127 / 2
        assert (row_of(tuned, "film") - row_of(start, "film")).abs().max() <= rounding
        assert abs(row_of(tuned, "goal").norm() - row_of(start, "film").norm()) > 1e-3

    def test_the_output_row_of_a_label_without_rows_is_kept(self, start, tmp_path):
        rows = reviews(90, cues={"sport": ["goal"], "money": ["bank"], "positive": ["good"]})
        tuned = hf_rnn.train(rows, from_=tmp_path / "start", out=tmp_path / "tuned")
        assert tuned.predictor.labels.names == ["negative", "positive", "money", "sport"]
        torch.testing.assert_close(
            tuned.model.classifier.weight[0], start.model.classifier.weight[0]
        )

    def test_options_that_contradict_the_model_are_refused(self, start, tmp_path):
        other = write_vectors(tmp_path / "other.txt", KNOWN, width=5)
        refusals = [
            ({"vectors": other}, "does not hold the vectors"),
            ({"set": {"cell": "gru"}}, "shape"),
        ]
        for options, message in [
            *refusals,
            ({"recipe": "iram"}, "is for iram"),
            ({"language": "de"}, "--language"),
        ]:
            with pytest.raises(InputError, match=message):
                self.tune(tmp_path, **options)


def test_the_default_recipe_learns_real_sentiment_from_scratch(real_data, tmp_path):
    settings = {"embedding_size": 32, "hidden_size": 16, "epochs": 3, "learning_rate": 0.005}
    classifier = train("sst2", tmp_path, set=settings)
    assert len(Source("sst2", Columns()).validation()) == record(tmp_path)["validation"]["examples"]
    assert classifier.evaluate("sst2", split="dev").accuracy > 0.72


def test_denormals_are_flushed_during_a_run_and_not_after(reviews_csv, tmp_path, monkeypatch):
    if not torch.set_flush_denormal(False):
        pytest.skip("This CPU cannot flush denormals.")

    def faded():
        return (torch.tensor(1e-30) * 1e-10).item()

    during, real = [], ClassifierTrainer.validate
    monkeypatch.setattr(
        ClassifierTrainer, "validate", lambda self: during.append(faded()) or real(self)
    )
    train(reviews_csv, tmp_path / "model")
    assert set(during) == {0}
    assert faded() > 0


def test_a_slightly_better_early_pass_does_not_beat_the_last(reviews_csv, tmp_path, monkeypatch):
    def best_step(bonus):
        scores = iter([0.82, 0.8])
        monkeypatch.setattr(
            SINGLE_LABEL.objective, "validate", lambda *_: Validation(next(scores), 0.04, 0, {})
        )
        train(reviews_csv, tmp_path / str(bonus), set={"later_bonus": bonus})
        return record(tmp_path / str(bonus))["best_step"]

    # The standard error is 0.04, and the first pass is half a run earlier.
    assert [best_step(bonus) for bonus in (0.9, 1.1)] == [30, 60]


def test_fine_tuning_a_classifier_on_senses_keeps_its_head(trained, reviews_csv, tmp_path):
    start, settings = trained("sense-autoencoder"), {"learning_rate": 0, "calibrate": False}
    tuned = train(reviews_csv, tmp_path, from_=start, vectors=None, set=settings | {"min_steps": 1})
    after, before = (dict(each.model.named_parameters()) for each in (tuned, hf_rnn.load(start)))
    torch.testing.assert_close(after, before)
