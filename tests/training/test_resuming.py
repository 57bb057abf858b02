"""A run that is stopped loses nothing."""

import pytest
import torch

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.training.loop.classifier_trainer import ClassifierTrainer
from tests.support import RECIPES, record, reviews, train, write_csv


@pytest.mark.parametrize("family", RECIPES)
@pytest.mark.parametrize(
    ("hook", "step"), [("on_step_end", 5), ("on_step_end", 25), ("on_save", 40)]
)
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(
    family, hook, step, stop_at, tmp_path, caplog
):
    rows = reviews()
    rows[0]["text"] = " ".join(row["text"] for row in rows[:24:2])  # Long enough to be cut.
    data = write_csv(tmp_path / "data.csv", rows)
    options = {"recipe": RECIPES[family], "set": {"evaluations": 3, "batch_size": 32}}
    whole = train(data, tmp_path / "whole", **options)
    stop_at(hook, step, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train(data, tmp_path / "broken", **options)
    assert "--resume" in caplog.text
    with pytest.raises(InputError, match="unfinished run"):
        train(data, tmp_path / "broken", **options)
    resumed = train(data, tmp_path / "broken", resume=True, **options)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
    assert record(tmp_path / "broken")["history"] == record(tmp_path / "whole")["history"]


def test_a_run_with_other_settings_is_not_resumed(stop_at, reviews_csv, tmp_path):
    stop_at("on_step_end", 35, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train(reviews_csv, tmp_path)
    with pytest.raises(InputError, match="other data or settings"):
        train(reviews_csv, tmp_path, resume=True, seed=1)


def test_an_earlier_model_survives_until_a_new_one_is_whole(stop_at, reviews_csv, tmp_path):
    train(reviews_csv, tmp_path)
    weights = tmp_path / "model.safetensors"
    before = weights.read_bytes()
    (tmp_path / "notes.txt").write_text("mine")
    for options in ({}, {"resume": True}):
        with pytest.raises(InputError, match="--overwrite"):
            train(reviews_csv, tmp_path, **options)
    stop_at("on_save", 60, OSError(28, "No space left on device"))
    with pytest.raises(InputError, match="No space left"):
        train(reviews_csv, tmp_path, overwrite=True, seed=1)
    assert weights.read_bytes() == before
    assert hf_rnn.load(tmp_path).predict("good")[0].label == "positive"
    train(reviews_csv, tmp_path, overwrite=True, seed=1)
    assert weights.read_bytes() != before
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_loss_that_blows_up_names_the_fix(reviews_csv, tmp_path):
    with pytest.raises(InputError, match="learning_rate"):
        train(reviews_csv, tmp_path, set={"learning_rate": 1e30})


def test_a_run_that_is_stopped_while_it_learns_from_all_texts_is_resumed(
    reviews_csv, tmp_path, monkeypatch
):
    whole, validate = train(reviews_csv, tmp_path / "whole"), ClassifierTrainer.validate

    def stopping(self):
        if not self._texts:
            raise KeyboardInterrupt
        return validate(self)

    with monkeypatch.context() as patch:
        patch.setattr(ClassifierTrainer, "validate", stopping)
        with pytest.raises(KeyboardInterrupt):
            train(reviews_csv, tmp_path / "broken")
    resumed = train(reviews_csv, tmp_path / "broken", resume=True)
    torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict(), rtol=0, atol=0)
