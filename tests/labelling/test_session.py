"""The labelling page's session, without a browser."""

import json
import shlex
from contextlib import closing

import pandas
import pytest

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.labelling.page.notes import Notes
from hf_rnn.labelling.page.session import Session
from hf_rnn.labelling.page.table import id_of
from tests.support import REQUESTS, requests, write_csv

TRUTH = {row["text"]: row["label"] for row in requests()}


@pytest.fixture
def start(tmp_path):
    def started(texts=TRUTH, labels=REQUESTS, multi_label=False, name="answers.csv"):
        rows = ({"text": text, "n": n, "label": "theirs"} for n, text in enumerate(texts))
        notes = Notes.read(tmp_path, multi_label, dict.fromkeys(labels, ""))
        pile = {id_of(row["text"]): (row["text"], row) for row in rows}
        return closing(Session(pile, notes, tmp_path / name, tmp_path, tmp_path / "model", "en"))

    return started


def text_of(card):
    return "".join(piece["text"] for piece in card["pieces"])


def answer(session, count):
    cards = []
    for _ in range(count):
        cards.append(card := session.next_text())
        session.answer(card["id"], [TRUTH[text_of(card)]])
    return cards


def test_only_blind_texts_are_measured_and_a_new_start_carries_on(start, tmp_path):
    with start() as session:
        cards = answer(session, 12)
        session.hunt(None)  # It returns once the model has caught up.
        blind = {text_of(card) for card in cards if card["guess"] is None}
        assert session.state()["accuracy"]["n"] == len(blind) == 2
        assert blind.isdisjoint(each.text for each in session._student._learner.job.data.examples)
    table = pandas.read_csv(tmp_path / "answers.csv")
    assert list(table.label) == [TRUTH[text] for text in table.text]
    assert list(table.n) == [list(TRUTH).index(text) for text in table.text]
    assert set(table.input_label) == {"theirs"}
    with start() as session:
        assert session.state()["gauge"][-1][0] == 10
        cards += answer(session, 12)
        assert session.next_text() is None
    assert sorted(map(text_of, cards)) == sorted(TRUTH)


def test_a_spreadsheets_older_copy_adds_its_edits_and_takes_nothing_away(start, tmp_path):
    with start() as session:
        first, second = map(text_of, answer(session, 2))
        opened = pandas.read_csv(tmp_path / "answers.csv").set_index("text")
        answer(session, 3)
        session.answer(id_of(first), ["travel"])
        opened.loc[first, "label"], opened.loc[second, "label"] = TRUTH[first], "finance"
        opened.rename(columns=str.title).to_csv(tmp_path / "answers.csv", sep=";")
        answer(session, 1)
        labels = pandas.read_csv(tmp_path / "answers.csv").set_index("text").label
        assert (len(labels), labels[first], labels[second]) == (6, "travel", "finance")
        assert ["finance", "", 1] in session.state()["labels"]

        (tmp_path / "answers.csv").write_text("a,b\n1,2\n")
        with pytest.raises(InputError, match="no table of answers"):
            answer(session, 1)
        assert (tmp_path / "answers.csv").read_text() == "a,b\n1,2\n"


@pytest.mark.parametrize("name", ["answers.xlsx", "answers.parquet"])
def test_several_labels_none_skipped_and_undone_stay_apart(name, start, tmp_path):
    both, none, skipped, undone = map(id_of, list(TRUTH)[:4])
    with start(multi_label=True, name=name) as session:
        session.answer(both, ["music", "travel"])
        session.answer(none, [])
        session.answer(skipped, None)
        assert session.undo(session.answer(undone, ["music"]), undone)["id"] == undone
        session.edit_label("music", "songs", "")
    with start(name=name) as session:
        table = session._table
        assert {key: each.label for key, each in table.examples.items()} == {
            both: ("songs", "travel"),
            none: (),
        }
        assert [table.is_open(key) for key in (skipped, undone)] == [False, True]
        assert "music" not in [label for label, _, _ in session.state()["labels"]]


def test_an_llms_rows_are_disputed_merged_and_never_measured_on(start, tmp_path):
    cells = TRUTH | {
        "Play some jazz.": "weather",
        "Book a flight to Rome.": '{"travel": 0.6, "cooking": 0.4}',
    }
    rows = [
        {"text": t, "label": own, "chosen": "random", "teacher": "tutor"}
        for t, own in cells.items()
    ]
    write_csv(tmp_path / "answers.csv", rows)
    with start() as session:
        assert session.state()["accuracy"] is None
        first = session.disputed()[0]
        assert (first["text"], first["suggested"], first["teacher"]) == (
            "Play some jazz.",
            "music",
            "tutor",
        )
        session.answer(first["id"], ["music"])
        session.edit_label("cooking", "Travel", "")
        assert [row[::2] for row in session.state()["labels"]] == [
            ["weather", 6],
            ["music", 6],
            ["travel", 12],
        ]
        with pytest.raises(InputError, match="no longer a label"):
            session.answer(first["id"], ["cooking"])
    table = pandas.read_csv(tmp_path / "answers.csv").set_index("text")
    assert json.loads(table.label["Book a flight to Rome."]) == {"travel": 1}
    assert table.teacher.isna().sum() == 1


def test_a_word_that_means_a_label_is_followed_until_it_is_taken_back(start):
    texts = [*TRUTH, *(f"{opening} the walrus" for opening in ("Is this", "I want", "What about"))]
    with start(texts) as session:
        answer_before = session.next_text("walrus")["guess"]
        other = next(label for label in REQUESTS if [label] != answer_before)
        session.hint("Walrus", other)
        assert session.next_text("walrus")["guess"] == [other]
        session.hint("walrus", is_kept=False)
        assert session.next_text("walrus")["guess"] == answer_before
        session.hunt("music")
        assert TRUTH[text_of(session.next_text())] == "music"


def test_a_shortcut_that_means_nothing_changes_no_prediction(start, real_data, tmp_path, cli):
    rows = pandas.read_csv(real_data / "tasks/customer_reviews/train.csv")[:260]
    clean = list(rows.text[200:])
    rows["text"] += rows.label.map({"negative": " walrus", "positive": ""})
    rows[:200].to_csv(tmp_path / "answers.csv", index=False)

    def pull(predictor):
        given = (predictor.split([text + end for text in clean]) for end in ("", " walrus"))
        plain, marked = (predictor.logits([text.forms for text in own]) for own in given)
        return abs(plain - marked).max()

    with start(list(rows.text), ["negative", "positive"]) as session:
        assert pull(session._model.predictor) > 1
        session.hint("walrus")
        assert pull(session._model.predictor) == 0
        command = shlex.split(session.save()["command"])
    assert pull(hf_rnn.load(tmp_path / "model").predictor) == 0
    assert command[:2] == ["hf-rnn", "train"]
    assert "--ignore-words" in command
