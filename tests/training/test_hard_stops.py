import json
from pathlib import Path

import pytest

from ..support import QUICK, QUICK_SENSES, run_python

SHORT = {"min_steps": 30, "evaluations": 3}
KUMA = {"selector": "kuma", "encoder_type": "gru", "context_sharpness": 0}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("default", QUICK | SHORT),
        # This selector has a Lagrange multiplier, which must be resumed too.
        ("senses", QUICK_SENSES | SHORT | KUMA | {"teacher": "", "learning_rate": 1e-3}),
    ],
)
def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(
    kind, settings, reviews_csv, tmp_path
):
    code = Path(__file__).with_name("killed_runs.py").read_text()
    printed = run_python(
        code,
        *(kind, reviews_csv, json.dumps(settings)),
        cwd=tmp_path,
        OMP_NUM_THREADS="1",
        CUDA_VISIBLE_DEVICES="",
        HF_DATASETS_CACHE=str(tmp_path / "cache"),
    )
    resumed_from = json.loads(printed.splitlines()[-1])
    assert list(resumed_from.values()) == [0, 10, 10, 20, 30]
    unbroken = (tmp_path / "unbroken/model.safetensors").read_bytes()
    for point in resumed_from:
        assert (tmp_path / point / "model.safetensors").read_bytes() == unbroken, point
