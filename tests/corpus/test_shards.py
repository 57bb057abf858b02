"""`predict` and `explain` on many files, into a folder."""

import datetime
import decimal
import gzip
import json
import os
import shutil
import subprocess
import sys
import time

import pandas
import pyarrow
import pyarrow.parquet
import pytest

import hf_rnn
from hf_rnn.files.tables import read_table
from hf_rnn.files.writing import write_table

TEXTS = ["A wonderful film.", None, "=Dreadful, and\nlate.", "Fine, I loved it"]
LABELS = ["positive", None, "negative", "positive"]
ROWS = [{"id": f"00{i}", "text": text} for i, text in enumerate(TEXTS)]
FORMATS = ["csv", "tsv.gz", "jsonl", "jsonl.zst", "json.gz", "parquet", "xlsx"]


def labels_in(file, column="label"):
    return [row[column] or None for row in read_table(file).rows]


def outputs(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".hf_rnn" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


@pytest.fixture
def corpus(tmp_path):
    for day in ("day=1", "day=2"):
        (tmp_path / "in" / day).mkdir(parents=True)
        write_table(tmp_path / "in" / day / "part.jsonl", ROWS)
    (tmp_path / "in" / "_SUCCESS").touch()
    return tmp_path / "in"


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_each_input_gets_an_output_of_its_own_format(command, cli, tmp_path):
    (tmp_path / "in").mkdir()
    for suffix in FORMATS:
        write_table(tmp_path / "in" / f"a.{suffix}", ROWS)
    done = cli(command, "sentiment", "--input", tmp_path / "in", "--out", f"{tmp_path}/out/")
    assert done.status == 0
    assert outputs(tmp_path / "out").keys() == outputs(tmp_path / "in").keys()
    for suffix in FORMATS:
        assert labels_in(tmp_path / "out" / f"a.{suffix}") == LABELS
        assert labels_in(tmp_path / "out" / f"a.{suffix}", "id") == [row["id"] for row in ROWS]
    assert "14   50.0%  positive" in done.err
    assert "unfamiliar, where 2% is usual" in done.err


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_parquet_keeps_its_types_and_an_empty_shard_has_the_same_schema(command, cli, tmp_path):
    columns = {
        "doc": [{"body": text} for text in TEXTS],
        "label": pyarrow.array([1, 2, None, 4], pyarrow.int8()),
        "when": pyarrow.array([datetime.datetime(2020, 1, 1)] * 4, pyarrow.timestamp("ns", "UTC")),
        "price": [decimal.Decimal("1.50")] * 4,
    }
    table = pyarrow.table(columns)
    for name, part in {"a": table, "b": table[:0]}.items():
        pyarrow.parquet.write_table(part, tmp_path / f"{name}.parquet")
    options = ("--input", tmp_path / "*.parquet", "--text-column", "doc.body")
    assert cli(command, "sentiment", *options, "--out", f"{tmp_path}/out/").status == 0
    full, empty = (pyarrow.parquet.read_table(tmp_path / "out" / f"{n}.parquet") for n in "ab")
    assert full.select(table.column_names).equals(table)
    assert full["predicted_label"].to_pylist() == LABELS
    assert empty.schema == full.schema


def test_rows_whose_types_show_late_still_make_one_parquet_file(cli, tmp_path):
    rows = [{"text": "Good.", "n": None, "x": 1}] * 5000 + [{"text": "Bad.", "n": "a", "x": 0.5}]
    write_table(tmp_path / "a.jsonl", rows)
    cli("predict", "sentiment", "--input", tmp_path / "a.jsonl", "--out", tmp_path / "a.parquet")
    found = pandas.read_parquet(tmp_path / "a.parquet")
    assert found.iloc[-1][["n", "x", "label"]].tolist() == ["a", 0.5, "negative"]
    write_table(tmp_path / "a.jsonl", [{"text": "a", "n": 1}, {"text": "b", "n": "one"}])
    failed = cli(
        "predict", "sentiment", "--input", tmp_path / "a.jsonl", "--out", tmp_path / "a.parquet"
    )
    assert "no one Parquet type" in failed.err
    assert len(pandas.read_parquet(tmp_path / "a.parquet")) == 5001


def test_damaged_shards_are_named_at_the_end_and_the_others_are_done(cli, corpus):
    lines = "".join(json.dumps({"text": f"Text {i}"}) + "\n" for i in range(9000))
    (corpus / "cut.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-900])
    (corpus / "broken.parquet").write_bytes(b"PAR1 and no more")
    (corpus / "empty.jsonl").touch()
    done = cli("predict", "sentiment", "--input", corpus, "--out", f"{corpus.parent}/out/")
    assert done.status == 2
    assert [name in done.err.partition("Error")[2] for name in ("cut", "broken")] == [True, True]
    assert set(outputs(corpus.parent / "out")) == {
        "day=1/part.jsonl",
        "day=2/part.jsonl",
        "empty.jsonl",
    }


def test_resuming_skips_only_what_the_same_model_made_of_the_same_input(cli, corpus, trained):
    def run(model, *more):
        return cli(
            "predict", model, "--input", corpus, "--out", f"{corpus}/out/", "--resume", *more
        ).err

    first = run("sentiment")
    assert run("sentiment") == "Skipping 2 of 2 files, which this model has finished.\n" + first
    write_table(corpus / "day=1/part.jsonl", ROWS[:1])
    assert "Skipping 1 of 2" in run("sentiment")
    (corpus / "out/day=2/part.jsonl").write_text("")
    assert "Skipping 1 of 2" in run("sentiment")
    assert "Skipping" not in run("sentiment", "--min-score", "0.9")
    assert "Skipping" not in run(trained(), "--min-score", "0.9")


def test_no_file_of_the_users_is_written_over(cli, corpus, tmp_path):
    before = outputs(shutil.copytree(corpus, tmp_path / "copy"))
    for out, cause in ((corpus, "holds the input"), (tmp_path / "copy", "no earlier run wrote")):
        assert cause in cli("predict", "sentiment", "--input", corpus, "--out", out).err
        assert outputs(out) == before
    assert "needs a folder" in cli("predict", "sentiment", "Good.", "--resume").err
    assert "No file matches" in cli("predict", "sentiment", "--input", corpus / "*.csv").err


def test_a_pattern_can_be_printed_or_written_to_one_file(cli, corpus, tmp_path):
    pattern = corpus / "**" / "*.jsonl"
    assert len(cli("predict", "sentiment", "--input", pattern, "--json").out.splitlines()) == 8
    cli("predict", "sentiment", "--input", pattern, "--out", tmp_path / "all.jsonl.gz")
    rows = list(read_table(tmp_path / "all.jsonl.gz").rows)
    assert [row["label"] for row in rows] == LABELS * 2
    assert rows[0]["scores"] == hf_rnn.load("sentiment").predict(TEXTS[0])[0].scores


def test_a_run_in_several_processes_that_is_killed_and_resumed_gives_the_same_files(cli, tmp_path):
    (tmp_path / "in").mkdir()
    for part in range(8):
        texts = [f"{TEXTS[i % 2 * 2]} {i * part}" for i in range(20_000)]
        table, file = pyarrow.table({"text": texts}), tmp_path / "in" / f"{part}.parquet"
        pyarrow.parquet.write_table(table, file, compression="none")
    arguments = ["predict", "sentiment", "--input", str(tmp_path / "in"), "--out"]
    cli(*arguments, f"{tmp_path}/whole/")
    command = [sys.executable, "-m", "hf_rnn", *arguments, f"{tmp_path}/out/", "--resume"]
    surroundings = {"env": os.environ | {"OMP_NUM_THREADS": "2"}, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **surroundings) as run:
        while run.poll() is None and not any(tmp_path.glob("out/*.parquet")):
            time.sleep(0.005)
        run.kill()
        run.communicate(timeout=30)  # The pipe closes only once the workers have gone too.
    assert len(list(tmp_path.glob("out/*.parquet"))) < 8
    subprocess.run(command, check=True, **surroundings)
    assert outputs(tmp_path / "out") == outputs(tmp_path / "whole")
