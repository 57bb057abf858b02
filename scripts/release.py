"""Publish the starters, the Space and the metric modules under a Hub user or organisation.

python scripts/release.py NAMESPACE
python scripts/release.py NAMESPACE --dry-run    # only writes the folders, to dist/release
"""

import argparse
import ast
import importlib
import os
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import SpaceCardData

from hf_rnn import metrics
from hf_rnn.core.errors import InputError
from hf_rnn.hub.cards import renamed
from hf_rnn.hub.pushing import check_upload, stage, upload
from hf_rnn.predictors.locating import STARTERS

ROOT = Path(__file__).parent.parent

# A repository to publish: its folder, and its Space SDK or None for a model.
Repository = tuple[Path, str | None]


def starters(out: Path, namespace: str) -> Iterator[Repository]:
    for card in sorted((ROOT / "model_cards").glob("*.md")):
        folder = out / f"hf-rnn-{card.stem}"
        folder.mkdir()
        stage(STARTERS / card.stem, folder, f"{namespace}/{folder.name}")
        (folder / "README.md").write_text(
            renamed(card.read_text("utf-8"), f"{namespace}/{folder.name}"), "utf-8"
        )
        yield folder, None


def space(out: Path) -> Repository:
    """The package is not on PyPI, so its wheel goes inside, with the kernel for a Space's CPU."""
    folder = Path(
        shutil.copytree(
            ROOT / "space", out / "hf-rnn", ignore=shutil.ignore_patterns("__pycache__")
        )
    )
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        str(folder),
        str(ROOT),
    ]
    for_space = os.environ | {"HF_RNN_PLATFORM": "linux-x86_64"}
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL, env=for_space)
    return folder, "gradio"


def metric_modules(out: Path, namespace: str) -> Iterator[Repository]:
    """`evaluate.load("NAMESPACE/NAME")` reads NAME.py from a Space of that name."""
    for file in sorted(Path(metrics.__file__).parent.glob("[a-z]*.py")):
        source = file.read_text("utf-8")
        if "(evaluate.Metric)" not in source:
            continue
        folder = out / file.stem
        folder.mkdir()
        for name in [file.stem, *re.findall(r"^from \.(\w+) import", source, re.MULTILINE)]:
            shutil.copy(file.with_name(f"{name}.py"), folder)
        usage = getattr(importlib.import_module(f"hf_rnn.metrics.{file.stem}"), file.stem).__doc__
        header = SpaceCardData(
            title=file.stem,
            sdk="static",
            app_file="README.md",
            license="apache-2.0",
            tags=["evaluate", "metric"],
        )
        loading = f'metric = evaluate.load("{namespace}/{file.stem}")'
        body = f"```python\n{loading}\n```\n\n```\n{textwrap.dedent(usage).strip()}\n```"
        (folder / "README.md").write_text(
            f"---\n{header.to_yaml()}\n---\n\n{ast.get_docstring(ast.parse(source))}\n\n{body}\n",
            "utf-8",
        )
        yield folder, "static"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("namespace")
    parser.add_argument("--dry-run", action="store_true")
    options = parser.parse_args(arguments)
    out = Path("dist/release")
    try:
        if not options.dry_run:
            check_upload(f"{options.namespace}/hf-rnn")
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        # Everything is built before anything is sent.
        for folder, sdk in [
            *starters(out, options.namespace),
            *metric_modules(out, options.namespace),
            space(out),  # Last, since the Hub refuses a Gradio Space without a paid plan.
        ]:
            repo_id = f"{options.namespace}/{folder.name}"
            print(
                folder
                if options.dry_run
                else upload(
                    folder, repo_id, "space" if sdk else "model", space_sdk=sdk, private=False
                )
            )
    except InputError as error:
        parser.exit(2, f"Error: {error.message}\n")


if __name__ == "__main__":
    main()
