"""Models saved in each format version. Never regenerate one: migrate it on loading instead."""

import dataclasses
import json
import tomllib
from functools import partial
from pathlib import Path

import pandas
import pytest

import hf_rnn
from hf_rnn.core.settings import FORMAT_VERSION
from hf_rnn.training.recipes import DataSize, load_recipe
from tests.support import FAMILIES, leaves

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("format-*/*"))

each_saved_model = pytest.mark.parametrize(
    "folder", SAVED, ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)


def test_the_current_format_has_a_saved_model_of_each_kind():
    kinds = {folder.name for folder in (HERE / f"format-{FORMAT_VERSION}").iterdir()}
    assert kinds == {
        *FAMILIES,
        "senses",
        "context-senses",
        "detail-senses",
        "multi-label",
        "regression",
        "familiarity",
        "multilingual",
        "tying",
    }


@each_saved_model
@pytest.mark.parametrize("kernel", ["NumPy", ""], ids=["NumPy", "the widest kernel"])
def test_a_saved_model_gives_the_results_that_it_gave(folder, kernel, monkeypatch):
    monkeypatch.setenv("HF_RNN_KERNEL", kernel)
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    loaded = hf_rnn.load(folder)
    is_tagger = isinstance(loaded, hf_rnn.SenseTagger)
    run = loaded.tag if is_tagger else partial(loaded.explain, method=expected[0]["method"])
    now = leaves([dataclasses.asdict(result) for result in run([e["text"] for e in expected])])
    # Since format 3, a label is named only if it applies to some words.
    named = (e for e in expected if "label" in e and not (e["words"] and e.get("labels", True)))
    for result in named:
        del result["label"]
        result.pop("labels", None)
    then = leaves(expected)
    is_exact = kernel or folder.parent.name in ("format-1", "format-2")
    assert {key: now[key] for key in then} == pytest.approx(then, abs=1e-4 if is_exact else 2e-3)


@each_saved_model
def test_a_saved_recipe_takes_nothing_from_todays_defaults(folder):
    saved = tomllib.loads((folder / "recipe.toml").read_text("utf-8"))
    recipe = load_recipe(folder / "recipe.toml", {}, [saved["family"]], DataSize(1, 10**9))
    config = hf_rnn.load(folder).model.config
    config = config.classifier_config() if getattr(config, "classifier", None) else config
    newer = {key: getattr(config, key) for key in recipe.model.keys() - saved.keys()}
    now = tomllib.loads(recipe.to_toml())
    newer["min_texts"] = 3  # The one exception: an old recipe must not bring back a leak.
    if hasattr(recipe.training, "attention_rate"):
        newer |= {
            "attention_rate": 1.0,
            "output_rate": 1.0,
            "label_smoothing": 0.0,
            "later_bonus": 0.0,
            "head_penalty": 0.0,
            "final_share": 0.0,
            "tune": "always",
            "max_copies": 0,
        }
        # These act only with votes or with a plain encoder as the teacher, which it did not have.
        idle = ("vote_megabytes", "teacher_epochs", "teacher_learning_rate", "teacher_copies")
        newer |= {key: now[key] for key in idle}
    assert now == newer | saved | {"format_version": FORMAT_VERSION}


@each_saved_model
def test_a_saved_model_can_be_fine_tuned(folder, tmp_path):
    data = pandas.DataFrame({"text": ["good film", "bad plot"], "label": [1, 2]})
    steps = {"epochs": 1, "min_steps": 2, "evaluations": 1}
    tuned = hf_rnn.train(data, valid=data, from_=folder, out=tmp_path / "tuned", set=steps)
    assert set(tuned.predict("good film")[0].scores) == (
        {"value"} if folder.name == "regression" else {"1", "2"}
    )
