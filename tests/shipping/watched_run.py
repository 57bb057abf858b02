"""Run some training commands in one launched process, and note what this rank saw and did."""

import hashlib
import json
import os
import runpy
import sys
from pathlib import Path

from transformers import Trainer

from hf_rnn.cli.app import app

scripts, jobs = Path(sys.argv[1]), json.loads(sys.argv[2])
notes, note = {}, {}
train, training_step = Trainer.train, Trainer.training_step


def digest(tensors):
    return hashlib.sha256(
        b"".join(tensor.detach().numpy().tobytes() for tensor in tensors)
    ).hexdigest()


def watched_train(self, **options):
    note.update(
        trainer=self,
        world_size=self.args.world_size,
        weights_before=digest(self.model.parameters()),
    )
    return train(self, **options)


def watched_step(self, model, inputs, *arguments):
    note.setdefault("first_batch", digest([inputs["input_ids"]]))
    return training_step(self, model, inputs, *arguments)


def watch_files(event, arguments):
    if (
        event == "open"
        and str(arguments[0]).endswith(("config.json", "vocab.txt", "training.json"))
        and "w" in str(arguments[1])
    ):
        note["wrote"] = True


Trainer.train, Trainer.training_step = watched_train, watched_step
sys.addaudithook(watch_files)
for name, (program, *arguments) in jobs.items():
    note = notes[name] = {"wrote": False}
    if program == "hf-rnn":
        app(arguments, standalone_mode=False)
    else:
        sys.argv = [program, *arguments]
        runpy.run_path(str(scripts / program), run_name="__main__")
    note["saved_on_return"] = Path(name, "model.safetensors").exists()
    note["weights"] = digest(note.pop("trainer").model.parameters())
Path(f"rank{os.environ['RANK']}.json").write_text(json.dumps(notes))
