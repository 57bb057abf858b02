import json
import os
import re
import runpy
import shutil
import zipfile

import evaluate
import pandas
import pytest
from huggingface_hub import ModelCard, SpaceCard

import hf_rnn
from hf_rnn.hub import pushing
from hf_rnn.hub.pushing import upload
from tests.support import (
    FAMILIES,
    QUICK,
    ROOT,
    TEXTS,
    reviews,
    run_python,
    write_csv,
    write_vectors,
)

CLEAN_PROCESS = """
import json, re, sys
sys.modules["hf_rnn"] = None
from huggingface_hub import ModelCard
from transformers import AutoModel, pipeline

texts, results = json.loads(sys.argv[1]), {}
for repo in sys.argv[2:]:
    exec(re.search(r"```python\\n(.*?)```", ModelCard.load(repo).text, re.DOTALL)[1])
    assert model_id == repo
    model = AutoModel.from_pretrained(repo, trust_remote_code=True)
    if repo == "user/senses":
        results[repo] = output.sense_weights[0].tolist()
        continue
    tasks = ("text-classification", "explain")
    pipelines = [pipeline(task, repo, trust_remote_code=True) for task in tasks]
    results[repo] = [run(texts, batch_size=3) for run in pipelines]
print(json.dumps(results))
"""


def from_hub(hub, tmp_path, code, *arguments):
    settings = {
        "HF_ENDPOINT": hub.address,
        "HF_HOME": str(tmp_path / "home"),
        "HF_HUB_OFFLINE": "0",
    }
    return json.loads(run_python(code, *arguments, cwd=tmp_path, **settings).splitlines()[-1])


def test_pushed_models_give_the_same_scores_without_the_package(
    hub, cli, trained, tmp_path, on_numpy
):
    repos = {f"user/{name}": trained(name) for name in [*FAMILIES, "senses"]}
    for repo, folder in repos.items():
        assert cli("push", folder, repo).out == f"{hub.address}/{repo}\n"
    assert hub.commits == list(repos)
    results = from_hub(hub, tmp_path, CLEAN_PROCESS, json.dumps(TEXTS), *repos)

    tagger = hf_rnn.load(repos.pop("user/senses"))
    weights = tagger.model(
        **tagger.tokenizer("She sat on the river bank", return_tensors="pt")
    ).sense_weights
    assert results["user/senses"] == [pytest.approx(row, abs=1e-5) for row in weights[0].tolist()]
    for repo, folder in repos.items():
        for plain, theirs, ours in zip(
            *results[repo], hf_rnn.load(folder).explain(TEXTS), strict=True
        ):
            assert plain == {"label": ours.target, "score": pytest.approx(ours.score, abs=1e-5)}
            words = theirs.pop("words")
            assert theirs.pop("labels") == ours.labels
            assert theirs.pop("scores") == pytest.approx(ours.scores, abs=1e-4)
            assert len(theirs.pop("steps") or ()) == len(ours.steps or ())
            assert theirs.pop("familiarity") == pytest.approx(ours.familiarity, abs=0.01)
            assert theirs.pop("phrases") == [pytest.approx(vars(p), abs=1e-3) for p in ours.phrases]
            evidence = ours.evidence and pytest.approx(vars(ours.evidence), abs=1e-3)
            assert theirs.pop("evidence") == evidence
            assert theirs == pytest.approx({key: getattr(ours, key) for key in theirs}, abs=1e-4)
            for word, own in zip(words, ours.words, strict=True):
                assert word == pytest.approx({key: getattr(own, key) for key in word}, abs=1e-3)


def test_the_package_loads_a_hub_id_and_names_an_unknown_one(hub, trained, tmp_path):
    hf_rnn.push(trained(), "user/model")
    code = """
import hf_rnn, json
try:
    hf_rnn.load("user/nothing")
except ValueError as error:
    print(json.dumps([hf_rnn.load("user/model").predict("good")[0].score, str(error)]))
"""
    score, message = from_hub(hub, tmp_path, code)
    assert score == pytest.approx(hf_rnn.load(trained()).predict("good")[0].score)
    assert "Could not load user/nothing" in message


def test_a_new_repository_is_private_unless_asked_and_a_second_push_leaves_no_stale_file(
    hub, cli, trained
):
    cli("push", trained(), "user/closed")
    cli("push", trained(), "user/open", "--public")
    assert hub.private == {"user/closed"}
    hub.repos["user/open"] |= {"training.png": b"an earlier run's", "handler.py": b"the owner's"}
    assert "Add --public" in cli("push", trained(), "user/open").err
    assert cli("push", trained(), "user/open", "--public").status == 0
    cli("push", trained(), "user/closed", "--public")
    assert not hub.private
    assert {"training.png", "handler.py"} & hub.repos["user/open"].keys() == {"handler.py"}


def test_a_revision_a_gated_model_and_a_partial_cache_offline(hub, trained, tmp_path):
    hf_rnn.push(trained(), "user/model")
    hub.repos["user/model"]["bpe.codes"] = b"merges"
    code = """
import json, huggingface_hub, hf_rnn
from hf_rnn.predictors.locating import locate
folder = locate("user/model@v1")
found = [(folder / "bpe.codes").exists()]
try:
    hf_rnn.load("user/gated")
except ValueError as error:
    found.append(str(error))
(folder / "README.md").unlink()
huggingface_hub.constants.HF_HUB_OFFLINE = True
print(json.dumps([*found, hf_rnn.load("user/model@v1").predict("good")[0].label]))
"""
    has_codes, message, label = from_hub(hub, tmp_path, code)
    assert (has_codes, label) == (True, "positive")
    assert "Ask for access" in message
    assert any("/resolve/v1/" in path for path in hub.asked)


def test_no_training_text_optimizer_state_or_local_path_is_uploaded(hub, cli, tmp_path):
    model = tmp_path / "model"
    rows = [row | {"label": f"<b>{row['label']}"} for row in reviews()]
    data = write_csv(tmp_path / "secret.csv", rows)
    hf_rnn.train(
        data,
        out=model,
        vectors=write_vectors(tmp_path / "glove.txt", ["good", "bad", "the"]),
        set=QUICK,
    )
    shutil.copy(data, model)
    (model / "optimizer.pt").touch()
    (model / "README.md").write_text(
        (model / "README.md").read_text("utf-8") + "\nMy own note.\n", "utf-8"
    )
    (model / "audit.json").write_text(
        cli("audit", model, data, "--methods", "attention", "--limit", 9, "--json").out
    )
    assert cli("push", model, "user/model", "--private").status == 0

    files = hub.repos["user/model"]
    expected = {
        "README.md",
        "splitting_rules.json",
        "config.json",
        "model.safetensors",
        "recipe.toml",
        "tokenizer_config.json",
        "training.json",
        "vocab.txt",
    }
    assert {name for name in files if not name.endswith(".py")} == expected
    assert not [
        name
        for name, content in files.items()
        if str(tmp_path).encode() in content or rows[0]["text"].encode() in content
    ]
    assert hub.private == {"user/model"}
    card = ModelCard(files["README.md"].decode())
    assert (card.data.pipeline_tag, card.data.language, card.data.license) == (
        "text-classification",
        "en",
        "unknown",
    )
    accuracy = json.loads(files["training.json"])["validation"]["accuracy"]
    assert (card.data.eval_results[0].metric_type, card.data.eval_results[0].metric_value) == (
        "accuracy",
        round(accuracy, 4),
    )
    for part in (
        "My own note.",
        "Audited on a sample of 9 texts",
        "| attention |",
        r"\<b\>negative",
        'pooling = "gates"',
        "## Limits",
    ):
        assert part in card.text

    os.utime(model / "audit.json", (0, 0))  # Now it is an audit of some earlier weights.
    cli("push", model, "user/model")
    assert b"No audit is recorded" in hub.repos["user/model"]["README.md"]


@pytest.mark.parametrize(
    ("fault", "repo", "message"),
    [
        ("no token", "user/model", "There is no Hugging Face token"),
        ("bad token", "user/model", "refused the token"),
        ("dropped", "user/model", "connection to the Hub failed"),
        ("public", "user/model", "exists and is public"),
        (None, "nobody/model", "does not know nobody/model"),
        (None, "a/b/c", "not a repository id"),
    ],
)
def test_a_failed_push_names_its_cause_and_commits_nothing(
    fault, repo, message, hub, cli, trained, monkeypatch
):
    if fault == "no token":
        monkeypatch.setattr(pushing, "get_token", lambda: None)
    elif fault == "bad token":
        monkeypatch.setenv("HF_TOKEN", "hf_wrong")
    elif fault == "public":
        hub.repos[repo] = {}
    hub.drops_commits = fault == "dropped"
    outcome = cli("push", trained(), repo, "--private")
    assert (outcome.status, hub.commits) == (2, [])
    assert message in outcome.err


def test_the_release_writes_or_publishes_the_starters_the_space_and_the_metrics(
    hub, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    release = runpy.run_path(str(ROOT / "scripts/release.py"))["main"]
    release(["user", "--dry-run"])
    assert not hub.repos
    folders = {folder.name: folder for folder in (tmp_path / "dist/release").iterdir()}
    assert len(folders) == 3 + 1 + 8

    card = ModelCard.load(folders["hf-rnn-sentiment"] / "README.md")
    assert 'model_id = "user/hf-rnn-sentiment"' in card.text
    assert hf_rnn.load(folders["hf-rnn-sentiment"]).predict("good") == hf_rnn.load(
        "sentiment"
    ).predict("good")
    (wheel,) = folders["hf-rnn"].glob("*.whl")
    assert "hf_rnn/starters/senses/model.safetensors" in zipfile.ZipFile(wheel).namelist()
    assert "manylinux_2_17_x86_64" in wheel.name
    assert sum("kernel/forward-" in name for name in zipfile.ZipFile(wheel).namelist()) == 3
    assert SpaceCard.load(folders["hf-rnn"] / "README.md").data.sdk == "gradio"
    tau = evaluate.load(str(folders["rank_agreement"])).compute(
        predictions=[[1, 2]], references=[[2, 1]]
    )
    assert tau["tau"]["value"] == -1

    release(["user"])
    assert sorted(hub.commits) == sorted(f"user/{name}" for name in folders)
    assert re.search(
        rb"def lateral_leakage", hub.repos["user/lateral_leakage"]["lateral_leakage.py"]
    )


def test_the_space_goes_last_and_its_old_wheel_goes(hub, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    release, hub.is_free = runpy.run_path(str(ROOT / "scripts/release.py"))["main"], True
    with pytest.raises(SystemExit):
        release(["user"])
    assert "paid plan" in capsys.readouterr().err
    assert len(hub.commits) == 3 + 8
    hub.is_free, hub.repos["user/hf-rnn"] = False, {"hf_rnn-0.0.1-py3-none-any.whl": b"old"}
    upload(
        tmp_path / "dist/release/hf-rnn", "user/hf-rnn", "space", space_sdk="gradio", private=False
    )
    (wheel,) = (name for name in hub.repos["user/hf-rnn"] if name.endswith(".whl"))
    assert hf_rnn.__version__ in wheel


def test_cards_keep_the_hubs_rules_and_an_owners_privacy_stands(hub, cli, tmp_path):
    data, hub.private_by_default = pandas.DataFrame(reviews()), True
    hf_rnn.train(data, out=tmp_path, vectors="random", language="xx", set=QUICK)
    assert cli("push", tmp_path, "user/model").status == 0
    assert hub.private == {"user/model"}
    card = tmp_path / "README.md"
    card.write_text(card.read_text("utf-8").replace("multilingual", "xx"), "utf-8")
    assert "must be an ISO 639 code" in cli("push", tmp_path, "user/model").err
