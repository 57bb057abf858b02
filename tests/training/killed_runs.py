"""Trains a model once unbroken, then again for each way of being killed with SIGKILL and resumed.

Each run is a fork, which spares it the imports. It prints the step that each resumed from.
"""

import gc
import json
import os
import signal
import sys
from pathlib import Path

import matplotlib.figure  # noqa: F401
import spacy  # noqa: F401
import transformers

import hf_rnn
from hf_rnn.senses.training import run as senses_run
from hf_rnn.training import run
from hf_rnn.training.loop import weights

kind, data, settings = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
train = senses_run.train_senses if kind == "senses" else run.train
options = {"vectors": "random", "set": settings} | ({"recipe": kind} if kind == "iram" else {})

# What to replace, and on which call to die. Checkpoints come at steps 10, 20 and 30.
POINTS = {
    "before the first checkpoint": (weights.KeptWeights, "on_step_end", 4),
    "between checkpoints": (weights.KeptWeights, "on_step_end", 15),
    "before the optimizer is saved": (transformers.Trainer, "_save_optimizer_and_scheduler", 2),
    "before the average is saved": (weights, "save_file", 3),
    "while the model is written": (hf_rnn.WordTokenizer, "save_pretrained", 1),
}


def in_fork(out, owner=None, name="", fatal_call=0):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if owner:
        real, calls = getattr(owner, name), iter(range(1, 1000))

        def dying(*args, **kwargs):
            if next(calls) == fatal_call:
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*args, **kwargs)

        setattr(owner, name, dying)
    train(data, out=out, resume=True, **options)
    os._exit(0)


gc.freeze()
assert in_fork("unbroken") == 0
resumed_from = {}
for point, where in POINTS.items():
    assert in_fork(point, *where) == -signal.SIGKILL, point
    assert not Path(point, "config.json").exists()
    whole = Path(point).glob(f".training/checkpoint-*/{weights.KEPT_FILE}")
    resumed_from[point] = max((int(file.parent.name.split("-")[1]) for file in whole), default=0)
    assert in_fork(point) == 0, point
print(json.dumps(resumed_from))
