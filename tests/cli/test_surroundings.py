"""Full disks, narrow encodings, other runs and other devices."""

import errno
import os
import subprocess
import sys

import pytest
import torch
from transformers import Trainer

import hf_rnn
from hf_rnn.core import splitting_rules
from hf_rnn.core.errors import InputError
from hf_rnn.models import classification
from hf_rnn.models.recurrent import BidirectionalLayer
from hf_rnn.training.output import OutputFolder
from tests.support import QUICK, QUICK_FLAGS, save, tiny_classifier


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "hf_rnn", *map(str, arguments)], stderr=subprocess.PIPE, **options
    )


def test_output_in_a_narrow_encoding_does_not_stop_a_command(reviews_csv):
    narrow = {"env": os.environ | {"PYTHONIOENCODING": "cp1252"}, "stdout": subprocess.PIPE}
    assert b"good \\U0001f600" in command("predict", "sentiment", "good 😀", **narrow).stdout
    assert b"predicted" in command("evaluate", "sentiment", reviews_csv, **narrow).stdout


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_named():
    with open("/dev/full", "w") as full:
        done = command("predict", "sentiment", "good", stdout=full)
    assert (done.returncode, done.stderr) == (2, b"Error: No space left on device.\n")


def test_a_folder_that_cannot_be_entered_is_named(cli, reviews_csv, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.X_OK)
    for arguments in (("predict", "sentiment", "a"), ("train", reviews_csv)):
        assert "Cannot write" in cli(*arguments, "--out", tmp_path / "out.csv").err


def test_a_second_run_on_one_folder_is_refused_at_once(cli, reviews_csv, tmp_path):
    with OutputFolder.claimed(tmp_path / "new/out", resume=False, overwrite=False):
        for train in (["train"], ["senses", "train"]):
            outcome = cli(*train, reviews_csv, "--out", tmp_path / "new/out", "--overwrite")
            assert "Another run is writing" in outcome.err
    assert not list(tmp_path.iterdir())
    (tmp_path / ".lock").touch()  # As a killed run leaves it.
    flags = ["--vectors", "random", "--device", "cpu", *QUICK_FLAGS]
    assert cli("train", reviews_csv, "--out", tmp_path, *flags).status == 0
    assert not (tmp_path / ".lock").exists()


def test_only_a_full_disk_is_called_one(reviews_csv, tmp_path, monkeypatch):
    def train_with(error):
        def failing(*_):
            raise error

        monkeypatch.setattr(Trainer, "_save_optimizer_and_scheduler", failing)
        hf_rnn.train(reviews_csv, out=tmp_path, vectors="random", set=QUICK, overwrite=True)

    with pytest.raises(InputError, match="Free some space"):
        train_with(
            RuntimeError("[enforce fail at inline_container.cc:668] . unexpected pos 64 vs 0")
        )
    with pytest.raises(OSError, match="Too many open files"):
        train_with(OSError(errno.EMFILE, "Too many open files"))


def test_a_missing_word_splitter_is_named_on_loading(tmp_path, monkeypatch):
    def missing(language):
        raise ImportError("Japanese support requires SudachiPy")

    config = save(tiny_classifier(), tmp_path) / "tokenizer_config.json"
    config.write_text(config.read_text().replace('"en"', '"ja"'))
    (tmp_path / "splitting_rules.json").unlink()
    monkeypatch.setattr(splitting_rules, "spacy_tokenizer", missing)
    with pytest.raises(InputError, match="SudachiPy"):
        hf_rnn.load(tmp_path)


def test_python_callers_are_told_the_keywords():
    error = InputError("a--b: use --label-column or --from, or run `hf-rnn train --out DIR`.")
    assert str(error) == f"{error.message} (In Python: label_column=, from_=.)"


def test_a_device_is_used_or_refused(cli, tmp_path, monkeypatch):
    for arguments in (["predict", "sentiment", "a"], ["senses", "tag", "senses", "a"]):
        assert '--device "gpu" cannot be used' in cli(*arguments, "--device", "gpu").err
    monkeypatch.setattr("hf_rnn.predictors.torch_loading.checked_device", torch.device)
    assert hf_rnn.load(save(tiny_classifier(), tmp_path), device="meta").model.device.type == "meta"


def test_apples_gpus_are_not_asked_for_double_precision():
    class OnMps(torch.Tensor):
        is_mps = True

        def double(self):
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")

    logits = torch.zeros(1, 3).as_subclass(OnMps)
    assert classification.probabilities(logits, tiny_classifier().model.config).sum() == 1


def test_the_fused_rnn_runs_outside_autocast():
    layer, seen = BidirectionalLayer("lstm", 3, 2), []
    layer.rnn.register_forward_pre_hook(lambda *_: seen.append(torch.is_autocast_enabled("cpu")))
    with torch.autocast("cpu"):
        states, _ = layer.packed(torch.ones(1, 2, 3).bfloat16(), torch.ones(1, 2).bool(), False)
    assert (seen, states.dtype) == ([False], torch.float32)


def test_a_plain_value_is_not_shown_as_a_probability(cli, tmp_path):
    classifier = tiny_classifier(num_labels=1, problem_type="regression")
    assert "%" not in cli("explain", save(classifier, tmp_path), "good").out
