import re
import shlex
import shutil
import subprocess
import sys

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


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    """Run a page's commands, and give what each one printed."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run(page):
        blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)
        for program, *arguments in map(shlex.split, "".join(blocks).splitlines()):
            if program == "python":
                yield subprocess.check_output([sys.executable, *arguments], text=True)
            else:
                outcome = cli(*arguments)
                assert outcome.status == 0, outcome.err
                yield outcome.out

    return run


def test_the_guide_to_few_labels_does_what_it_says(follow, real_data, tmp_path):
    shutil.copytree(real_data / "tasks/banking77", tmp_path, dirs_exist_ok=True)
    tmp_path.chmod(0o700)
    _, _, explained, *_, compared, _, predicted, _, added = follow("few-labels.md")
    assert explained.startswith("cash_withdrawal_charge")
    assert re.search(r"accuracy 0\.7[789].*accuracy is 0\.(59|60).*beyond noise", compared, re.S)
    assert [line.split("\t")[0] for line in predicted.splitlines()] == ["change_pin", ""]
    assert float(re.search(r"\n exchange_rate +\S+ +(\S+)", added)[1]) >= 0.85


def test_the_tutorial_does_what_it_says(follow):
    _, explained, _, audited, fooled, _, mended, doubtful, _, served = follow("tutorial.md")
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
