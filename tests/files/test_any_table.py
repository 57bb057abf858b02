"""Random tables in every format are read back whole, and what was once misread is read rightly."""

import csv
import io
import json
import lzma
import zipfile

import datasets
import openpyxl
import pandas
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_rnn.data.sources import Source, texts_of
from hf_rnn.files.columns import Columns
from hf_rnn.files.tables import read_table
from hf_rnn.files.text import CODECS
from hf_rnn.tasks.numbers import numbers_in
from hf_rnn.training.data.label_lists import listed_labels

AWKWARD = ["text", "label", "comment", "class", "NA", "007", "1,5", "é ü", "a;b", "a|b", "a\tb"]
CELL = st.sampled_from([*AWKWARD, 'say "hi"', "two\nlines", "C:\\dir", "# no", "😀", "x, y"])
NAMES = st.lists(st.sampled_from(["id", "Größe", "a, b", "a.b", "x y", "2020"]), unique=True)
TEXT_FORMATS = {"csv": ",", "semicolons.csv": ";", "tsv": "\t", "jsonl": None, "json": None}
PACKINGS = ["", *CODECS, ".xz", ".zip"]


def write(path, rows, kind, packing, title):
    names, grid = list(rows[0]), [list(row.values()) for row in rows]
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for cells in [*title, names, *grid]:
            book.active.append(cells)
        return book.save(path)
    if kind not in TEXT_FORMATS:
        writer = pyarrow.parquet.write_table if kind == "parquet" else pyarrow.feather.write_feather
        return writer(pyarrow.Table.from_pylist(rows), path)
    text = io.StringIO()
    if separator := TEXT_FORMATS[kind]:
        csv.writer(text, delimiter=separator).writerows([*title, names, *grid])
    else:
        text.write(json.dumps(rows) if kind == "json" else "\n".join(map(json.dumps, rows)))
    content = text.getvalue().encode()
    if packing == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            return archive.writestr(f"inner.{kind}", content)
    if packing in CODECS:
        with pyarrow.output_stream(path, CODECS[packing]) as file:
            return file.write(content)
    return path.write_bytes(lzma.compress(content) if packing else content)


@settings(max_examples=400)
@given(
    st.data(),
    NAMES.flatmap(lambda names: st.permutations([*names, "text", "label"])),
    st.sampled_from([*TEXT_FORMATS, "xlsx", "parquet", "arrow"]),
    st.sampled_from(PACKINGS),
    st.sampled_from([[], [["Export of 2020"]], [["Tickets"], [], ["# text and label"]]]),
)
def test_any_table_is_read_back_whole(tmp_path_factory, data, names, kind, packing, title):
    rows = data.draw(st.lists(st.fixed_dictionaries(dict.fromkeys(names, CELL)), min_size=1))
    rows, packing = (
        [{name: row[name] for name in names} for row in rows],
        packing * (kind in TEXT_FORMATS),
    )
    write(
        path := tmp_path_factory.getbasetemp() / f"table.{kind}{packing}",
        rows,
        kind,
        packing,
        title,
    )
    assert list(read_table(path).rows) == rows


def pairs(path, **columns):
    return [(each.text, each.label) for each in Source(path, Columns(**columns)).training()]


def test_a_row_with_usual_names_is_not_taken_for_the_header(tmp_path):
    (path := tmp_path / "a.csv").write_text("words,kind\nhello,chat\ncomment,review\nbye,chat\n")
    assert texts_of(path, Columns(text="words")) == ["hello", "comment", "bye"]


def test_tables_in_sub_folders_are_one_table_with_their_partitions(tmp_path):
    frame = pandas.DataFrame({"text": ["a", "b", "c"], "label": ["x", "y z", None]})
    frame.to_parquet(tmp_path / "hive", partition_cols=["label"])
    assert sorted(pairs(tmp_path / "hive")) == [("a", "x"), ("b", "y z")]
    for row, day in enumerate(("2020-01", "2020-02")):
        (tmp_path / "days" / day).mkdir(parents=True)
        frame[row : row + 1].to_csv(tmp_path / "days" / day / "part.csv", index=False)
    datasets.Dataset.from_pandas(frame).save_to_disk(tmp_path / "saved")
    assert pairs(tmp_path / "days") == pairs(tmp_path / "saved") == [("a", "x"), ("b", "y z")]


def test_nested_fields_label_studio_and_chats_are_read(tmp_path):
    expected = [("Late again", "delivery"), ("Wrong sum", "billing")]
    layouts = {
        "studio": lambda text, label: {
            "data": {"text": text},
            "annotations": [{"result": [{"from_name": "topic", "value": {"choices": [label]}}]}],
        },
        "chat": lambda text, label: {
            "messages": [
                {"role": role, "content": content}
                for role, content in (("system", "Classify."), ("user", text), ("assistant", label))
            ]
        },
        "nested": lambda text, label: {"doc": {"body": text, "kind": label}},
    }
    for name, layout in layouts.items():
        (path := tmp_path / f"{name}.json").write_text(json.dumps([layout(*p) for p in expected]))
        columns = {"text": "doc.body", "label": "doc.kind"} if name == "nested" else {}
        assert pairs(path, **columns) == expected


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ('text,label\n"She said \\"no\\", twice",a\nfine,b\n', 'She said "no", twice'),
        ("text,tag,tag,label\nfirst,1,2,a\nfine,3,4,b\n", "first"),
        ('text,label\nfirst,**a**\nfine,"""b"""\n', "first"),
    ],
)
def test_sparks_quotes_repeated_columns_and_a_language_models_labels(content, text, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    assert pairs(tmp_path / "a.csv") == [(text, "a"), ("fine", "b")]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_packed_file_under_a_plain_name_is_named_for_what_it_is(encoding, tmp_path):
    (tmp_path / "a.txt").write_bytes(pyarrow.compress(b"text", "zstd", asbytes=True))
    with pytest.raises(ValueError, match="compressed with zstd"):
        texts_of(tmp_path / "a.txt", Columns(encoding=encoding))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.200 €", "1.234,50 €"], [1200, 1234.5]),
        (["1,200", "3.5"], [1200, 3.5]),
        (["0.250", "1.125"], [0.25, 1.125]),
        (["1.200 €", "950 €"], "either decimals or thousands"),
        (["1,5", "2.5"], "decimal comma"),
    ],
)
def test_a_column_of_numbers_has_one_convention(cells, values):
    if isinstance(values, str):
        with pytest.raises(ValueError, match=values):
            numbers_in(cells, [1, 2], "a.csv", "price")
    else:
        assert numbers_in(cells, [1, 2], "a.csv", "price") == values


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "Labels:\nbilling: money\nno\n"),
        ("a.md", "# Our labels\n\n- **billing**: money\n- no\n"),
        ("a.yaml", "labels:\n  - billing: money\n  - no\n"),
        ("a.txt", "label,description\nbilling,money\nno,\n"),
    ],
)
def test_a_list_of_labels_gives_no_phantom(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    assert listed_labels(tmp_path / name, "utf-8") == {"billing": "money", "no": ""}
