"""Models saved in each format version. Never regenerate one: migrate it on loading instead."""

import dataclasses
import json
import tomllib
from pathlib import Path

import pandas
import pytest

import hf_rnn
from hf_rnn.models.configuration_base import FORMAT_VERSION
from hf_rnn.training.recipes import load_recipe
from tests.support import FAMILIES

HERE = Path(__file__).parent
SAVED = sorted(HERE.glob("format-*/*"))

each_saved_model = pytest.mark.parametrize(
    "folder", SAVED, ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)


def leaves(value, path=()):
    if not isinstance(value, (dict, list)):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}


def test_the_current_format_has_a_saved_model_of_each_kind():
    kinds = {folder.name for folder in (HERE / f"format-{FORMAT_VERSION}").iterdir()}
    assert kinds == {*FAMILIES, "senses"}


@each_saved_model
def test_a_saved_model_gives_the_results_that_it_gave(folder):
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    loaded = hf_rnn.load(folder)
    run = loaded.tag if isinstance(loaded, hf_rnn.SenseTagger) else loaded.explain
    now = leaves([dataclasses.asdict(result) for result in run([e["text"] for e in expected])])
    then = leaves(expected)
    assert {key: now[key] for key in then} == pytest.approx(then, abs=1e-4)


@each_saved_model
def test_a_saved_recipe_takes_nothing_from_todays_defaults(folder):
    saved = tomllib.loads((folder / "recipe.toml").read_text("utf-8"))
    recipe = load_recipe(folder / "recipe.toml", {}, [saved["family"]], words=10**9)
    config = hf_rnn.load(folder).model.config
    newer = {key: getattr(config, key) for key in recipe.model.keys() - saved.keys()}
    if hasattr(recipe.training, "attention_rate"):
        newer["attention_rate"] = saved.get("attention_rate", 1.0)
    assert tomllib.loads(recipe.to_toml()) == saved | newer


@each_saved_model
def test_a_saved_model_can_be_fine_tuned(folder, tmp_path):
    data = pandas.DataFrame({"text": ["good film", "bad plot"], "label": ["up", "down"]})
    steps = {"epochs": 1, "min_steps": 2, "evaluations": 1}
    tuned = hf_rnn.train(data, valid=data, from_=folder, out=tmp_path / "tuned", set=steps)
    assert set(tuned.predict("good film")[0].scores) == {"up", "down"}
