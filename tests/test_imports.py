"""What importing the package loads, and when it registers its models."""

import pickle

import pytest

from tests.support import run_python, save, tiny_classifier

HEAVY = """
heavy = {"torch", "transformers", "spacy", "datasets", "scipy", "matplotlib", "huggingface_hub"}
print(sorted(heavy & set(sys.modules)))
"""


def test_importing_the_package_loads_nothing_heavy_and_changes_no_setting(tmp_path):
    code = """
import logging, os, sys
before = dict(os.environ), logging.root.handlers[:]
import hf_rnn
assert (dict(os.environ), logging.root.handlers) == before
assert "numpy" not in sys.modules
"""
    assert run_python(code + HEAVY, cwd=tmp_path).strip() == "[]"


def test_the_command_predicts_explains_and_evaluates_without_torch(tmp_path, reviews_csv):
    code = """
import sys
from hf_rnn.cli.app import app
app(["explain", "sentiment", "It WASN'T (all) bad :)", "--html", "a.html"], standalone_mode=False)
app(["predict", "sentiment", "--input", sys.argv[1], "--out", "a.csv"], standalone_mode=False)
app(["evaluate", "sentiment", sys.argv[1]], standalone_mode=False)
"""
    assert run_python(code + HEAVY, reviews_csv, cwd=tmp_path).splitlines()[-1] == "[]"


@pytest.mark.parametrize(
    "start",
    [
        "import transformers, hf_rnn",
        "import hf_rnn, transformers",
        "import pickle; pickle.load(open('model.pickle', 'rb'))",
        "import hf_rnn; hf_rnn.WordTokenizer",
    ],
)
def test_the_auto_classes_know_the_models_in_any_order_of_imports(start, tmp_path):
    classifier = tiny_classifier()
    save(classifier, tmp_path / "model")
    (tmp_path / "model.pickle").write_bytes(pickle.dumps(classifier.model))
    code = f"""
{start}
from transformers import AutoModel
print(type(AutoModel.from_pretrained("model")).__module__)
"""
    assert run_python(code, cwd=tmp_path).strip() == "hf_rnn.models.modeling_regularized_rnn"
