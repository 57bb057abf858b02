from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_rnn.errors import InputError
from hf_rnn.models.batching import batches_by_length
from hf_rnn.tasks.examples import Example, warn_of_overlap
from hf_rnn.tasks.single_label.reading import label_names, with_known_labels
from hf_rnn.tasks.single_label.splitting import stratified_split


def examples(labels):
    return [Example(f"text {index}", str(label)) for index, label in enumerate(labels)]


def test_numeric_labels_are_in_numeric_order():
    assert label_names(examples([10, 2, "b", -1] * 2), "data") == ["-1", "2", "10", "b"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("aaaa", "only one label"),
        (range(30), "ids or free text"),
        ("aAbb", "only by case.*: a, A"),
        ([*range(2001)] * 2, "limit of 2,000"),
    ],
)
def test_labels_that_cannot_be_classes_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        label_names(examples(labels), "data")


def test_the_split_takes_its_share_of_each_label_and_keeps_lone_texts(caplog):
    train, valid = stratified_split(examples("a" * 100 + "b" * 3 + "c"), 0.1, seed=0)
    assert Counter(example.label for example in valid) == {"a": 10, "b": 1}
    assert len(train) == 93
    assert "too few to split: c" in caplog.text


def test_copies_of_a_text_stay_on_one_side(caplog):
    train, valid = stratified_split(examples("ab" * 10) * 3, 0.3, seed=0)
    assert len(valid) == 18
    warn_of_overlap(train, valid)
    assert not caplog.text
    warn_of_overlap(train, train[:2])
    assert "repeats 2 rows" in caplog.text


def test_labels_unknown_to_the_model_are_reported(caplog):
    assert len(with_known_labels(examples("abx"), ["a", "b"], "data")) == 2
    assert "1 row with labels that the model does not have (x)" in caplog.text
    assert [
        e.label for e in with_known_labels(examples(["A", "b.", "ｂ"]), ["a", "b"], "data")
    ] == list("abb")
    with pytest.raises(InputError, match="its labels are a, b"):
        with_known_labels(examples("01"), ["a", "b"], "data")


@given(st.lists(st.integers(0, 50)), st.integers(1, 8), st.integers(1, 100))
def test_batches_hold_each_text_once_within_both_limits(lengths, max_texts, max_words):
    batches = batches_by_length(lengths, max_texts, max_words)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or (
            len(batch) <= max_texts and len(batch) * np.array(lengths)[batch].max() <= max_words
        )
