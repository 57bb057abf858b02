"""The package beside its host: forks, threads, a caller's `Accelerator`, and transformers."""

import gc
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from accelerate import Accelerator
from accelerate.state import AcceleratorState, GradientState
from sklearn.metrics import get_scorer
from transformers import pipeline

import hf_rnn
from hf_rnn.progress import is_main_process
from hf_rnn.training.loop import trainer
from tests.support import QUICK, reviews, run_python, tickets

BRIEF = {"vectors": "random", "set": QUICK | {"min_steps": 2, "epochs": 0}}
FORK = """
import os, signal, torch, hf_rnn
torch.set_num_threads(2)
classifier, texts = hf_rnn.load("sentiment-iram"), ["a good film " * 30] * 64
classifier.predict(texts)
if not os.fork():
    signal.alarm(60)
    print(classifier.predict(texts)[0].label, flush=True)
    os._exit(0)
os.wait()
"""
LATE_THREAD = """
import threading, hf_rnn
classifier, texts = hf_rnn.load("sentiment"), ["a good film"] * 500
classifier.predict(texts)
def serve():
    threading.main_thread().join()
    print(classifier.predict(texts)[0].label)
threading.Thread(target=serve).start()
"""


@pytest.mark.parametrize("code", [FORK, LATE_THREAD], ids=["fork", "thread"])
def test_a_forked_worker_and_a_thread_that_outlives_the_main_one_are_served(code, tmp_path):
    assert run_python(code, cwd=tmp_path, OMP_NUM_THREADS="2").strip() == "positive"


def test_concurrent_explanations_leave_garbage_collection_on():
    classifier = hf_rnn.load("sentiment")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: classifier.explain("a film", method="contribution"), range(200)))
    assert gc.isenabled()


def test_a_callers_accelerator_keeps_its_settings(tmp_path):
    AcceleratorState._reset_state(True)  # A test of the stock Trainer may have left one.
    own = Accelerator(cpu=True, mixed_precision="bf16", gradient_accumulation_steps=4)
    try:
        hf_rnn.train(reviews(), out=tmp_path, **BRIEF)
        assert (own.mixed_precision, own.gradient_accumulation_steps) == ("bf16", 4)
    finally:
        AcceleratorState._reset_state(True)
        GradientState._reset_state()


@pytest.mark.parametrize(
    ("asked", "launched", "used"),
    [("float32", "bf16", "no"), ("bf16", "no", "bf16"), ("auto", "no", "no")],
)
def test_the_recipes_precision_overrides_the_launchers(
    asked, launched, used, monkeypatch, tmp_path
):
    found, fit = [], trainer.RecipeTrainer.fit
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", launched)
    monkeypatch.setattr(trainer.torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(
        trainer.RecipeTrainer,
        "fit",
        lambda self, *args: found.append(self.accelerator.mixed_precision) or fit(self, *args),
    )
    hf_rnn.train(reviews(), out=tmp_path, vectors="random", set=BRIEF["set"] | {"precision": asked})
    assert (found, os.environ["ACCELERATE_MIXED_PRECISION"]) == ([used, used], launched)


def test_only_mpis_first_rank_is_the_main_process(monkeypatch):
    monkeypatch.setenv("RANK", "8")
    assert is_main_process()
    monkeypatch.setenv("OMPI_COMM_WORLD_RANK", "1")
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    assert not is_main_process()


def test_a_pipeline_with_no_task_classifies(trained):
    (result,) = pipeline(model=str(trained()), device="cpu")("a good film")
    assert result.keys() == {"label", "score"}


def test_the_torch_model_does_not_answer_differently_for_a_missing_input():
    classifier = hf_rnn.load("sentiment")
    inputs = classifier.tokenizer("a wondreful film", return_tensors="pt")
    whole = classifier.model(**inputs).logits
    del inputs["vote_ids"]
    assert classifier.model(**inputs).logits.equal(whole)
    with pytest.raises(ValueError, match="stand_in_ids"):
        classifier.model(inputs["input_ids"])


def test_the_estimator_takes_any_label_two_columns_and_nested_settings():
    rows = reviews()
    texts, labels = [row["text"] for row in rows], [f"['{row['label']}']" for row in rows]
    estimator = hf_rnn.SklearnClassifier(vectors="random", set=QUICK).set_params(set__epochs=2)
    assert estimator.set == QUICK | {"epochs": 2}
    assert estimator.fit(texts, labels).predict_proba(texts).sum(1) == pytest.approx(1)
    assert b"PosixPath" not in pickle.dumps(estimator)
    rows = tickets()
    texts = [row["text"] for row in rows]
    flags = np.array([[name in row["labels"] for name in ("fraud", "money")] for row in rows], int)
    assert get_scorer("roc_auc")(estimator.fit(texts, flags), texts, flags) > 0.9


def test_no_label_is_given_to_an_empty_text_or_where_none_applies(multi_label):
    for result in hf_rnn.load("sentiment").predict(["", " <br /> "], min_score=0.6):
        assert (result.label, result.labels) == (None, [])
    assert hf_rnn.load(multi_label).predict("the card was")[0].label is None


def test_turkish_has_its_own_lower_case_in_new_models_only():
    new, old = (hf_rnn.WordTokenizer(language="tr", reading_version=n) for n in (2, 1))
    assert new.tokenize("İyi KIRIK") == ["iyi", "kırık"] != old.tokenize("İyi KIRIK")
    forms, _ = new.reader.forms_within_limits("a KIRIK")
    assert new.reader.spans_of("a KIRIK", forms) == [(0, 1), (2, 7)]


def test_naming_the_default_recipe_changes_nothing_and_a_lost_start_is_told(
    cli, reviews_csv, tmp_path
):
    for name, recipe in (("plain", None), ("named", "default")):
        hf_rnn.train(tickets(), out=tmp_path / name, recipe=recipe, multi_label=True, **BRIEF)
    plain, named = ((tmp_path / name / "recipe.toml").read_text() for name in ("plain", "named"))
    assert plain == named
    assert "negative_slope = 0.1" in named
    flags = ["--set", "cell=gru", "--set", "epochs=0", "--set", "min_steps=1"]
    assert (
        "starts from random weights"
        in cli("train", reviews_csv, "--out", tmp_path / "gru", *flags).err
    )
