"""The spaCy pipeline component."""

import json
import pickle
import shutil

import pytest
import spacy

import hf_rnn
from tests.support import run_python

TEXTS = ["The film was not good.", "", "It WASN&#39;T  bad: mail ann@example.org\n", "great"]


def with_component(model, **config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hf_rnn", config={"model": str(model), **config})
    return nlp


@pytest.mark.parametrize("method", [None, "contribution"])
def test_a_doc_gets_the_scores_of_the_labels_and_of_the_words(method, trained):
    doc = with_component(trained(), method=method)(TEXTS[0])
    (result,) = hf_rnn.load(trained()).explain(TEXTS[0], method=method)
    assert doc.cats == pytest.approx(result.scores)
    assert [token._.score for token in doc] == pytest.approx([w.score for w in result.words])


def test_no_score_is_lost_where_tokens_and_words_differ(trained):
    doc = with_component(trained())(TEXTS[2])
    (result,) = hf_rnn.load(trained()).explain(TEXTS[2])
    assert [token.text for token in doc] != [word.text for word in result.words]
    assert sum(token._.score for token in doc) == pytest.approx(result.margin - result.base, 1e-4)
    assert {token._.score for token in doc if token.is_space} == {0}


def test_pipe_explains_a_batch_at_a_time(trained, monkeypatch):
    nlp, sizes, explain = with_component(trained()), [], hf_rnn.Classifier.explain
    alone = [nlp(text).cats for text in TEXTS]

    def counting(self, texts, **options):
        sizes.append(len(texts))
        return explain(self, texts, **options)

    monkeypatch.setattr(hf_rnn.Classifier, "explain", counting)
    together = [doc.cats for doc in nlp.pipe(TEXTS, batch_size=3)]
    assert (sizes, together) == ([3, 1], [pytest.approx(cats, abs=1e-6) for cats in alone])


def test_a_regression_model_gives_its_value(regression):
    (result,) = hf_rnn.load(regression).predict("great")
    assert with_component(regression)("great").cats == pytest.approx({"value": result.value})


def test_a_saved_pipeline_needs_neither_the_models_folder_nor_an_import(trained, tmp_path):
    folder = shutil.copytree(trained(), tmp_path / "model")
    (folder / "customers.csv").write_text("private", "utf-8")
    nlp = with_component(folder)
    expected = nlp(TEXTS[0]).cats
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(folder)
    code = """
import json, spacy, sys
spacy.load("pipeline").to_disk("pipeline")
print(json.dumps(spacy.load("pipeline")(sys.argv[1]).cats))
"""
    assert json.loads(run_python(code, TEXTS[0], cwd=tmp_path)) == pytest.approx(expected)
    carried = {file.name for file in (tmp_path / "pipeline/hf_rnn").iterdir()}
    assert not carried & {"customers.csv", "seen_texts.bin"}


def test_a_model_that_is_not_there_is_named():
    with pytest.raises(ValueError, match="no/such/model"):
        with_component("./no/such/model")("A text.")


def test_every_way_to_save_a_pipeline_keeps_the_model_that_is_in_memory(
    trained, regression, tmp_path
):
    folder = shutil.copytree(trained(), tmp_path / "model")
    expected = (nlp := with_component(folder))(TEXTS[0]).cats
    shutil.copytree(regression, folder, dirs_exist_ok=True)
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "nlp.pickle").write_bytes(pickle.dumps(nlp))
    code = """
import json, pickle, spacy, sys
pipelines = pickle.load(open("nlp.pickle", "rb")), spacy.load("pipeline")
print(json.dumps([nlp(sys.argv[1]).cats for nlp in pipelines]))
"""
    found = json.loads(run_python(code, TEXTS[0], cwd=tmp_path))
    found.append(with_component(folder).from_bytes(nlp.to_bytes())(TEXTS[0]).cats)
    assert found == [pytest.approx(expected)] * 3
    assert any(name.startswith("hf-rnn") for name in nlp.meta["requirements"])
