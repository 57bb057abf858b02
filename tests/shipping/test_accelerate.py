"""Two real CPU processes under `accelerate launch`."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import hf_rnn
from tests.support import FAMILIES, QUICK_FLAGS, QUICK_SENSES, ROOT, reviews, write_csv


def launch(tmp_path, *arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        2,
    ]
    command += ["--main_process_ip", "127.0.0.1", "--main_process_port", port, *arguments]
    settings = {
        "GLOO_SOCKET_IFNAME": "lo",
        "ACCELERATE_USE_CPU": "true",
        "CUDA_VISIBLE_DEVICES": "",
    }
    settings |= {"HF_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        list(map(str, command)),
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done


def test_every_family_and_both_scripts_train_in_step_on_two_processes(trained, tmp_path):
    # 11 validation rows for the script and 9 for the package, so that neither divides by two.
    write_csv(
        tmp_path / "data.csv", reviews(105, cues={"a": ["good"], "b": ["bad"], "c": ["awful"]})
    )
    write_csv(
        tmp_path / "valid.csv",
        reviews(9, seed=1, cues={"a": ["good"], "b": ["bad"], "c": ["awful"]}),
    )
    settings = QUICK_SENSES | {"selector": "kuma", "sequence_length": 10, "batch_size": 8}
    (tmp_path / "tiny.toml").write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    )
    quick = [*QUICK_FLAGS, "--set", "batch_size=8", "--set", "min_steps=12", "--valid", "valid.csv"]
    jobs = {
        "regularized-rnn": ["hf-rnn", "train", "data.csv", "--vectors", "random", *quick],
        "iram": ["hf-rnn", "train", "data.csv", "--vectors", "random", "--recipe", "iram", *quick],
        "senses": [
            "pretrain_senses.py",
            "data.csv",
            "--vectors",
            "random",
            "--recipe",
            "tiny.toml",
        ],
        "sense-autoencoder": ["hf-rnn", "train", "data.csv", "--from", "senses", *quick],
    }
    jobs = {name: [*job, "--out", name] for name, job in jobs.items()}
    for family in FAMILIES:
        options = [
            "--model",
            str(trained(family)),
            "--data",
            "data.csv",
            "--use_cpu",
            "--bf16",
            "--gradient_accumulation_steps",
            "2",
        ]
        jobs[f"tuned-{family}"] = [
            "finetune.py",
            *options,
            "--save_strategy",
            "no",
            "--output_dir",
            f"tuned-{family}",
        ]
    launch(tmp_path, Path(__file__).with_name("watched_run.py"), ROOT / "scripts", json.dumps(jobs))

    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    for name in jobs:
        assert (first[name]["world_size"], second[name]["world_size"]) == (2, 2)
        assert first[name]["weights"] == second[name]["weights"] != first[name]["weights_before"]
        assert first[name]["first_batch"] != second[name]["first_batch"]
        assert (first[name]["wrote"], second[name]["wrote"]) == (True, False)
        assert second[name]["saved_on_return"]
        assert hf_rnn.load(tmp_path / name).model.config.vocab_size > 5
    for family in FAMILIES:
        assert (
            json.loads((tmp_path / family / "training.json").read_text())["validation"]["examples"]
            == 9
        )
        assert (
            json.loads((tmp_path / f"tuned-{family}/eval_results.json").read_text())[
                "eval_examples"
            ]
            == 11
        )


def test_the_command_line_trains_in_mixed_precision_with_accumulation(tmp_path):
    write_csv(tmp_path / "data.csv", reviews(142))
    flags = [
        *QUICK_FLAGS,
        *(
            "--set",
            "min_steps=0",
            "--set",
            "epochs=12",
            "--set",
            "batch_size=8",
            "--set",
            "precision=auto",
            "--set",
            "gradient_accumulation=2",
        ),
    ]
    options = ["--mixed_precision", "bf16"]
    done = launch(
        tmp_path,
        *options,
        "-m",
        "hf_rnn",
        "train",
        "data.csv",
        "--out",
        "model",
        "--vectors",
        "random",
        *flags,
    )
    record = json.loads((tmp_path / "model/training.json").read_text())
    # The 128 texts that are not held out make 16 batches: 4 steps an epoch for two processes that
    # each add up two.
    assert (record["examples"], record["history"][-1]["step"]) == (142, 12 * 4)
    assert record["validation"]["accuracy"] > 0.9
    assert done.stderr.count("Saved to model") == 1
