"""Play the person's part in docs/few-labels.md, with Banking77's own labels.

python examples/banking.py start train.csv     writes labels.txt, pile.txt and a label for later
python examples/banking.py mend train.csv FILE puts the true labels into a table from `suggest`
"""

import sys
from pathlib import Path

import pandas

LATER = "exchange_rate"

step, source, *more = sys.argv[1:]
data = pandas.read_csv(source).set_axis(["text", "label"], axis=1)
data["text"] = data.text.str.split().str.join(" ")
known = data[data.label != LATER]
if step == "start":
    Path("labels.txt").write_text("\n".join(sorted(set(known.label))) + "\n", "utf-8")
    Path("pile.txt").write_text("\n".join(known.text) + "\n", "utf-8")
    data[data.label == LATER][:10].to_csv("week2.csv", index=False)
else:
    table = pandas.read_csv(more[0])
    table["label"] = known.label.to_numpy()[table.row - 1]
    table.to_csv(more[0], index=False)
