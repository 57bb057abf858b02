import pickle
import tempfile

import numpy as np
import pandas
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_checks

import hf_rnn
from tests.support import QUICK, reviews, tickets

DATA = pandas.DataFrame(reviews())
IS_GOOD = (DATA.label == "positive").to_numpy()


def estimator():
    return hf_rnn.SklearnClassifier(vectors="random", set=QUICK)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_valid_tag_types,
        estimator_checks.check_mixin_order,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_do_not_raise_errors_in_init_or_set_params,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimators_unfitted,
        estimator_checks.check_requires_y_none,
    ],
)
def test_it_passes_the_checks_that_need_no_numeric_features(check):
    check("SklearnClassifier", hf_rnn.SklearnClassifier())


@pytest.mark.parametrize(
    "labels", [IS_GOOD, np.where(IS_GOOD, 10, 2), IS_GOOD * 1.0, DATA.label.astype("category")]
)
def test_labels_come_back_in_their_own_type(labels):
    fitted = estimator().fit(DATA[["text"]], labels)
    predicted, given = fitted.predict(DATA.text), np.asarray(labels)
    assert predicted.dtype == given.dtype
    assert (predicted == given).all()
    assert (fitted.classes_[fitted.predict_proba(DATA.text).argmax(1)] == given).all()
    (result,) = fitted.explain("a good film", target=given[1])
    assert max(result.words, key=lambda word: word.score).text == "good"


def test_fitting_leaves_no_trace_and_survives_pickling(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    np.random.seed(5)
    fitted = estimator().fit(list(DATA.text), list(DATA.label))
    assert np.random.random() == np.random.RandomState(5).random_sample()
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert capfd.readouterr() == ("", "")
    for _ in range(2):  # The second time, it holds the torch model too.
        copy = pickle.loads(pickle.dumps(fitted))
        assert (copy.predict_proba(DATA.text) == fitted.predict_proba(DATA.text)).all()
        assert fitted.explain(["good"], method="gradient") == copy.explain(
            "good", method="gradient"
        )
    with pytest.raises(NotFittedError):
        clone(fitted).predict(["good"])


def test_it_works_in_pipelines_and_searches():
    steps = make_pipeline(FunctionTransformer(lambda table: table.text.str.upper()), estimator())
    assert cross_val_score(steps, DATA, DATA.label, cv=2).min() > 0.9
    frozen = QUICK | {"learning_rate": 0.0, "vote_ngrams": 0}
    search = GridSearchCV(estimator(), {"set": [frozen, QUICK]}, cv=2, n_jobs=2)
    assert search.fit(DATA.text, DATA.label).best_params_ == {"set": QUICK}


def test_an_indicator_matrix_gives_one_back():
    data = pandas.DataFrame(tickets())
    flags = np.column_stack([MultiLabelBinarizer().fit_transform(data.labels), [0] * len(data)])
    found = cross_val_predict(estimator(), data.text, flags, cv=2, method="predict_proba")
    assert ((found > 0.5) == flags).mean() > 0.95
    predicted = estimator().fit(data.text, sparse.csr_array(flags)).predict(data.text)
    assert (predicted.toarray() == flags).mean() > 0.95


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (np.ones((4, 2)), [0, 1, 0, 1], "list of strings"),
        (["a", None], [0, 1], "missing text"),
        (["a", "b"], [0.5, 1.7], "continuous"),
        (["a", "b"], [0], "inconsistent"),
    ],
)
def test_bad_input_is_named(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        estimator().fit(texts, labels)
