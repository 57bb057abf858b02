"""Run the thesis's experiments at a reduced size.

    python -m spacy download en_core_web_lg
    python scripts/reproduce.py [PATTERN]...

A pattern picks entries by name, as `3/*` or `5/full/*` does; `--list` shows the names. Models go to
runs/thesis, figures to results/thesis.json and tables and plots to docs/thesis.md. Whatever
the results file has is skipped, and a stopped run is resumed. Chapter 4 reads the text files in
`$HF_RNN_DATA/wiki`.
"""

import argparse
import logging
from fnmatch import filter as matching

from measuring.records import Results
from reproducing import chapter3, chapter4, chapter5
from reproducing.report import report


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", default=["*"])
    parser.add_argument("--list", action="store_true", help="name the entries, and run nothing")
    options = parser.parse_args()
    grid, results = chapter3.grid() | chapter4.grid() | chapter5.grid(), Results("thesis")
    if unmatched := [pattern for pattern in options.patterns if not matching(grid, pattern)]:
        parser.error(f"no entry is named {unmatched[0]}")
    logging.basicConfig(format="%(message)s")
    for name in dict.fromkeys(n for pattern in options.patterns for n in matching(grid, pattern)):
        if options.list:
            print(name, "done" if name in results.entries else "", sep="\t")
        else:
            results.fill(name, grid[name])
    if not options.list:
        report(results.entries)


if __name__ == "__main__":
    main()
