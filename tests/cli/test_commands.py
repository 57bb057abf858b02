import csv
import io
import json
import sys
from importlib.metadata import version

import openpyxl
import pytest

from hf_rnn.cli.options import parse_settings
from hf_rnn.corpus import files
from tests.support import QUICK_FLAGS, reviews, save, tiny_classifier, write_csv

PREDICT_KEYS = ["text", "label", "score", "scores", "truncated", "labels", "value", "familiarity"]


def objects(outcome):
    assert outcome.status == 0, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_train_then_explain(cli, reviews_csv, tmp_path):
    outcome = cli(
        "train", reviews_csv, "--out", tmp_path / "model", "--vectors", "random", *QUICK_FLAGS
    )
    assert (outcome.status, outcome.out) == (0, "")
    assert "Loss: task" in outcome.err
    assert "for positive: great +" in cli("explain", tmp_path / "model", "The cast was great.").out


def test_the_version_is_the_installed_one(cli):
    outcome = cli("--version")
    assert (outcome.status, outcome.out.splitlines()[0]) == (0, f"hf-rnn {version('hf_rnn')}")


def test_json_has_the_documented_keys(cli, family, trained, reviews_csv):
    (prediction,) = objects(cli("predict", trained(family), "good film", "--json"))
    assert list(prediction) == PREDICT_KEYS
    (explanation,) = objects(
        cli("explain", trained(family), "good film", "--json", "--method", "attention")
    )
    assert list(explanation) == [
        *PREDICT_KEYS,
        "method",
        "target",
        "margin",
        "base",
        "words",
        "steps",
        "against",
        "per_label",
        "phrases",
        "evidence",
    ]
    assert list(explanation["words"][0]) == ["text", "start", "end", "score", "attention", "known"]
    assert (explanation["base"], explanation["steps"] is not None) == (None, family == "iram")
    (evaluation,) = objects(cli("evaluate", trained(family), reviews_csv, "--json"))
    assert list(evaluation) == [
        "examples",
        "accuracy",
        "macro_f1",
        "brier",
        "calibration_error",
        "per_class",
        "confusion",
        "micro_f1",
        "unknown_labels",
        "seen_in_training",
        "baseline",
    ]


def test_audit_prints_a_verdict_and_writes_its_page_and_rows(cli, trained, reviews_csv, tmp_path):
    arguments = ["audit", trained(), reviews_csv, "--methods", "contribution", "--limit", 12]
    outcome = cli(*arguments, "--html", tmp_path / "a.html", "--out", tmp_path / "rows.csv")
    assert outcome.out.splitlines()[0] in (tmp_path / "a.html").read_text("utf-8")
    # The method that was asked for comes with leave-one-out and the floor.
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 1 + 3 * 12
    (report,) = objects(cli(*arguments, "--json"))
    assert list(report["methods"]["contribution"]["sufficiency"]) == ["value", "low", "high", "n"]
    assert list(report["mutual_information"]) == ["frequent", "sampled"]


def test_explain_writes_a_page_and_a_plot(cli, family, trained, tmp_path):
    outcome = cli(
        "explain",
        trained(family),
        "good film",
        "",
        "--html",
        tmp_path / "a.html",
        "--plot",
        tmp_path / "a.svg",
    )
    assert outcome.status == 0
    for text in (
        outcome.out,
        (tmp_path / "a.html").read_text("utf-8"),
        (tmp_path / "a.svg").read_text("utf-8"),
    ):
        assert "film" in text
        assert ("step 3" in text.lower()) == (family == "iram")


def test_lines_keep_their_order_across_chunks_and_empty_ones_get_a_result(
    cli, trained, monkeypatch
):
    lines = ["the good film", "", "bad", "a b c d e", "great"]
    monkeypatch.setattr(files, "_CHUNK_TEXTS", 2)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO("\r\n".join(lines).encode("utf-8-sig")))
    )
    assert [
        row["text"] for row in objects(cli("predict", trained(), "--input", "-", "--json"))
    ] == lines


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_predict_out_keeps_columns_and_formulas_stay_text(suffix, cli, trained, tmp_path):
    rows = [
        {"id": "007", "text": "=1+1 good", "label": "-1"},
        {"id": "@x", "text": "", "label": "+a"},
    ]
    out = tmp_path / f"out{suffix}"
    assert (
        cli(
            "predict", trained(), "--input", write_csv(tmp_path / "in.csv", rows), "--out", out
        ).status
        == 0
    )
    expected = [list(row.values()) for row in rows]
    if suffix == ".csv":
        header, *written = csv.reader(out.read_text("utf-8-sig").splitlines())
        expected = [["007", "'=1+1 good", "-1"], ["'@x", "", "'+a"]]
    elif suffix == ".xlsx":
        sheet = openpyxl.load_workbook(out).active
        header, *written = ([cell.value or "" for cell in row] for row in sheet)
        assert sheet["B2"].data_type == "s"
    else:
        records = [json.loads(line) for line in out.read_text().splitlines()]
        header, written = list(records[0]), [list(record.values()) for record in records]
    assert header[:5] == ["id", "text", "label", "predicted_label", "predicted_score"]
    assert [row[:3] for row in written] == expected
    assert written[0][3] == "positive"


def test_a_failed_prediction_leaves_the_old_output(cli, trained, tmp_path):
    (tmp_path / "in.csv").write_text("text\ngood\nbad,surplus\n")
    (tmp_path / "out.csv").write_text("old")
    assert (
        cli(
            "predict", trained(), "--input", tmp_path / "in.csv", "--out", tmp_path / "out.csv"
        ).status
        == 2
    )
    assert sorted(file.read_text()[:3] for file in tmp_path.iterdir()) == ["old", "tex"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing.csv --out new", "missing.csv does not exist"),
        (
            "train data.csv --out new --label-column stars",
            'no column "stars". Its columns are: text, label',
        ),
        ("train one.csv --out new", "only one label"),
        ("train data.csv --out full", "full already exists"),
        ("train data.csv --out data.csv/model", "is a file"),
        ("train data.csv --out new --set epoch=1", 'Did you mean "epochs"'),
        ("train data.csv --out new --set epochs", "KEY=VALUE"),
        ("train data.csv --out new --recipe best", "There is no recipe best"),
        ("train data.csv --out new --recipe senses", "is for sense-autoencoder models"),
        ("train data.csv --out new --language qq", '--language "qq"'),
        ("train data.csv --out new --seed -1", "--seed"),
        ("predict full hello", "full is not a model"),
        ("predict nothing hello", "There is no model nothing"),
        ("predict senses hello", "tags senses"),
        ("senses tag MODEL hello", "is a classifier"),
        ("predict MODEL", "Give either texts"),
        ("predict MODEL --input missing.txt", "missing.txt"),
        ("predict MODEL --input data.csv --out data.csv", "also the input"),
        ("predict MODEL hello --out a.doc", "End its name with"),
        ("explain MODEL hello --method magic", 'no method "magic"'),
        ("explain MODEL hello --html no/such.html", "folder that exists"),
        ("evaluate MODEL data.csv --split test", "no splits"),
        ("evaluate MODEL data.csv --encoding klingon", "is not known"),
        ("audit MODEL data.csv --limit 0", "--limit"),
        ("audit MODEL data.csv --lexicon full", "positive-words.txt"),
    ],
)
def test_a_mistake_gets_a_short_message_and_status_2(
    command, message, cli, trained, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "data.csv", reviews())
    write_csv(tmp_path / "one.csv", reviews()[::2])
    (tmp_path / "full").mkdir()
    (tmp_path / "full/mine.txt").touch()
    before = sorted(tmp_path.rglob("*"))
    outcome = cli(*(trained() if word == "MODEL" else word for word in command.split()))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert len(outcome.err.splitlines()) <= 2
    assert sorted(tmp_path.rglob("*")) == before


def test_settings_are_typed_as_people_write_them():
    typed = parse_settings(["a=3", "b=1e-4", "c=.5", "d=False", "e=gru", "f = org/Name", "g="])
    assert typed == {"a": 3, "b": 1e-4, "c": 0.5, "d": False, "e": "gru", "f": "org/Name", "g": ""}


def test_with_three_labels_the_runner_up_and_its_deciding_words_are_shown(cli, tmp_path):
    folder, page, text = (
        save(tiny_classifier(), tmp_path / "model"),
        tmp_path / "a.html",
        "good",
    )
    close = json.loads(cli("explain", folder, text, "--against", "runner-up", "--json").out)
    best = max(close["words"], key=lambda word: abs(word["score"]))
    shown = cli("explain", folder, text, "--html", page).out
    assert f"runner-up: {close['against']} " in shown
    assert f"{best['text']} {abs(best['score']):+.2f}" in shown.split("runner-up")[1]
    printed = f"{abs(best['score']):+.2f}"
    assert printed in page.read_text("utf-8").split("Runner-up")[1]
    plain = json.loads(cli("explain", folder, text, "--json").out)
    assert (plain["against"], plain.keys()) == (None, close.keys())
    direct = cli("explain", folder, text, "--against", close["against"]).out
    assert "runner-up" not in direct
    assert f"{best['text']} {abs(best['score']):+.2f}" in direct
