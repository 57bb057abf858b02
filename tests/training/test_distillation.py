import json

import numpy as np
import pandas
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer, BertForSequenceClassification, pipeline

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.core.labels import Labels
from hf_rnn.training.distillation import fine_tuning
from hf_rnn.training.distillation import teacher as teaching
from hf_rnn.training.distillation.targets import mixed_targets
from hf_rnn.training.distillation.teacher import ready_teacher
from hf_rnn.training.recipes import load_recipe

from ..support import QUICK, QUICK_FLAGS, reviews, tiny_encoder, write_csv

LABELS = ["negative", "positive"]
OURS = Labels(LABELS, None)
TEXTS = ["good film", "bad", "the film was not good " * 200, "bad"]


@pytest.fixture
def bert(tmp_path):
    """A function from label names to the folder of an untrained BERT classifier."""

    def folder(*labels):
        encoder, _ = tiny_encoder(tmp_path / "bert", ["good", "bad", "film", "the", "was", "not"])
        encoder.config.id2label = dict(enumerate(labels))
        encoder.config.label2id = {label: index for index, label in enumerate(labels)}
        BertForSequenceClassification(encoder.config).save_pretrained(tmp_path / "bert")
        return str(tmp_path / "bert")

    return folder


def probabilities(teacher, texts=TEXTS):
    return torch.tensor(teacher.logits(texts)).softmax(-1).numpy()


def stock(folder):
    classify = pipeline("text-classification", folder, top_k=None, truncation=True, max_length=510)
    return [{item["label"]: item["score"] for item in row} for row in classify(TEXTS)]


def test_labels_match_by_name_in_any_case_and_order(bert):
    folder = bert("POSITIVE", "NEGATIVE")
    expected = [[row["NEGATIVE"], row["POSITIVE"]] for row in stock(folder)]
    np.testing.assert_allclose(probabilities(ready_teacher(folder, OURS, {})), expected, atol=1e-5)


def test_a_teacher_in_bf16_is_close_and_has_a_cache_of_its_own(bert):
    folder = bert(*LABELS)
    rough, exact = (probabilities(ready_teacher(folder, OURS, {}, bf16)) for bf16 in (True, False))
    assert 0 < np.abs(rough - exact).max() < 0.05


def test_mapped_labels_add_up_and_others_are_left_out(bert, caplog):
    folder = bert("1 star", "2 stars", "3 stars", "4 stars")
    mapping = {"1 star": "negative", "2 stars": "negative", "4 stars": "positive"}
    expected = [row["4 stars"] / (1 - row["3 stars"]) for row in stock(folder)]
    found = probabilities(ready_teacher(folder, OURS, mapping))[:, 1]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert "3 stars" in caplog.text


def test_each_text_meets_the_teacher_once(bert, monkeypatch):
    folder, seen, real = bert(*LABELS), [], teaching.sorted_batches
    monkeypatch.setattr(
        teaching, "sorted_batches", lambda *args: seen.extend(args[2]) or real(*args)
    )
    first = ready_teacher(folder, OURS, {}).logits(TEXTS)
    again = ready_teacher(folder, OURS, {}).logits(["was", *TEXTS])
    assert sorted(seen) == sorted({"was", *TEXTS})
    np.testing.assert_array_equal(again[1:], first)


def test_targets_mix_the_softened_teacher_with_the_label():
    logits = np.array([[0, 2 * np.log(4)]] * 2)  # Halved, these are odds of 4 to 1.
    chosen = {"teacher_weight": 0.25, "teacher_temperature": 2}
    settings = load_recipe("default", chosen, ["regularized-rnn"]).training
    targets = mixed_targets(OURS, logits, np.array([0]), settings)
    np.testing.assert_allclose(targets, [[0.8, 0.2], [0.2, 0.8]], atol=1e-6)


def test_unlabelled_texts_that_are_blank_repeated_or_labelled_are_left_out(bert, tmp_path, caplog):
    train, valid = (pandas.DataFrame(rows) for rows in (reviews(8), reviews(4, seed=1)))
    extra = ["the film", "the film", " ", train.text[0], valid.text[0]]
    options = {"teacher": bert(*LABELS), "unlabelled": extra, "vectors": "random", "set": QUICK}
    hf_rnn.train(train, valid=valid, out=tmp_path / "out", **options)
    assert "left out 4 of 5" in caplog.text
    record = json.loads((tmp_path / "out/training.json").read_text())
    assert (record["examples"], record["teacher"]["unlabelled"]) == (9, 1)
    assert "also labelled 1 of the texts" in (tmp_path / "out/README.md").read_text()


def test_a_student_learns_from_unlabelled_text_what_only_its_teacher_knows(cli, tmp_path):
    wider = reviews(200, cues={"no": ["bad", "awful", "dire"], "yes": ["good", "great", "superb"]})
    hf_rnn.train(
        write_csv(tmp_path / "wider.csv", wider), out=tmp_path / "t", vectors="random", set=QUICK
    )
    (tmp_path / "more.txt").write_text("\n".join(row["text"] for row in wider))
    outcome = cli(
        *("train", write_csv(tmp_path / "own.csv", reviews(seed=1)), "--out", tmp_path / "s"),
        *("--teacher", tmp_path / "t", "--unlabelled", tmp_path / "more.txt"),
        *("--teacher-label", "no=negative", "--teacher-label", "yes=positive"),
        *("--vectors", "random", *QUICK_FLAGS, "--set", "min_steps=120"),
    )
    assert outcome.status == 0, outcome.err
    assert "agrees with the teacher on 100.0%" in outcome.err
    results = hf_rnn.load(tmp_path / "s").predict(["the plot was dire", "the plot was superb"])
    assert [(r.label, r.score > 0.7) for r in results] == [("negative", True), ("positive", True)]
    assert json.loads((tmp_path / "s/training.json").read_text())["teacher"]["name"] == "t"
    assert "not the teacher" in (tmp_path / "s/README.md").read_text()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["LABEL_0", "LABEL_1"], {}, "LABEL_0, LABEL_1. Pair them with --teacher-label"),
        (LABELS, {"teacher_label": {"bad": "negative"}}, "labels of the teacher are"),
        (LABELS, {"teacher_label": {"negative": "bad"}}, "labels of the data are"),
        (["score"], {}, "does not choose one label"),
        (LABELS, {"teacher": "/no/such/model"}, "Could not load the teacher"),
        (LABELS, {"teacher": None, "teacher_label": {"a": "b"}}, "needs a --teacher"),
        (LABELS, {"unlabelled": "missing.txt"}, "does not exist"),
        (LABELS, {"unlabelled": ["", " "]}, "holds no texts"),
    ],
)
def test_mistakes_are_named(labels, options, message, bert, reviews_csv, tmp_path):
    with pytest.raises(InputError, match=message):
        hf_rnn.train(reviews_csv, out=tmp_path / "out", **{"teacher": bert(*labels)} | options)


def test_a_classifier_without_its_head_is_refused(bert):
    weights = load_file(path := f"{bert(*LABELS)}/model.safetensors")
    save_file({key: value for key, value in weights.items() if "classifier" not in key}, path)
    with pytest.raises(InputError, match="no trained classifier"):
        ready_teacher(path.removesuffix("/model.safetensors"), OURS, {}).logits(["a"])


class TestAPlainEncoder:
    @pytest.fixture
    def train(self, tmp_path):
        words = {word for row in reviews() for word in row["text"].split()}
        tiny_encoder(
            tmp_path / "encoder", [*sorted(words), "held"], hidden_size=32, initializer_range=0.1
        )
        valid = pandas.DataFrame([row | {"text": f"{row['text']} held"} for row in reviews(seed=1)])
        tuning = {"teacher_epochs": 20, "teacher_learning_rate": 0.01, "teacher_copies": 3}

        def run(name, **options):
            hf_rnn.train(
                pandas.DataFrame(reviews()),
                valid=valid,
                out=tmp_path / name,
                teacher=tmp_path / "encoder",
                vectors="random",
                set=QUICK | tuning,
                **options,
            )
            return json.loads((tmp_path / name / "training.json").read_text())

        return run

    @pytest.fixture
    def steps(self, monkeypatch):
        """The pieces of each batch that the teacher is trained on."""
        seen, real = [], fine_tuning._TeacherTrainer.training_step

        def watched(self, model, inputs, *arguments):
            seen.append(inputs["input_ids"])
            return real(self, model, inputs, *arguments)

        monkeypatch.setattr(fine_tuning._TeacherTrainer, "training_step", watched)
        return seen

    def test_it_is_fine_tuned_once_and_validation_rows_teach_neither_model(
        self, train, steps, tmp_path
    ):
        record = train("first")
        assert min(record["teacher"]["accuracy"], record["validation"]["accuracy"]) > 0.9
        assert 200 < record["teacher"]["made"] == record["examples"] - 80 <= 240
        held = AutoTokenizer.from_pretrained(tmp_path / "encoder").convert_tokens_to_ids("held")
        assert not any((pieces == held).any() for pieces in steps)
        assert "held" not in hf_rnn.load(tmp_path / "first").tokenizer.get_vocab()
        assert len(steps) == 60
        assert train("second")["history"] == record["history"]
        assert len(steps) == 60

    def test_a_run_stopped_while_it_is_fine_tuned_carries_on_from_there(
        self, train, steps, stop_at
    ):
        stop_at("on_step_end", 35, KeyboardInterrupt)
        with pytest.raises(KeyboardInterrupt):
            train("out")
        with pytest.raises(InputError, match="unfinished run"):
            train("out")
        assert train("out", resume=True)["teacher"]["accuracy"] > 0.9
        assert len(steps) == 35 + 30  # The last checkpoint was at step 30 of 60.

    def test_it_has_no_labels_to_pair(self, train):
        with pytest.raises(InputError, match="Leave out --teacher-label"):
            train("out", teacher_label={"LABEL_0": "negative"})
