"""`BatchPredictor` on each kind of batch, and on the engines themselves."""

import pickle
import shutil
import socket

import datasets
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest

import hf_rnn
from hf_rnn.core import network
from hf_rnn.core.threads import most_threads
from hf_rnn.predictors.locating import STARTERS
from scripts.measuring import engines
from tests.support import QUICK, reviews

COLUMNS = {"body": [None, "A wonderful film.", "Dreadful."], "label": [1, 2, 3]}
LABELS = [None, "positive", "negative"]


@pytest.mark.parametrize(
    "make", [dict, pandas.DataFrame, polars.DataFrame, pyarrow.table, pyarrow.record_batch]
)
def test_a_batch_comes_back_as_its_own_kind_with_columns_added(make):
    predictor = pickle.loads(pickle.dumps(hf_rnn.BatchPredictor("sentiment", text_column="body")))
    (found,) = predictor(iter([batch := make(COLUMNS)]))
    assert type(found) is type(batch)
    table = pyarrow.table(found)
    assert (table["predicted_label"].to_pylist(), table["label"].to_pylist()) == (LABELS, [1, 2, 3])
    assert predictor.output_schema(pyarrow.table(COLUMNS).schema).names == table.column_names
    assert pyarrow.table(batch).column_names == list(COLUMNS)


def test_it_pickles_as_a_name_and_a_worker_uses_one_thread(monkeypatch):
    own, allowed = hf_rnn.BatchPredictor("sentiment", text_column="body"), []
    monkeypatch.setattr(network, "thread_count", lambda: allowed.append(most_threads.get()) or 1)
    own(COLUMNS)
    pickled = pickle.dumps(own)
    assert len(pickled) < 500
    pickle.loads(pickled)(COLUMNS)
    assert allowed == [4, 1]


@pytest.mark.parametrize("kind", [None, "arrow", "pandas"])
def test_datasets_maps_it_though_the_first_batch_has_no_label(kind):
    predictor = hf_rnn.BatchPredictor("sentiment", text_column="body")
    data = datasets.Dataset.from_dict(COLUMNS).with_format(kind)
    mapped = data.map(predictor, batched=True, batch_size=1)
    assert list(mapped.with_format(None)["predicted_label"]) == LABELS
    with pytest.raises(ValueError, match="batched=True"):
        data.with_format(None).select([1]).map(predictor)


def test_a_model_that_changed_is_neither_cached_nor_mixed_with_the_old(tmp_path):
    folder = shutil.copytree(STARTERS / "sentiment", tmp_path / "model")
    old = pickle.dumps(hf_rnn.BatchPredictor(folder))
    hf_rnn.train(
        pandas.DataFrame(reviews()), out=folder, vectors="random", set=QUICK, overwrite=True
    )
    assert pickle.dumps(hf_rnn.BatchPredictor(folder)) != old
    hf_rnn.corpus.engines._loaded.cache_clear()
    with pytest.raises(ValueError, match="has changed"):
        pickle.loads(old)({"text": ["Good."]})


@pytest.mark.parametrize("make", [pyarrow.table, polars.DataFrame])
def test_train_and_evaluate_take_arrow_and_polars(make, tmp_path):
    columns = pandas.DataFrame(reviews()).to_dict("list")
    model = hf_rnn.train(make(columns), out=tmp_path, vectors="random", set=QUICK)
    assert model.evaluate(make(columns)) == model.evaluate(pandas.DataFrame(columns))


@pytest.mark.engines
@pytest.mark.parametrize("engine", engines.ENGINES)
def test_each_engine_gives_the_same_labels_on_the_same_shards(engine, tmp_path):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run `make test-engines`."
    texts = [None, *(row["text"] for row in reviews())]
    (tmp_path / "in").mkdir()
    table = pyarrow.table({"id": range(len(texts)), "text": texts})
    for start, end in ((0, 1), (1, 30), (30, len(texts))):
        pyarrow.parquet.write_table(table[start:end], tmp_path / "in" / f"{start}.parquet")
    engines.ENGINES[engine]("sentiment", tmp_path / "in", tmp_path / "out")
    expected = hf_rnn.load("sentiment").predict_batch(texts)["label"].tolist()
    assert engines.labels_in(tmp_path / "out") == expected
