import json
import tomllib

import pandas
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.core.settings import FORMAT_VERSION
from hf_rnn.models.classification import margins
from hf_rnn.predictors.locating import STARTERS
from hf_rnn.training.recipes import load_recipe
from tests.support import TEXTS, WORDS, save, tiny_classifier

ANY_TEXT = st.lists(
    st.text(max_size=6) | st.sampled_from([*WORDS, " ", "<br />", "\udc80", "e\u0301"])
).map(" ".join)


@pytest.fixture(scope="module", params=["tiny", "sentiment"])
def classifier(request):
    return tiny_classifier() if request.param == "tiny" else hf_rnn.load("sentiment")


@given(st.lists(ANY_TEXT, max_size=3))
def test_scores_sum_to_the_margin_and_offsets_point_at_the_words(classifier, texts):
    explanations = classifier.explain(texts)
    assert [explanation.text for explanation in explanations] == texts
    for each in explanations:
        assert each.base + sum(word.score for word in each.words) == pytest.approx(
            each.margin, abs=1e-4
        )
        assert all(each.text[word.start : word.end] == word.text for word in each.words)


def test_results_are_those_of_the_plain_model_in_the_order_given(family):
    classifier = tiny_classifier(family)
    logits = classifier.model(
        **classifier.tokenizer(TEXTS, padding=True, return_tensors="pt")
    ).logits
    probabilities = torch.tensor(
        [list(prediction.scores.values()) for prediction in classifier.predict(TEXTS)]
    )
    torch.testing.assert_close(probabilities, logits.softmax(-1))
    explained = classifier.explain(TEXTS, method="attention", target="LABEL_2")
    torch.testing.assert_close(
        torch.tensor([e.margin for e in explained]), margins(logits, classifier.model.config)[:, 2]
    )
    assert [word.text for word in explained[3].words if not word.known] == [
        ",",
        "zebra",
        "at",
        "all",
    ]


def test_a_model_in_training_mode_predicts_without_dropout_and_stays_in_it():
    classifier = tiny_classifier(embedding_dropout=0.5)
    expected = classifier.predict(TEXTS)
    classifier.model.train()
    assert classifier.predict(TEXTS) == expected
    assert classifier.model.training


def test_truncation_is_marked_and_reported(caplog):
    classifier = tiny_classifier()
    classifier.tokenizer.model_max_length = 2
    short, long = classifier.explain(["good film", "good film bad"])
    assert (short.truncated, long.truncated, long.scores) == (False, True, short.scores)
    assert "first 2 words or 1,000,000 characters of 1 of 2 texts" in caplog.text


@pytest.mark.parametrize("model", ["sentiment", "sentiment-iram", "function"])
def test_a_text_with_no_words_keeps_its_place_and_gets_no_label(model):
    classifier = (
        hf_rnn.wrap(lambda texts: [[0.4, 0.6]] * len(texts), labels=["no", "yes"])
        if model == "function"
        else hf_rnn.load(model)
    )
    found = [
        (result.text, result.label is None) for result in classifier.predict(["", "good", " "])
    ]
    assert found == [("", True), ("good", False), (" ", True)]


def test_a_huge_word_is_read_in_slices_and_a_huge_text_is_cut():
    word, text = tiny_classifier().explain(["a" * 1_000_000, "good" + " " * 1_000_000 + "bad"])
    assert ({len(w.text) for w in word.words}, word.words[-1].end) == ({500}, 1_000_000)
    assert (word.truncated, text.truncated, [w.text for w in text.words]) == (False, True, ["good"])


def test_what_is_no_text_or_no_label_is_named():
    with pytest.raises(InputError, match="Text 1 is 7"):
        tiny_classifier().predict(["a", 7])
    with pytest.raises(InputError, match="Its labels are: LABEL_0"):
        tiny_classifier().explain("a", target="joy")


def test_evaluation_by_hand(trained):
    table = pandas.DataFrame(
        {
            "text": ["good film", "great film", "bad film", "good plot"],
            "label": ["positive"] * 2 + ["negative"] * 2,
        }
    )
    result = hf_rnn.load(trained()).evaluate(table)
    assert result.confusion == {
        "negative": {"negative": 1, "positive": 1},
        "positive": {"negative": 0, "positive": 2},
    }
    assert (result.accuracy, result.macro_f1) == pytest.approx((0.75, (2 / 3 + 0.8) / 2))
    assert vars(result.per_class["negative"]) == pytest.approx(
        {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    )


class TestLoading:
    def test_a_folder_wins_over_a_starter_and_its_code_is_never_run(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        for file in save(tiny_classifier(), tmp_path / "sentiment").glob("*.py"):
            file.write_text("raise RuntimeError")
        assert hf_rnn.load("sentiment").model.config.hidden_size == 4

    @pytest.mark.parametrize(
        ("file", "change", "message"),
        [
            ("model.safetensors", lambda content: content[:-20], "cut short"),
            (
                "config.json",
                lambda content: content.replace(b'_version": 4', b'_version": 5'),
                "Upgrade hf_rnn",
            ),
            ("config.json", lambda _: b'{"model_type": "bert"}', "not an hf_rnn model"),
            ("config.json", lambda content: content[:9], "Could not load"),
            ("vocab.txt", lambda content: content[:-6], "vocab.txt"),
        ],
    )
    def test_a_damaged_model_is_named(self, file, change, message, tmp_path):
        path = save(tiny_classifier(), tmp_path) / file
        path.write_bytes(change(path.read_bytes()))
        with pytest.raises(InputError, match=message):
            hf_rnn.load(tmp_path)

    def test_weights_in_a_pickle_are_not_opened(self, tmp_path):
        classifier = tiny_classifier()
        (save(classifier, tmp_path) / "model.safetensors").unlink()
        torch.save(classifier.model.state_dict(), tmp_path / "pytorch_model.bin")
        with pytest.raises(InputError, match="safetensors"):
            hf_rnn.load(tmp_path)

    def test_a_model_without_its_head_is_refused(self, tmp_path):
        classifier = tiny_classifier()
        classifier.model.base_model.save_pretrained(save(classifier, tmp_path))
        with pytest.raises(InputError, match=r"lacks classifier\.bias"):
            hf_rnn.load(tmp_path)


@pytest.mark.parametrize("name", ["sentiment", "sentiment-iram", "senses"])
def test_starters_are_small_half_precision_files_without_code(name, tmp_path):
    files = list((STARTERS / name).iterdir())
    assert sum(file.stat().st_size for file in files) <= 20_000_000
    assert not [file for file in files if file.suffix == ".py"]
    weights = load_file(STARTERS / name / "model.safetensors")
    assert {each.dtype for each in weights.values() if each.is_floating_point()} == {torch.float16}
    assert hf_rnn.load(name).model.dtype == torch.float32
    assert "auto_map" in json.loads((save(hf_rnn.load(name), tmp_path) / "config.json").read_text())


@pytest.mark.parametrize("name", ["sentiment", "sentiment-iram", "senses"])
def test_a_starters_recipe_still_means_what_it_says(name):
    path, family = STARTERS / name / "recipe.toml", hf_rnn.load(name).model.config.model_type
    saved = tomllib.loads(path.read_text("utf-8")) | {"format_version": FORMAT_VERSION}
    assert saved.items() <= tomllib.loads(load_recipe(path, {}, [family]).to_toml()).items()


@pytest.mark.parametrize(("name", "floor"), [("sentiment", 0.88), ("sentiment-iram", 0.88)])
def test_sentiment_starters_keep_their_validation_accuracy(real_data, name, floor):
    assert hf_rnn.load(name).evaluate("sst2", split="validation").accuracy >= floor


class TestTheSentimentStarter:
    @pytest.fixture
    def label_of(self):
        starter = hf_rnn.load("sentiment")
        return lambda text: starter.predict(text)[0].label

    @pytest.mark.parametrize("template", ["It was {}{}.", "The hotel is {}{}."])
    @pytest.mark.parametrize(
        ("word", "plain", "negated"),
        [(word, "positive", "negative") for word in ("charming", "exciting", "durable")]
        + [(word, "negative", "positive") for word in ("dreadful", "tedious", "lousy")],
    )
    def test_a_negation_turns_the_label_both_ways(self, label_of, template, word, plain, negated):
        assert [label_of(template.format(no, word)) for no in ("", "not ")] == [plain, negated]

    @pytest.mark.parametrize(
        ("label", "texts"),
        [
            ("negative", ["It WASN'T funny.", "It wasn&#39;t funny.", "I don\u00b4t like it"]),
            ("negative", ["😡", "👎", "😢", "🤮", ":(", "what an id1ot"]),
            ("positive", ["good\u200e", "go\xadod", "ｇｏｏｄ", "😍", "👍🏽", "❤\ufe0f", ":)"]),
        ],
    )
    def test_it_reads_text_as_people_type_it(self, label_of, label, texts):
        assert list(map(label_of, texts)) == [label] * len(texts)


@pytest.mark.parametrize(
    "text", ["这个产品太差了，我非常生气", "最悪の商品で、とても腹が立ちます", "สินค้าแย่มากฉันโกรธมาก"]
)
def test_a_script_without_spaces_is_unfamiliar_to_an_english_model(text):
    assert hf_rnn.load("sentiment").predict(text)[0].familiarity < 0.02


def test_reading_the_tokenizer_keeps_the_kernel_and_a_change_to_its_limit_holds():
    model = hf_rnn.load("sentiment")
    kernel = model.predictor
    model.tokenizer.model_max_length = 2
    assert (model.predictor is kernel, model.predict("a b c")[0].truncated) == (True, True)
