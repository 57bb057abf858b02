"""Every meeting of the ways to train gives a model that opens again, or a reason why not."""

import json
from itertools import product

import pytest

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.training import recipes
from tests.support import record, tiny_encoder
from tests.training.languages import CUES, THINGS

AXES = {
    "start": ("pretrained", "random", "from"),
    "size": (12, 56),
    "kind": ("single", "multi_label", "regression"),
    "teacher": (False, True),
    "weights": (False, True),
    "language": ("en", "de"),
}


def data(size, kind, language):
    (frame, things), cues = THINGS[language], CUES[language]
    pairs = list(product(things.split(), repeat=2))[:size]
    answers = {"single": ("good", "bad"), "multi_label": (["a"], ["a", "b"]), "regression": (5, 1)}
    return [
        {
            "text": frame.format(f"{first} {second} {first[::-1]}{second}", cues[n % 2]),
            "label": answers[kind][n % 2],
            "weight": 1 + n % 3,
        }
        for n, (first, second) in enumerate(pairs)
    ]


@pytest.fixture(autouse=True)
def _short_runs(monkeypatch, _stand_in):
    usual, short = recipes.automatic_settings, {"epochs": 0.1, "min_steps": 1, "vocab_size": 300}
    monkeypatch.setattr(recipes, "automatic_settings", lambda *given: usual(*given) | short)


# Half of the table, in which any five of the six axes still meet in every way.
CASES = [
    case
    for case in product(*AXES.values())
    if sum(values.index(value) for values, value in zip(AXES.values(), case, strict=True)) % 2
]


@pytest.mark.parametrize(list(AXES), CASES)
def test_it_trains_and_reloads_or_is_refused(
    start, size, kind, teacher, weights, language, tmp_path
):
    rows, options = data(size, kind, language), {"language": language}
    options |= {} if kind == "single" else {kind: True}
    if start == "from":
        options["from_"] = tmp_path / "first"
        hf_rnn.train(rows[:4], out=tmp_path / "first", **options | {"from_": None})
    if teacher:
        tiny_encoder(tmp_path / "teacher", CUES[language])
        options |= {"teacher": tmp_path / "teacher", "set": {"teacher_epochs": 0.1}}
    options |= {"vectors": "random"} if start == "random" else {}
    options |= {"weight_column": "weight"} if weights else {}
    if teacher and kind == "regression":
        with pytest.raises(InputError, match="cannot teach a number"):
            hf_rnn.train(rows, out=tmp_path / "model", **options)
        assert not (tmp_path / "model").exists()
        return
    model, texts = hf_rnn.train(rows, out=tmp_path / "model", **options), [rows[0]["text"], ""]
    assert hf_rnn.load(tmp_path / "model").predict(texts) == model.predict(texts)
    run = record(tmp_path / "model")
    json.dumps(run, allow_nan=False)
    assert 0 < run["estimate"]["n"] <= size - 4 * (start == "from")
    assert run["estimate"]["low"] <= run["estimate"]["value"] <= run["estimate"]["high"]
    assert model.evaluate(rows).seen_in_training == size
