import codecs
import csv
import gzip
import io
import json

import datasets
import openpyxl
import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hf_rnn.core.errors import InputError
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns

ROWS = [
    ('Café, they said: "fine"', "1"),
    ("NA", "0"),
    ("007", "1"),
    ("null", "0"),
    ("two\nlines", "0"),
]


def read(data, **columns):
    return [(e.text, e.label) for e in Source(data, Columns(**columns)).training()]


def delimited(rows=ROWS, header=("text", "label"), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows([header, *rows])
    return buffer.getvalue()


def saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


RECORDS = [{"text": text, "label": int(label)} for text, label in ROWS]
FORMS = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(delimiter=";"),
    "tabs.csv": delimited(delimiter="\t"),
    "quoted.tsv": delimited(delimiter="\t"),
    "hinted.csv": "sep=;\n" + delimited(delimiter=";"),
    "bom.csv": codecs.BOM_UTF8 + delimited().encode(),
    "old mac.csv": delimited(lineterminator="\n").replace("\n", "\r"),
    "blank rows.csv": "\n,\n" + delimited(lineterminator="\r\n\r\n,\r\n"),
    "trailing.csv": delimited([(*row, "", "") for row in ROWS], ("text", "label", "", "")),
    "order.csv": delimited([("x", label, text) for text, label in ROWS], ("", " Class ", "REVIEW")),
    "labels.csv": delimited([(text, f" {label}.0 ") for text, label in ROWS]),
    "[данные] 1.CSV": delimited(),
    "zipped.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "list.json": json.dumps(RECORDS, indent=2),
}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them_read_as_the_clean_one(name, tmp_path):
    assert read(saved(tmp_path, name, FORMS[name])) == ROWS


def test_parquet_xlsx_and_tables_in_memory_read_alike(tmp_path):
    frame = pandas.DataFrame(RECORDS)
    frame.to_parquet(tmp_path / "[a].parquet")
    book = openpyxl.Workbook()
    for row in [(), ("text", "label"), *((text, float(label)) for text, label in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    dataset = datasets.Dataset.from_list(RECORDS)
    for data in (
        tmp_path / "[a].parquet",
        tmp_path / "a.xlsx",
        frame,
        dataset,
        datasets.DatasetDict(train=dataset),
    ):
        assert read(data) == ROWS


def test_class_numbers_become_their_names(tmp_path):
    dataset = datasets.Dataset.from_dict({"text": ["a", "b", "c"], "label": [1, 0, -1]})
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=["no", "yes"]))
    dataset.to_parquet(tmp_path / "a.parquet")
    assert read(dataset) == read(tmp_path / "a.parquet") == [("a", "yes"), ("b", "no")]


def test_a_folder_per_label(tmp_path):
    for name in ("spam/1.txt", "ham/1.txt", "ham/.DS_Store"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert read(tmp_path) == [("ham/1.txt", "ham"), ("spam/1.txt", "spam")]


@pytest.mark.parametrize("last", ['a 5" screen', 'ends in a quote"', "no quote"])
def test_a_stray_quote_in_a_tsv_file_merges_no_rows(last, tmp_path):
    path = saved(tmp_path, "raw.tsv", f'text\tlabel\n"Great\t1\n{last}\t0\n')
    assert read(path) == [('"Great', "1"), (last, "0")]


def test_several_text_columns_are_joined(tmp_path):
    path = saved(tmp_path, "mail.csv", "subject,body,kind\nHi,there,a\n,only body,b\n")
    assert read(path, text=["subject", "body"], label="kind") == [
        ("Hi\nthere", "a"),
        ("only body", "b"),
    ]


def test_another_encoding_is_read_only_when_named(tmp_path):
    path = saved(tmp_path, "windows.csv", delimited().encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read(path)
    assert read(path, encoding="cp1252") == ROWS


def test_rows_without_a_text_or_label_are_counted(tmp_path, caplog):
    assert read(saved(tmp_path, "gaps.csv", "text,label\na,1\n ,1\nb,\nc\n")) == [("a", "1")]
    assert "1 row without a text" in caplog.text
    assert "2 rows without a label" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "id,review,stars\n1,x,2\n",
            'no column "label". Its columns are: id, review, stars.*--label-column',
        ),
        ("a.csv", "text,label\nok,1\ngood, bad,0\n", "line 3, has more cells"),
        ("a.csv", "nice film,1\nbad film,0\n", "add a header"),
        ("a.csv", 'text,label\nok,1\n"oops,0\nfine,1\n', "line 3, has a stray double quote"),
        ("a.csv", "text,text,label\na,b,1\n", "text .1., text .2., label"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv.gz", gzip.compress(delimited().encode())[:-9], "Cannot read"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{oops\n', "line 2, is not valid JSON"),
        ("a.jsonl", '{"text": "a", "label": [1, 2]}', "--multi-label"),
        ("a.json", "[1, 2]", "one object per row"),
        ("a.parquet", "text", "Cannot read"),
        ("a.xlsx", "text", "Cannot read"),
        ("a.docx", "text", "Cannot tell the format"),
    ],
    ids=lambda value: str(value)[:12] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_trusted_gets_a_message_that_names_the_cause(
    name, content, message, tmp_path
):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, name, content))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\r\t") | st.sampled_from('",;\n')),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_round_trip(tmp_path, texts, delimiter):
    rows = [(f"{text.lstrip(' ')}x", "a") for text in texts]
    assert read(saved(tmp_path, "any.csv", delimited(rows, delimiter=delimiter))) == rows
