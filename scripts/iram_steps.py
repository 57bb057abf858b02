"""Do IRAM's later steps move to a negator, or to a contrasting clause (Tutek 2022, Figure 5.3)?

    python scripts/iram_steps.py [MODEL]

Prints a table for SST-2's validation sentences, and draws the figure's three cases.
"""

import argparse
from pathlib import Path

import numpy as np

import hf_rnn
from hf_rnn.auditing.verdicts import estimate_of
from hf_rnn.reports import plots
from hf_rnn.reports.wording import interval

NEGATORS = {"not", "n't", "never", "no"}
CASES = [
    "A warm, funny and beautifully acted film.",
    "It is not a very good film.",
    "The acting is wonderful, but the story is a tedious mess.",
]


def kind_and_focus(words: list[str]) -> tuple[str, list[bool]]:
    """A sentence's kind, and the words that the thesis expects later steps to turn to."""
    if "but" in words[1:]:
        return "contrastive", [place > words.index("but", 1) for place in range(len(words))]
    negators = [word in NEGATORS for word in words]
    return "negated" if any(negators) else "plain", negators


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model", nargs="?", default="sentiment-iram")
    classifier = hf_rnn.load(parser.parse_args().model)
    on_focus: dict[str, list[list[float]]] = {"negated": [], "contrastive": []}
    on_summaries: dict[str, list[list[float]]] = {"plain": [], "negated": [], "contrastive": []}
    for each in classifier.explain(
        hf_rnn.load_benchmark("sst2")["validation"]["text"], method="attention"
    ):
        kind, focus = kind_and_focus([word.text.lower() for word in each.words])
        on_summaries[kind].append([sum(step.summaries) for step in each.steps])
        if kind in on_focus:
            on_focus[kind].append([np.average(focus, weights=step.words) for step in each.steps])

    for title, groups in (
        ("the negator or the clause after 'but', as a share of that on words", on_focus),
        ("summaries", on_summaries),
    ):
        print(f"Attention on {title}: each step, then the later steps' mean minus step 1")
        for kind, rows in groups.items():
            shares = np.array(rows)
            change = estimate_of(shares[:, 1:].mean(1) - shares[:, 0])
            print(f"  {kind} ({len(rows)}):", *shares.mean(0).round(3), interval(change))

    cases = classifier.explain(CASES, method="attention")
    (Path(__file__).parent.parent / "docs/images/iram-steps.png").write_bytes(
        plots.explanations(cases, "png")
    )


if __name__ == "__main__":
    main()
