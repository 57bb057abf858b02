"""Tables as people really keep them, and our own output read back."""

import csv
import json
import logging

import datasets
import numpy as np
import openpyxl
import pandas
import pyarrow
import pyarrow.parquet
import pytest

import hf_rnn
from hf_rnn.data import vectors
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.files.tables import read_table
from hf_rnn.files.writing import write_table

TEXTS = ["good", "bad", "fine"]
LABELLED = {"text": ["good", "bad"], "label": ["positive", "negative"]}


@pytest.fixture(scope="module")
def starter():
    return hf_rnn.load("sentiment")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def predicted_texts(cli, path, *flags):
    outcome = cli("predict", "sentiment", "--input", path, "--json", *flags)
    return [json.loads(line)["text"] for line in outcome.out.splitlines()]


@pytest.mark.parametrize(
    "table",
    [
        pandas.DataFrame({"id": [1, 2, 3], "Review": TEXTS}),
        {"text": TEXTS},
        [{"text": text} for text in TEXTS],
        datasets.Dataset.from_dict({"sentence": TEXTS}),
        datasets.Dataset.from_dict({"text": TEXTS}).to_iterable_dataset().map(lambda row: row),
        datasets.Dataset.from_dict({"text": TEXTS})["text"],
        {"text": datasets.Dataset.from_dict({"text": TEXTS})["text"]},
        pandas.DataFrame({"features": [1, 2, 3], "text": TEXTS}),
        pandas.Series(TEXTS),
        np.array(TEXTS),
    ],
    ids=lambda table: type(table).__name__,
)
def test_a_table_in_memory_gives_a_result_for_each_row(table, starter, trained):
    for run in (starter.predict, starter.explain, hf_rnn.load(trained("senses")).tag):
        assert [result.text for result in run(table)] == TEXTS


def test_odd_tables_in_memory_are_read_or_named(starter):
    numbered = pandas.DataFrame([["good", "positive"], ["bad", "negative"]])
    assert starter.evaluate(numbered, text_column=0, label_column="1").accuracy == 1
    assert starter.evaluate(LABELLED).accuracy == 1
    assert (
        starter.evaluate(datasets.Dataset.from_dict(LABELLED).to_iterable_dataset()).accuracy == 1
    )
    assert [result.text for result in starter.predict({"text": "one row"})] == ["one row"]
    splits = datasets.DatasetDict(test=datasets.Dataset.from_dict(LABELLED))
    for bad, message in (
        (float("nan"), "not a string"),
        (numbered, "text_column="),
        (splits, "test"),
    ):
        with pytest.raises(ValueError, match=message):
            starter.predict(bad)


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.csv", "text\ngood\n\nbad\n\n", ["good", "", "bad"]),
        ("a.csv", "id,text\n1,good\n,\n\n3,bad\n,\n", ["good", "", "bad"]),
        ("a.csv", "text\r\r\ngood\r\r\nbad\r\r\n", ["good", "bad"]),
        ("a.csv", "text\rgood\rbad\r", ["good", "bad"]),
        ("a.tsv", "id\ttext\n1\tgood\rfilm\n", ["good film"]),
        ("a.txt", "good\rfilm\nbad\n", ["good\rfilm", "bad"]),
        ("a.txt", "good\rbad\r", ["good", "bad"]),
    ],
)
def test_rows_never_shift(name, content, texts, cli, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    assert predicted_texts(cli, tmp_path / name) == texts


def test_a_sheet_is_chosen_by_name_and_keeps_its_blank_rows(cli, tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", Notes=[["About"], ["x"]], Data=[["text"], ["a"], [], ["b"]]
    )
    assert predicted_texts(cli, path, "--sheet", "Data") == ["a", "", "b"]
    for flags in ([], ["--sheet", "data2"]):
        error = cli("predict", "sentiment", "--input", path, *flags).err.splitlines()[-1]
        assert "Notes, Data. Choose one with --sheet" in error
    assert "Leave out --sheet" in cli("predict", "sentiment", "a", "--sheet", "Data").err


def test_a_text_that_spills_into_unnamed_columns_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text("kind,message,,,\nham,hi,,,\nspam,win, now,,\nham,ok,,,\n")
    with pytest.raises(ValueError, match="line 3, has more cells"):
        list(read_table(tmp_path / "a.csv").rows)


def test_our_own_output_reads_back(tmp_path):
    cells = ["-1,5", "+3", "-12.5%", "+1", "-ve", "=1+1", "'=1", "'tis", "@home"]
    write_table(tmp_path / "a.csv", [{"text": cell} for cell in cells])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        written = [row["text"] for row in csv.DictReader(file)]
    assert written == [*cells[:4], "'-ve", "'=1+1", "''=1", "'tis", "'@home"]
    assert [row["text"] for row in read_table(tmp_path / "a.csv").rows] == cells
    write_table(tmp_path / "a.xlsx", [{"id": 1234567890123456789, "count": 7}])
    assert list(read_table(tmp_path / "a.xlsx").rows) == [{"id": "1234567890123456789", "count": 7}]


def test_odd_cells_and_files(tmp_path, starter):
    (tmp_path / "a.jsonl").write_text('[\n{"text": "a"}\n]')
    with pytest.raises(ValueError, match="JSON array"):
        read_table(tmp_path / "a.jsonl")
    datasets.Dataset.from_dict(LABELLED | {"meta": [{"names": "x"}] * 2}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert starter.evaluate(tmp_path / "a.parquet").examples == 2
    (tmp_path / "a.csv").write_text('text,label,rationale_spans\na b,x,"[[0, 1]]"\nc,y,\n')
    assert [e.rationale for e in Source(tmp_path / "a.csv", Columns()).training()] == [
        [(0, 1)],
        None,
    ]
    (tmp_path / "a.vec").write_bytes(b"2 2\ncaf\xc3 1 2\ngood 3 4\n")
    assert vectors.fetch(str(tmp_path / "a.vec"), ["good"], 0)["good"].tolist() == [3, 4]
    assert hf_rnn.wrap(starter, [0.0, 1.0]).explain("good", target=1.0)[0].target == "1"


def test_a_test_split_without_labels_is_passed_over_or_named(starter, caplog):
    kind = datasets.ClassLabel(names=["negative", "positive"])
    splits = datasets.DatasetDict(
        {
            name: datasets.Dataset.from_dict({"text": ["good"], "label": [label]}).cast_column(
                "label", kind
            )
            for name, label in (("test", -1), ("validation", 1))
        }
    )
    with caplog.at_level(logging.WARNING):
        assert starter.evaluate(splits).accuracy == 1
    assert 'Using "validation"' in caplog.text
    with pytest.raises(ValueError, match="has no labels"):
        starter.evaluate(splits, split="test")


def test_a_subset_is_asked_for_and_passed_on(starter, tmp_path, monkeypatch):
    configs = "".join(f"- config_name: {name}\n  data_files: {name}.csv\n" for name in ("en", "de"))
    (tmp_path / "README.md").write_text(f"---\nconfigs:\n{configs}---\n")
    for name, rows in (("en", 2), ("de", 1)):
        pandas.DataFrame(LABELLED)[:rows].to_csv(tmp_path / f"{name}.csv", index=False)
    load = datasets.load_dataset
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets, "load_dataset", lambda _, name: load(str(tmp_path), name))
    assert starter.evaluate("someone/reviews", subset="de", split="train").examples == 1
    for subset in (None, "fr"):
        with pytest.raises(ValueError, match="--subset: en, de"):
            starter.evaluate("someone/reviews", subset=subset)


def test_the_hubs_own_parquet_files_serve_as_local_copies(tmp_path, monkeypatch):
    data = datasets.Dataset.from_dict({"text": ["a", "b"], "label": [1, 0]})
    for split in ("train", "test"):
        named = data.cast_column("label", datasets.ClassLabel(names=["neg", "pos"]))
        named.to_parquet(tmp_path / f"imdb/{split}.parquet")
    assert (
        b"ClassLabel"
        in pyarrow.parquet.read_schema(tmp_path / "imdb/test.parquet").metadata[b"huggingface"]
    )
    monkeypatch.setenv("HF_RNN_DATA", str(tmp_path))
    assert hf_rnn.load_benchmark("imdb")["test"]["label"] == [1, 0]
