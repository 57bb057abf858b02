import re
import shlex
import shutil

import pytest

import hf_rnn
from tests.support import ROOT, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(tmp_path):
    blocks = [
        code
        for page in PAGES
        for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]
    # The ONNX example has a test of its own.
    output = run_python(
        "\n".join(code for code in blocks if "onnxruntime" not in code), cwd=tmp_path
    )
    assert output.startswith("positive [('The'")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r'(?:\]\(|src=")(?!http)([^)"#]+)', page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_tutorial_does_what_it_says(cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.S)
    printed = []
    for program, *arguments in map(shlex.split, "".join(blocks).splitlines()):
        if program == "python":
            printed.append(run_python(arguments[1], cwd=tmp_path))
        else:
            outcome = cli(*arguments)
            assert outcome.status == 0, outcome.err
            printed.append(outcome.out)
    _, explained, _, audited, fooled, _, mended, _, doubtful, _, served = printed
    assert explained.startswith("delivery")
    assert "--ignore-words billbot" in audited
    assert (fooled.split()[0], mended.split()[0], served) == ("billing", "account", "billing\n")
    assert [line.split("\t")[0] for line in doubtful.splitlines()] == ["delivery", ""]


def test_the_reference_lists_every_name_and_flag():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    pinned = (ROOT / "tests/promises/interface.txt").read_text("utf-8")
    names = {*hf_rnn.__all__, *re.findall(r"--[a-z-]+", pinned)}
    names |= set(" ".join(re.findall(r"^\w+: (.*)", pinned, re.M)).split())
    assert {name for name in names if name not in reference} == set()
