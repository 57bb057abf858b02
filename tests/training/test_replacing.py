"""A folder holds the old model or the new one, and nothing of the user's is lost."""

import itertools
import json
import os
import shutil

import pandas
import pytest
from transformers import AutoModelForSequenceClassification

import hf_rnn
from hf_rnn.files.model_folders import finish_replacing, replace_model
from tests.support import QUICK, reviews, save, tiny_classifier

TEXT = "the film was good"


def answer(folder):
    return hf_rnn.load(folder).predict(TEXT)[0].scores


class Stopped(BaseException):
    pass


def stop_before_step(step, patch):
    """Let so many changes to the disk happen, and no more."""
    steps = itertools.count()

    def guarded(function):
        def run(*arguments, **options):
            if next(steps) >= step:
                if function.__name__ == "copyfile":  # It may stop half way.
                    arguments[1].write_bytes(arguments[0].read_bytes()[:10])
                raise Stopped
            return function(*arguments, **options)

        return run

    for module, names in ((os, ("rename", "replace", "unlink", "rmdir")), (shutil, ("copyfile",))):
        for name in names:
            patch.setattr(module, name, guarded(getattr(module, name)))


def test_a_replacement_that_stops_at_any_step_leaves_one_whole_model(
    trained, multi_label, tmp_path
):
    old, new, found = answer(trained()), answer(multi_label), []
    for step in itertools.count():
        folder = shutil.copytree(trained(), tmp_path / str(step))
        (folder / "notes.txt").write_text("mine")
        (folder / "training.png").write_text("the old run's")
        draft = shutil.copytree(multi_label, folder / ".training/finished")
        with pytest.MonkeyPatch.context() as patch:
            stop_before_step(step, patch)
            try:
                replace_model(folder, draft)
            except Stopped:
                pass
            else:
                break
        found.append(answer(folder))
        if (folder / "config.json").exists():  # Then transformers would load these files.
            weights = (folder / "model.safetensors").read_bytes()
            (source,) = (
                s
                for s in (trained(), multi_label)
                if weights == (s / "model.safetensors").read_bytes()
            )
            for name in ("config.json", "vocab.txt", "tokenizer_config.json"):
                assert (folder / name).read_bytes() == (source / name).read_bytes()
        finish_replacing(folder)
        assert answer(folder) == found[-1]
        assert (folder / "notes.txt").read_text() == "mine"
    assert len(found) > 50
    assert found == [old] + [new] * (len(found) - 1)
    assert not (folder / "training.png").exists()


def test_overwriting_spares_a_users_own_files(cli, reviews_csv, tmp_path):
    for name in ("README.md", "config.json", "settings.py"):
        (folder := tmp_path / name.replace(".", "-")).mkdir()
        (folder / name).write_text("mine")
        outcome = cli("train", reviews_csv, "--out", folder, "--overwrite")
        assert (outcome.status, name in outcome.err) == (2, True)
        assert [file.read_text() for file in folder.iterdir()] == ["mine"]


def test_a_model_of_another_language_leaves_no_english_rules_behind(trained, tmp_path):
    folder = shutil.copytree(trained(), tmp_path / "model")
    data = pandas.DataFrame(reviews(40))
    options = {"vectors": "random", "set": QUICK | {"min_steps": 2}, "overwrite": True}
    chinese = hf_rnn.train(data, out=folder, language="zh", **options)
    assert [word.text for word in chinese.explain("我们看电影")[0].words] == ["我们", "看", "电影"]


def zero_half(file, _):
    content = file.read_bytes()
    file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("model.safetensors", zero_half),
        ("model.safetensors", lambda file, other: shutil.copy(other, file)),
        ("vocab.txt", lambda file, _: file.write_text(file.read_text().replace("good", "nice"))),
        ("tokenizer_config.json", lambda file, _: file.unlink()),
        ("tokenizer_config.json", lambda file, _: file.write_text(file.read_text()[:50])),
        ("splitting_rules.json", lambda file, _: file.write_text(file.read_text()[:50])),
    ],
)
def test_files_that_do_not_belong_together_are_refused(
    name, damage, trained, multi_label, tmp_path
):
    folder = shutil.copytree(trained(), tmp_path / "model")
    damage(folder / name, multi_label / name)
    with pytest.raises(ValueError, match=f"Its {name} is"):
        hf_rnn.load(folder)
    if name == "model.safetensors":
        with pytest.raises(ValueError, match="damaged"):
            AutoModelForSequenceClassification.from_pretrained(folder)


@pytest.mark.parametrize("name", ["tokenizer_config.json", "splitting_rules.json", "config.json"])
def test_a_cut_or_nested_file_is_named_even_without_checksums(name, cli, tmp_path):
    folder = save(tiny_classifier(), tmp_path / "model")
    for content in ((folder / name).read_text()[:40], "[" * 100_000):
        (folder / name).write_text(content)
        assert cli("predict", folder, "good").status == 2


def test_documented_edits_and_saving_again_still_work(multi_label, tmp_path):
    folder = shutil.copytree(multi_label, tmp_path / "model")
    (folder / "README.md").write_text("My card.")
    config = json.loads((folder / "config.json").read_text())
    config["thresholds"]["fraud"] = 0.0
    (folder / "config.json").write_text(json.dumps(config))
    classifier = hf_rnn.load(folder)
    assert "fraud" in classifier.predict("the card")[0].labels
    classifier.tokenizer.save_pretrained(folder)
    before = answer(folder)
    classifier.model.classifier.bias.data += 1
    classifier.model.save_pretrained(folder)
    assert answer(folder)["fraud"] > before["fraud"]
