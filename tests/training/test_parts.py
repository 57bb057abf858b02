import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hf_rnn.core.errors import InputError
from hf_rnn.predictors.families import FAMILIES
from hf_rnn.training.data.corpus import LengthGroupedBatches
from hf_rnn.training.loop.trainer import total_steps
from hf_rnn.training.loop.weights import KeptWeights
from hf_rnn.training.recipes import DataSize, load_recipe


def recipe(name, **overrides):
    return load_recipe(name, overrides, list(FAMILIES))


def flat(name):
    return recipe(name).model | dataclasses.asdict(recipe(name).training)


@pytest.mark.parametrize(
    ("name", "table"),
    [
        (
            "thesis-ch3",
            {
                "hidden_size": 150,
                "learning_rate": 1e-3,
                "max_grad_norm": 5,
                "epochs": 5,
                "batch_size": 32,
                "weight_decay": 1e-5,
                "vocab_size": 20000,
                "pooling": "softmax",
                "skip_connection": False,
                "deletion_weight": 0,
                "stand_ins": False,
                "vote_ngrams": 0,
                "label_smoothing": 0,
                "output_rate": 1,
            },
        ),
        (
            "thesis-ch4",
            {
                "hidden_size": 150,
                "num_hidden_layers": 2,
                "learning_rate": 1e-4,
                "sense_dropout": 0.3,
                "teacher": "",
            },
        ),
        (
            "thesis-ch5",
            {
                "context_layers": 2,
                "query_layers": 1,
                "amsgrad": True,
                "weight_decay": 3e-5,
                "overlap_weight": 3e-4,
                "max_length": 200,
            },
        ),
    ],
)
def test_thesis_recipes_follow_their_tables_and_use_none_of_our_additions(name, table):
    expected = table | {
        "average_decay": 0,
        "min_steps": 0,
        "word_budget": 0,
        "precision": "float32",
    }
    assert {key: flat(name)[key] for key in expected} == expected


def test_a_short_file_builds_on_the_default_and_a_saved_recipe_is_whole(tmp_path):
    (tmp_path / "mine.toml").write_text('\ufeffcell = "gru"\r\n', encoding="utf-8")
    assert recipe(tmp_path / "mine.toml") == recipe("default", cell="gru")
    for name in ("default", "iram", "senses"):
        (tmp_path / "saved.toml").write_text(recipe(name).to_toml())
        assert recipe(tmp_path / "saved.toml") == recipe(name)
        assert all(f"\n{key} = " in recipe(name).to_toml() for key in flat(name))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"epoch": 1}, 'Did you mean "epochs"'),
        ({"steps": 2}, 'no setting "steps"'),
        ({"epochs": "many"}, "epochs must be"),
        ({"cell": "cnn"}, "one of rnn, gru, lstm"),
    ],
)
def test_unknown_keys_and_bad_values_are_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        recipe("default", **overrides)


@pytest.mark.parametrize(
    ("batches", "words", "steps"),
    [(5, 10, 400), (100, 10, 1000), (1000, 400, 2500), (1000, 9000, 1000)],
)
def test_small_data_gets_a_floor_of_steps_and_large_data_a_budget(batches, words, steps):
    assert (
        total_steps(
            recipe("default", epochs=10, min_steps=400, word_budget=1000).training, batches, words
        )
        == steps
    )


@pytest.mark.parametrize(
    ("words_a_text", "source", "length"),
    [(20, "english", (3, 300)), (200, "english", (6, 400)), (20, "random", (6, 750))],
)
def test_only_short_texts_on_the_bundled_vectors_get_a_shorter_run(words_a_text, source, length):
    size = DataSize(2000, 2000 * words_a_text)
    training = load_recipe("default", {}, list(FAMILIES), size, source).training
    assert (training.epochs, training.min_steps) == length


def test_batches_waste_little_padding_and_change_each_epoch():
    lengths = np.random.default_rng(0).integers(5, 300, 2000)
    sampler = LengthGroupedBatches(lengths, 32, 8192, seed=0)
    first = list(sampler)
    assert sorted(index for batch in first for index in batch) == list(range(2000))
    assert sum(len(batch) * lengths[batch].max() for batch in first) < 1.08 * lengths.sum()
    sampler.set_epoch(1)
    assert len(list(sampler)) == len(sampler) == len(first)
    assert len({frozenset(batch) for batch in [*first, *sampler]}) > 1.8 * len(first)


def test_the_average_warms_up_and_is_only_lent_to_the_model():
    model = torch.nn.Linear(1, 1, bias=False)
    model.weight.data.fill_(0)
    kept = KeptWeights(model, decay=0.5)
    for step, value in ((1, 10), (100, 1)):
        model.weight.data.fill_(value)
        kept.on_step_end(None, SimpleNamespace(global_step=step), None)
    with kept.averaged():
        assert model.weight.item() == pytest.approx((0.9 * 10 + 1) / 2)
    assert model.weight.item() == 1


@pytest.mark.parametrize(
    ("settings", "widths"),
    [
        ({"hidden_size": 150}, (192, 150)),
        ({"variant": "tying", "hidden_size": 150}, (300, 150)),
        ({"attention": "dot", "embedding_size": 300}, (300, 150)),
        ({"variant": "base", "skip_connection": False, "hidden_size": 64}, (192, 64)),
    ],
)
def test_one_width_gives_the_other_where_they_must_match(settings, widths):
    model = recipe("default", **settings).model
    assert (model["embedding_size"], model["hidden_size"]) == widths


@pytest.mark.parametrize(("name", "scaled"), [("iram", True), ("thesis-ch5", False)])
def test_only_our_iram_recipe_scales_attention(name, scaled):
    assert load_recipe(name, {}, ["iram"]).model["scaled_attention"] is scaled
