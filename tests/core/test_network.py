"""The NumPy runtime against the torch model."""

import copy
import dataclasses
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hf_rnn
from hf_rnn.core import explaining
from hf_rnn.core.forward import NumPyForward
from hf_rnn.predictors.runtime import RuntimePredictor
from tests.support import TEXTS, WORDS, leaves, save, tiny_classifier

MANY = [*TEXTS, " ".join(WORDS * 4), *(" ".join(WORDS[n % 7 : n % 11]) for n in range(90))]
ODD = ["<br />", "\udc80", "e\u0301", "WASN'T", "&#39;", "goood", "😍", ":)", "not good"]
ANY_TEXT = st.lists(st.text(max_size=6) | st.sampled_from(WORDS + ODD)).map(" ".join)


def both_ways(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_RNN_KERNEL", "numpy")
        on_numpy, loaded = hf_rnn.load(folder), hf_rnn.load(folder)
    assert isinstance(on_numpy.predictor, RuntimePredictor)
    return on_numpy, hf_rnn.Classifier(loaded.model, loaded.tokenizer)


def assert_alike(first, second, texts, **options):
    ours, theirs = (
        leaves([dataclasses.asdict(result) for result in each.explain(texts, **options)])
        for each in (first, second)
    )
    assert ours == pytest.approx(theirs, abs=1e-4)
    assert [p.scores for p in first.predict(texts)] == [e.scores for e in first.explain(texts)]


@pytest.mark.parametrize(
    "options", [{}, {"target": "LABEL_0"}, {"method": "leave_one_out"}], ids=str
)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"num_labels": 2, "vote_ngrams": 1, "attention": "dot", "feed_forward_size": 0},
        {"problem_type": "multi_label_classification", "negative_slope": 0.1},
        {"family": "lookup"},
        {"family": "lookup", "pooling": "softmax", "embedding_size": 5},
        {"family": "thesis-rnn"},
        {
            "family": "thesis-rnn",
            "variant": "residual",
            "num_labels": 1,
            "problem_type": "regression",
        },
    ],
    ids=str,
)
def test_results_equal_the_torch_models(settings, options, tmp_path, monkeypatch):
    monkeypatch.setattr(explaining, "_GROUP_WORDS", 100)
    monkeypatch.setattr(NumPyForward, "batch_words", 30)
    assert_alike(*both_ways(save(tiny_classifier(**settings), tmp_path)), MANY, **options)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return both_ways(save(tiny_classifier(), tmp_path_factory.mktemp("tiny")))


@given(st.lists(ANY_TEXT, max_size=4), st.sampled_from([None, "runner-up", "LABEL_1"]))
def test_any_texts_give_the_torch_models_words_offsets_and_outputs(tiny, texts, against):
    assert_alike(*tiny, texts, against=against)


@pytest.mark.parametrize("task", ["tweet_emotion", "banking77", "customer_reviews"])
def test_the_starter_gives_the_same_on_real_texts(task, real_data):
    texts = pandas.read_csv(real_data / "tasks" / task / "test.csv").text.tolist()[:300]
    for ours, theirs in zip(*(each.explain(texts) for each in both_ways("sentiment")), strict=True):
        for mine, other in zip(ours.words, theirs.words, strict=True):
            assert (mine.start, mine.end, mine.known) == (other.start, other.end, other.known)
            assert abs(mine.score - other.score) < 1e-4 or abs(ours.margin) < 1e-4
        assert abs(ours.score - theirs.score) < 1e-5


@pytest.mark.parametrize(
    "settings",
    [{"cell": "gru"}, {"num_hidden_layers": 2}, {"variant": "concat"}, {"family": "iram"}],
    ids=str,
)
def test_other_networks_run_on_torch(settings, tmp_path):
    original = tiny_classifier(**settings)
    loaded = hf_rnn.load(save(original, tmp_path))
    assert not isinstance(loaded.predictor, RuntimePredictor)
    assert loaded.predict(TEXTS) == original.predict(TEXTS)


def test_weights_that_numpy_has_no_type_for_run_on_torch(tmp_path):
    original = tiny_classifier()
    original.model.to(torch.bfloat16)
    assert hf_rnn.load(save(original, tmp_path)).predict("good")[0].score == pytest.approx(
        original.predict("good")[0].score, abs=0.05
    )


def train_a_step(classifier):
    classifier.model.train()(torch.tensor([[5, 6, 7]]), labels=torch.tensor([0])).loss.backward()
    torch.optim.SGD(classifier.model.parameters(), lr=1).step()


CHANGES = {
    "training": train_a_step,
    "a word's vector": lambda each: each.model.model.embeddings.weight.data[5].neg_(),
    "rounding": lambda each: each.model.to(torch.bfloat16).to(torch.float32),
    "a new model": lambda each: setattr(each, "model", tiny_classifier(seed=1).model),
    "a shorter limit": lambda each: setattr(each.tokenizer, "model_max_length", 2),
}


@pytest.mark.parametrize("change", CHANGES)
def test_results_follow_the_model_and_the_tokenizer_once_they_are_used(change, tmp_path):
    original = tiny_classifier()
    loaded = hf_rnn.load(save(original, tmp_path))
    before = loaded.predict(TEXTS[0])[0].score
    for each in (original, loaded):
        CHANGES[change](each)
    assert_alike(loaded, original, TEXTS)
    assert abs(loaded.predict(TEXTS[0])[0].score - before) > 1e-6


def test_a_gradient_method_leaves_the_runtime_in_use(tiny):
    tiny[0].explain("good", method="gradient")
    assert isinstance(tiny[0].predictor, RuntimePredictor)


def test_a_loaded_classifier_outlives_its_folder_and_can_be_copied(tmp_path):
    original = tiny_classifier()
    loaded = hf_rnn.load(save(original, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    for each in (copy.deepcopy(loaded), pickle.loads(pickle.dumps(loaded)), loaded):
        assert_alike(each, original, TEXTS)
        torch.testing.assert_close(each.model.state_dict(), original.model.state_dict())
        assert each.model.name_or_path == str(tmp_path / "model")


def test_the_model_is_the_one_that_was_loaded_even_if_the_folder_is_overwritten(tmp_path):
    original = tiny_classifier()
    loaded = hf_rnn.load(save(original, tmp_path))
    save(tiny_classifier(seed=1), tmp_path)
    torch.testing.assert_close(loaded.model.state_dict(), original.model.state_dict())


def test_threads_share_a_classifier(tmp_path):
    shared = hf_rnn.load(save(tiny_classifier(), tmp_path))
    with ThreadPoolExecutor(4) as pool:
        found = [results[0].score for results in pool.map(shared.predict, MANY)]
        assert len(set(pool.map(lambda _: id(shared.model), range(8)))) == 1
    assert found == pytest.approx(
        [each.score for each in tiny_classifier().predict(MANY)], abs=2e-4
    )
