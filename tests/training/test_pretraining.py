"""What pretraining must never read."""

import importlib

import pytest

from tests.support import ROOT

TESTED = "The battery died after only two days of light use. I sent it back!"


@pytest.fixture
def pretraining(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return lambda name: importlib.import_module(f"pretraining.{name}")


@pytest.mark.parametrize(
    ("text", "is_copy"),
    [
        ("i sent it back", True),
        ("THE battery died , after only two days of light use", True),
        ("The battery died after two days of light use.", True),
        ("The battery failed after only two days of light use.", True),
        ("They say that the battery died after only two days of light use, and so on", True),
        ("The battery lasted two days.", False),
        ("I sent it", False),
    ],
)
def test_near_copies_of_a_test_text_are_found(text, is_copy, pretraining):
    assert (text in pretraining("held_out").HeldOut([TESTED])) is is_copy


def test_a_missing_test_file_stops_the_run(pretraining, tmp_path, monkeypatch):
    monkeypatch.setattr(pretraining("files"), "DATA", tmp_path)
    with pytest.raises(FileNotFoundError):
        pretraining("held_out").allowed(["any text"])


def test_minimal_pairs_use_no_frame_and_no_adjective_of_the_negation_test(pretraining):
    pairs, tested = pretraining("minimal_pairs"), importlib.import_module("measuring.negated")
    made = set(pairs.framed(["{}"], ["{}"], 20_000))
    assert "it is not {}." in made
    assert not made & {frame.lower() for frames in tested.FRAMES.values() for frame in frames}
    assert pairs.graded_adjectives(["very flimsy. very weak."] * 2) == ["weak"]
    assert pairs.negates_a_tested_word("It isn't at all flimsy")
    assert not pairs.negates_a_tested_word("It is flimsy, not good")
