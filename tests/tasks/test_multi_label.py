import json
import logging

import datasets
import numpy as np
import pandas
import pytest
import torch
from scipy.special import expit
from sklearn.metrics import f1_score

from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.tasks import MULTI_LABEL, SINGLE_LABEL
from hf_rnn.tasks.examples import Example
from hf_rnn.tasks.multi_label.objective import best_threshold
from hf_rnn.training.data.splits import grouped_split

SETS = [["billing", "late refund"], ["billing"], [], ["late refund", "card"], ["card"]]
TEXTS = list("abcde")
NAMES = ["billing", "card", "late refund"]


def labels_in(data, column=None, known=()):
    examples = Source(data, Columns(label=column), MULTI_LABEL, known).training()
    return [sorted(example.label) for example in examples]


def frame(cells):
    return pandas.DataFrame({"text": TEXTS[: len(cells)], "labels": cells})


@pytest.mark.parametrize(
    "write",
    [json.dumps, str, lambda items: str(np.array(items)), lambda items: f"[{', '.join(items)}]"]
    + [separator.join for separator in (",", ", ", ";", " | ", "#", "\n")],
)
def test_labels_written_in_a_cell_are_found(write, tmp_path):
    frame(list(map(write, SETS))).to_csv(tmp_path / "a.csv", index=False)
    assert labels_in(tmp_path / "a.csv") == list(map(sorted, SETS))


def test_lists_arrays_and_class_labels_are_found(tmp_path):
    kinds = datasets.Features(
        text=datasets.Value("string"), labels=datasets.List(datasets.ClassLabel(names=NAMES))
    )
    dataset = datasets.Dataset.from_dict({"text": TEXTS, "labels": SETS}, kinds)
    dataset.to_parquet(tmp_path / "a.parquet")
    for data in (frame(SETS), frame(list(map(np.array, SETS))), dataset, tmp_path / "a.parquet"):
        assert labels_in(data) == list(map(sorted, SETS))


def test_flags_are_found_in_columns_and_in_lists():
    flags = [[float(name in own) for name in NAMES] for own in SETS]
    table, expected = pandas.DataFrame(flags, columns=NAMES).assign(text=TEXTS), map(sorted, SETS)
    assert labels_in(table, NAMES) == labels_in(table, known=NAMES) == list(expected)
    assert labels_in(frame(flags))[:3] == [["0", "2"], ["0"], []]
    assert labels_in(frame([[0, 1], [1], [0]])) == [["0", "1"], ["1"], ["0"]]
    with pytest.raises(ValueError, match=r'"card" .* holds "2"'):
        labels_in(table.assign(card=2), NAMES)


@pytest.mark.parametrize(
    ("cells", "known", "first"),
    [
        (["Food, drink|Travel", "Travel", "Food, drink"], (), ["Food, drink", "Travel"]),
        (["C#,Sci/Tech", "C#", "Sci/Tech"], (), ["C#", "Sci/Tech"]),
        (["a;b", "a,c", "a,b", "b,c"], (), ["a", "b"]),
        (["a b", "a", "b"], (), ["a", "b"]),
        (["credit card", "debit card"], (), ["credit card"]),
        (["Food, drink", "Travel"], ("Food, drink", "Travel"), ["Food, drink"]),
        (["a#b"], ("a", "b"), ["a", "b"]),
        ([json.dumps(["é 😀", "a,b"]), "[]"], (), ["a,b", "é 😀"]),
    ],
)
def test_a_mark_inside_a_name_is_no_separator(cells, known, first):
    assert labels_in(frame(cells), known=known)[0] == first


def test_reading_says_what_it_understood(caplog):
    with caplog.at_level(logging.INFO, "hf_rnn"):
        labels_in(frame(list(map(",".join, SETS))))
    assert "3 labels, 1.2 a text, split at commas; 1 row with none" in caplog.text


def test_without_the_flag_lists_and_joined_labels_are_refused(caplog):
    def names(cells):
        caplog.clear()
        return SINGLE_LABEL.label_names(Source(frame(cells), Columns()).training(), "data")

    for cells in (SETS, list(map(np.array, SETS)), ['["a", "b"]', "a"]):
        with pytest.raises(ValueError, match="--multi-label"):
            names(cells)
    for joined in ("a#b", "a,b"):
        with pytest.raises(ValueError, match="--multi-label"):
            names([joined, "a", "b"])
    assert names(["Food, drink", "[deleted]"]) == ["Food, drink", "[deleted]"]
    assert names([["a"], np.array(["b"]), '["c"]']) == ["a", "b", "c"]
    assert not caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_label_lands_on_both_sides(seed):
    rare = [("common", f"rare{n // 2}", f"rare{n % 7 + 10}") for n in range(20)]
    sets = rare + [("common",)] * 160 + [()] * 20
    examples = [Example(str(index), own) for index, own in enumerate(sets)] * 2
    train, valid = grouped_split(
        examples, {each.text: int(each.text) for each in examples}, 0.1, seed
    )
    on_each_side = [{label for each in side for label in each.label} for side in (train, valid)]
    assert len(on_each_side[0]) == 18
    assert len(on_each_side[1]) >= 16
    assert not {each.text for each in train} & {each.text for each in valid}
    assert len(valid) == pytest.approx(40, abs=4)


def test_scores_agree_with_scikit_learn():
    generator = np.random.default_rng(0)
    probabilities, truth = generator.random((50, 3)), generator.random((50, 3)) < 0.4
    labels = MULTI_LABEL.labels(NAMES, [0.3, 0.5, 0.7])
    result, given = (
        MULTI_LABEL.score(probabilities, truth, labels),
        probabilities >= [0.3, 0.5, 0.7],
    )
    assert result.micro_f1 == pytest.approx(f1_score(truth, given, average="micro"))
    assert result.macro_f1 == pytest.approx(f1_score(truth, given, average="macro"))
    assert result.accuracy == (truth == given).all(1).mean()
    swapped = truth[:, 0] & ~given[:, 0] & given[:, 1] & ~truth[:, 1]
    assert result.confusion["billing"]["card"] == swapped.sum() > 0


def test_calibration_undoes_a_scale_and_a_shift():
    generator = np.random.default_rng(0)
    logits = generator.normal(-2, 2, (4000, 5))
    truth = generator.random(logits.shape) < expit(logits)
    found = MULTI_LABEL.objective.calibrate([2 * logits + 3], truth, [1], truth, "none")
    assert found.weights == pytest.approx([0.5], rel=0.08)
    assert found.bias == pytest.approx(-1.5, abs=0.2)
    # For calibrated probabilities, the best threshold is half of the best F1.
    best_f1 = f1_score(truth, expit(logits) >= found.threshold, average="micro")
    assert found.threshold == pytest.approx(best_f1 / 2, abs=0.06)
    assert best_threshold(np.array([[0.01, 0.99]]), np.array([[False, True]])) == 0.5


def test_the_loss_is_summed_over_labels():
    loss = MULTI_LABEL.objective.loss(np.eye(3, dtype=bool), 3)
    assert loss(torch.zeros(2, 3), torch.ones(2, 3)).tolist() == pytest.approx([3 * np.log(2)] * 2)
