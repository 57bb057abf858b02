"""Training in other languages. In all tests but the last, a tiny random encoder stands in."""

import json
import logging
import shutil

import huggingface_hub
import numpy as np
import pandas
import pytest
from huggingface_hub import ModelCard

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.data.vectors import encoders, mapped, word_lists
from tests.support import run_python, write_csv
from tests.training.languages import CUES, THINGS, rows

pytestmark = pytest.mark.usefixtures("_short_lists")


@pytest.mark.usefixtures("_stand_in")
@pytest.mark.parametrize(("code", "name"), [("de", "German (de)"), ("ja", "Japanese (ja)")])
def test_with_no_flag_a_model_learns_explains_and_exports(code, name, cli, tmp_path):
    outcome = cli(
        "train", write_csv(tmp_path / "data.csv", rows(code)), "--out", tmp_path / "model"
    )
    assert f"The texts are in {name}." in outcome.err
    assert "Warning" not in outcome.err
    shutil.rmtree(tmp_path / "encoder")
    text = THINGS[code][0].format(THINGS[code][1].split()[0], CUES[code][1])
    (result,) = hf_rnn.load(tmp_path / "model").explain(text)
    strongest = max(result.words, key=lambda word: word.score)
    assert (result.label, text[strongest.start : strongest.end]) == ("negative", CUES[code][1])
    assert result.familiarity is not None

    hf_rnn.export(tmp_path / "model", out=tmp_path / "exported", format="numpy")
    program = f"""
import sys, exported
(result,) = exported.load().explain({text!a})
print(result.margin, len(result.words), {{"spacy", "torch", "wordfreq"}} & sys.modules.keys())
"""
    margin, words, imported = run_python(program, cwd=tmp_path).split()
    assert (float(margin), int(words)) == (
        pytest.approx(result.margin, abs=0.02),
        len(result.words),
    )
    assert imported == "set()"


@pytest.mark.usefixtures("_stand_in")
def test_mixed_data_gives_one_model_which_keeps_its_languages(tmp_path, monkeypatch):
    data = pandas.DataFrame(rows("de", "ja", "en"))
    model = hf_rnn.train(data, out=tmp_path / "model")
    assert [result.label for result in model.predict(list(data["text"]))] == list(data["label"])
    assert sorted(ModelCard.load(tmp_path / "model/README.md").data.language) == ["de", "en", "ja"]

    tuned = hf_rnn.train(data[:16], from_=tmp_path / "model", out=tmp_path / "tuned")
    assert tuned.tokenizer.tokenize(data["text"][16]) == model.tokenizer.tokenize(data["text"][16])
    monkeypatch.delattr(encoders, "_encoded")  # From here on, the cache has every vector.
    data.loc[3, "label"] = "positive"
    assert hf_rnn.review(data)[0].row == 4


@pytest.mark.usefixtures("_stand_in")
def test_the_flag_overrides_what_would_be_found(tmp_path, caplog):
    caplog.set_level(logging.INFO, "hf_rnn")
    hf_rnn.train(pandas.DataFrame(rows("en")), out=tmp_path / "model", language="de,en")
    config = json.loads((tmp_path / "model/config.json").read_text())
    assert config["vector_source"] == "multilingual"
    assert "The texts are in" not in caplog.text


@pytest.mark.usefixtures("_stand_in")
def test_a_rare_word_reaches_neither_the_model_nor_the_cache(tmp_path):
    secret = [{"text": "Frau Quaxelhuber war heute wirklich wunderbar.", "label": "positive"}]
    model = hf_rnn.train(pandas.DataFrame(rows("de") + secret), out=tmp_path / "model")
    cached = b"".join(np.load(f)["words"].tobytes() for f in (tmp_path / "assets").rglob("*.npz"))
    assert ("wunderbar" in model.tokenizer.get_vocab(), b"wunderbar" in cached) == (True, True)
    assert "quaxelhuber" not in model.tokenizer.get_vocab()
    assert b"quaxelhuber" not in cached


@pytest.mark.usefixtures("_stand_in")
def test_a_labels_name_gets_an_entry_and_its_description_does_not(tmp_path):
    labels = {"geography": "Quaxelhuber", "negative": "", "positive": ""}
    model = hf_rnn.train(pandas.DataFrame(rows("de")), labels=labels, out=tmp_path / "model")
    tuned = hf_rnn.train(labels=["astronomy"], from_=tmp_path / "model", out=tmp_path / "tuned")
    words = {"geography", "astronomy", "quaxelhuber"}
    assert words & model.tokenizer.get_vocab().keys() == {"geography"}
    assert words & tuned.tokenizer.get_vocab().keys() == {"geography", "astronomy"}


def test_offline_the_message_names_the_download_and_english_needs_none(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=f"one download, of {mapped.ENCODER}.*\n.*--language en"):
        hf_rnn.train(pandas.DataFrame(rows("de")), out=tmp_path / "de")
    assert not (tmp_path / "de").exists()
    english = hf_rnn.train(pandas.DataFrame(rows("en")), out=tmp_path / "en")
    assert english.predict("A wonderful day.")[0].label == "positive"


def test_through_the_real_encoder_english_names_sort_german_texts_and_nicht_negates(
    tmp_path, monkeypatch
):
    if not isinstance(
        huggingface_hub.try_to_load_from_cache(mapped.ENCODER, "model.safetensors"), str
    ):
        pytest.skip(f"needs {mapped.ENCODER} in the Hub's cache")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(word_lists, "_WORDS_IN_ALL", 1000)
    monkeypatch.setattr(word_lists, "_ENGLISH_WORDS", 1000)
    monkeypatch.setattr(word_lists, "ENTRIES", len(word_lists.symbols()) + 2000)
    texts = {
        "money": "Das kostet hundert Euro.",
        "family": "Meine Mutter und mein Vater kommen.",
        "government": "Die Partei macht Politik.",
    }
    model = hf_rnn.train(labels=list(texts), language="de", out=tmp_path / "model")
    assert [result.label for result in model.predict(list(texts.values()))] == list(texts)
    model = hf_rnn.train(labels=["negative", "positive"], language="de", out=tmp_path / "tone")
    texts = ["Das ist schlecht.", "Das ist nicht schlecht.", "Das ist gut.", "Das ist nicht gut."]
    labels = [result.label for result in model.predict(texts)]
    assert labels == ["negative", "positive", "positive", "negative"]
