"""Files as other programs write them give the clean file's rows, or a message with the cause."""

import csv
import gzip
import json
import os
import stat
import subprocess
import sys

import openpyxl
import pandas
import pytest

import hf_rnn
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.tasks import MULTI_LABEL, SINGLE_LABEL
from tests.support import QUICK, tickets, write_csv

ROWS = [("a fine, warm film", "positive"), ("so dull", "negative"), ("café good", "positive")]
FRAME = pandas.DataFrame(ROWS, columns=["text", "label"])
CSV, RECORDS = FRAME.to_csv(index=False), FRAME.to_dict("records")


def read(path, task=SINGLE_LABEL, labels=()):
    return [(each.text, each.label) for each in Source(path, Columns(), task, labels).training()]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


FILES = {
    "title.csv": f"Reviews, March export\n\n{CSV}",
    "title-like-a-column.csv": f"Review,\n{CSV}",
    "comments.csv": f'# from "the shop\n# a, b, c\n{CSV}',
    "semicolons.csv": "Reviews, March, all\n" + FRAME.to_csv(index=False, sep=";"),
    "spaced.csv": "label, text\n" + "".join(f'{label}, "{text}"\n' for text, label in ROWS),
    "table.txt": FRAME.to_csv(index=False, sep="\t"),
    "no-suffix": CSV,
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for text, label in ROWS),
    "wrapped.json": json.dumps({"version": 1, "sentences": RECORDS}, indent=2),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    **{
        f"{orient}.json": FRAME.to_json(orient=orient, indent=2)
        for orient in ("columns", "index", "split", "table", "records")
    },
    "cats.jsonl": lines(
        {"text": text, "cats": {name: float(name == label) for name in ("negative", "positive")}}
        for text, label in ROWS
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_variant_gives_the_clean_files_rows_and_results(name, cli, tmp_path):
    (path := tmp_path / name).write_text(FILES[name], "utf-8")
    assert read(path) == ROWS
    predicted = cli("predict", "sentiment", "--input", path, "--json").out.splitlines()
    assert [json.loads(line)["text"] for line in predicted] == list(FRAME.text)
    assert json.loads(cli("evaluate", "sentiment", path, "--json").out)["examples"] == 3


def test_a_workbook_may_have_a_title_and_escaped_line_breaks(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Reviews"], [], ["text", "label"], ["good_x000D_\nfilm", "a"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [("good\nfilm", "a")]


def test_prodigys_rejected_and_ignored_rows_are_no_labels(tmp_path):
    others = [{"text": "awful", "label": "positive", "answer": a} for a in ("reject", "ignore")]
    (tmp_path / "a.jsonl").write_text(
        lines(others + [row | {"answer": "accept"} for row in RECORDS])
    )
    assert read(tmp_path / "a.jsonl") == ROWS


def test_folders_of_splits_and_of_parquet_parts(tmp_path):
    for split, label in (("train", "pos"), ("train", "neg"), ("test", "neg")):
        (tmp_path / "texts" / split / label).mkdir(parents=True)
        (tmp_path / "texts" / split / label / "1.txt").write_text(f"{split} text")
        (tmp_path / "texts" / split / "urls.txt").write_text("sources")
    assert read(tmp_path / "texts") == [("train text", "neg"), ("train text", "pos")]
    assert [e.text for e in Source(tmp_path / "texts", Columns()).held_out(None)] == ["test text"]
    FRAME.to_parquet(tmp_path / "parts", partition_cols=["label"])
    (tmp_path / "parts/_SUCCESS").touch()
    assert sorted(read(tmp_path / "parts")) == sorted(ROWS)
    (tmp_path / "hub/data").mkdir(parents=True)
    FRAME.to_parquet(tmp_path / "hub/data/train-00000-of-00001.parquet")
    FRAME[:1].to_parquet(tmp_path / "hub/data/test-00000-of-00001.parquet")
    assert read(tmp_path / "hub") == ROWS


CELLS = [
    ("(1, 0)", "(1, 1)"),
    ("1,0", "1,1"),
    ("[1. 0.]", "array([1, 1])"),
    ("{'b': 1.0, 'a': 0.0}", "{'b': 1.0, 'a': 1.0}"),
    ("b", '{"choices": ["b", "a"]}'),
    ("[np.str_('b')]", "[np.str_('b'), np.str_('a')]"),
]


@pytest.mark.parametrize("cells", CELLS)
def test_several_labels_as_other_programs_write_them(cells, tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [{"text": t, "labels": c} for t, c in zip("xy", cells, strict=True)]
    )
    assert read(path, MULTI_LABEL, ["b", "a"]) == [("x", ("b",)), ("y", ("b", "a"))]


@pytest.mark.parametrize("cell", ['[{"name": "a"}, {"name": "b"}]', "[0.9, 0.1]", "{a: 1, b: 0}"])
def test_a_cell_that_cannot_be_read_is_not_cut_into_labels(cell, tmp_path):
    path = write_csv(tmp_path / "a.csv", [{"text": "x", "labels": cell}])
    with pytest.raises(ValueError, match='Column "labels"'):
        read(path, MULTI_LABEL)


def test_flags_follow_the_training_columns_and_rows_of_one_text_are_merged(tmp_path):
    names, rows = ["money", "fraud", "delivery"], tickets()
    columns = [{"text": row["text"]} | {n: int(n in row["labels"]) for n in names} for row in rows]
    options = {"vectors": "random", "set": QUICK | {"min_steps": 150}, "multi_label": True}
    model = hf_rnn.train(columns, label_column=names, out=tmp_path, **options)
    flags = [{"text": row["text"], "labels": [row[name] for name in names]} for row in columns]
    assert model.evaluate(flags) == model.evaluate(rows)
    assert model.evaluate(rows).micro_f1 > 0.9
    long = [
        {"text": "x", "labels": "a"},
        {"text": "y", "labels": "a"},
        {"text": "x", "labels": "b"},
    ]
    assert read(long, MULTI_LABEL) == [("x", ("a", "b")), ("y", ("a",))]


REFUSED = {
    "nested.jsonl": ('{"text": ' + "[" * 100_000, "nested too deeply"),
    "number.jsonl": ('{"text": "a", "id": ' + "9" * 5000 + "}", "huge number"),
    "headless.txt": ("a fine film\tpositive\nso dull\tnegative\n", "add a header"),
    "empty.txt": ("", "is empty"),
    "huge.csv.gz": ("text\n" + "a" * 17_000_000, "which is the limit"),
    "huge-lines.csv.gz": ('text\n"' + ("a" * 1_000_000 + "\n") * 17, "which is the limit"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_its_cause_and_spares_the_old_output(name, cli, tmp_path):
    content, cause = REFUSED[name]
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(content.encode()))
    (old := tmp_path / "old.csv").write_text("kept")
    outcome = cli("predict", "sentiment", "--input", tmp_path / name, "--out", old)
    assert (outcome.status, cause in outcome.err, old.read_text()) == (2, True, "kept")


def test_an_output_keeps_its_mode_its_link_and_its_cells_and_opens_in_excel(cli, tmp_path):
    (tmp_path / "in.csv").write_text("text,note\ncafé,  indented\n", "utf-8")
    (real := tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to(real)
    cli("predict", "sentiment", "--input", tmp_path / "in.csv", "--out", tmp_path / "link.csv")
    assert (tmp_path / "link.csv").is_symlink()
    assert stat.S_IMODE(os.stat(real).st_mode) == 0o600
    assert real.read_bytes().startswith(b"\xef\xbb\xbf")
    assert next(csv.DictReader(real.read_text("utf-8-sig").splitlines()))["note"] == "  indented"


def test_standard_input_is_neither_overwritten_nor_read_with_its_labels(tmp_path):
    (path := tmp_path / "a.csv").write_text(CSV, "utf-8")
    for flags, cause in ((["--out", path], "also the input"), ([], "holds a table")):
        with path.open() as source:
            command = [
                sys.executable,
                "-m",
                "hf_rnn",
                "predict",
                "sentiment",
                "--input",
                "-",
                *flags,
            ]
            done = subprocess.run(command, stdin=source, capture_output=True, text=True)
        assert (done.returncode, cause in done.stderr) == (2, True)
    assert path.read_text("utf-8") == CSV
