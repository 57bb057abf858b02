"""How long the labelling page keeps a person waiting, on a large pile.

    HF_RNN_DATA=path/to/data python scripts/label_page.py

The figures go to results/label_page.json and docs/few-labels-results.md. Use a quiet machine.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from measuring.cases import columns, load_case
from measuring.records import Results, amount, publish

from hf_rnn.labelling.page.table import id_of

PILE, LABELLED, ANSWERS = 100_000, 1_000, 40
TITLES = {
    "next": "from an answer to the next text, while the model learns",
    "learnt": "from an answer to a model that has learnt it",
    "hint": "until the model ignores a word",
    "start": "until the page opens",
}


def measure(folder: Path) -> dict[str, Any]:
    """The pile is Banking77's texts, each joined to random others of its label."""
    rows, generator = (
        pandas.DataFrame(zip(*columns(load_case("banking77").labelled), strict=True)),
        random.Random(0),
    )
    alike = rows.groupby(1)[0].agg(list)
    made = [
        (f"{text} {generator.choice(alike[label])}", label)
        for text, label in rows.values.tolist() * 11
    ]
    table = pandas.DataFrame(made, columns=["text", "label"]).drop_duplicates("text")[:PILE]
    table[["text"]].to_csv(folder / "pile.csv", index=False)
    table[:LABELLED].to_csv(folder / "answers.csv", index=False)
    truth, started = (
        dict(zip(map(id_of, table.text), table.label, strict=True)),
        time.perf_counter(),
    )
    command = [
        sys.executable,
        "-m",
        "hf_rnn",
        "label",
        "--port",
        "0",
        "--labels",
        ",".join(alike.index),
    ]
    command += ["--input", str(folder / "pile.csv"), "--out", str(folder / "answers.csv")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        address = server.stdout.readline().split()[-1]

        def ask(action: str, **body: Any) -> Any:
            request = urllib.request.Request(
                f"{address}/{action}", json.dumps(body).encode(), {"Origin": address}
            )
            return json.load(urllib.request.urlopen(request))["result"]

        try:
            card, seconds = ask("next_text"), {name: list[float]() for name in TITLES}
            seconds["start"].append(time.perf_counter() - started)
            for _ in range(ANSWERS):  # The second of two answers meets a model that is learning.
                for is_second in (False, True):
                    started = time.perf_counter()
                    ask("answer", id=card["id"], labels=[truth[card["id"]]])
                    card = ask("next_text")
                    seconds["next"].append(time.perf_counter() - started)
                    time.sleep(0 if is_second else generator.uniform(0.05, 0.5))
                while ask("state")["isLearning"]:
                    time.sleep(0.05)
                seconds["learnt"].append(time.perf_counter() - started)
            started = time.perf_counter()
            ask("hint", word="please")
            seconds["hint"].append(time.perf_counter() - started)
        finally:
            server.terminate()
    return {name: [np.median(own), max(own)] for name, own in seconds.items()}


def main() -> None:
    results = Results("label_page")
    with tempfile.TemporaryDirectory() as folder:
        results.put("seconds", measure(Path(folder)))
    rows = [
        [title, *map(amount, results.entries["seconds"][name])] for name, title in TITLES.items()
    ]
    publish("few-labels-results.md", "page", [["seconds", "median", "longest"], *rows])


if __name__ == "__main__":
    main()
