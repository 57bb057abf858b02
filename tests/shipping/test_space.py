"""The Space as the release lays it out, in a real browser on loopback."""

import os
import runpy
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from hf_rnn.explainers import METHODS
from tests.support import ROOT

# Stops the app unless it takes the package from the wheel beside it.
START = """
import gradio, runpy, sys
launch = gradio.Blocks.launch
def checked(self, **options):
    assert not sys.modules["hf_rnn"].__file__.startswith(sys.argv[1])
    launch(self, **options)
gradio.Blocks.launch = checked
runpy.run_path("app.py", run_name="__main__")
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    folder, _ = runpy.run_path(str(ROOT / "scripts/release.py"))["space"](
        tmp_path_factory.mktemp("release")
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "GRADIO_SERVER_NAME": "127.0.0.1",
        "GRADIO_SERVER_PORT": str(port),
        "HF_HUB_OFFLINE": "1",
    }
    server = subprocess.Popen(
        [sys.executable, "-c", START, str(ROOT / "hf_rnn")], cwd=folder, env=os.environ | settings
    )
    try:
        for _ in range(900):
            assert server.poll() is None
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        with sync_playwright() as playwright:
            quiet = [
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
            ]
            page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(
                viewport={"width": 1000, "height": 640}
            )
            page.route(
                lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort()
            )
            expect.set_options(timeout=30_000)
            page.goto(f"http://127.0.0.1:{port}")
            expect(page.locator("#explanation")).to_contain_text("positive")
            yield page
    finally:
        server.terminate()
        server.wait()


def submit(page, tab, button, text):
    page.get_by_role("tab", name=tab).click()
    expect(page.get_by_role("button", name=button, exact=True)).to_be_visible()
    page.locator("textarea:visible").fill(text)
    page.get_by_role("button", name=button, exact=True).click()


def choose(page, name, option):
    page.locator(f"input[aria-label='{name}']:visible").first.click()
    page.get_by_role("option", name=option, exact=True).click()


def photograph(page, name):
    """Set HF_RNN_SCREENSHOTS to a folder to get a picture of each tab."""
    if folder := os.environ.get("HF_RNN_SCREENSHOTS"):
        page.wait_for_timeout(1000)
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_the_four_tabs_and_their_errors(page):
    photograph(page, "explain")
    submit(page, "Explain", "Explain", "A dull, lifeless film.")
    expect(page.locator("#explanation")).to_contain_text("for negative")
    choose(page, "Method", "leave_one_out")
    expect(page.locator("#explanation header")).to_contain_text("leave_one_out")

    hostile = "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> good"
    submit(page, "Explain", "Explain", hostile)
    expect(page.locator("#explanation .text")).to_have_text(hostile)
    assert page.evaluate("window.ran") is None

    submit(page, "Explain", "Explain", "x" * 2001)
    expect(page.get_by_text("the limit is 2,000")).to_be_visible()
    submit(page, "Explain", "Explain", " ")
    expect(page.get_by_text("Type a text first.")).to_be_visible()
    page.reload()

    submit(page, "Compare", "Compare", "The script is weak, but the acting is wonderful.")
    expect(page.locator("#left")).to_contain_text("Without wonderful")
    expect(page.locator("#left")).to_contain_text("now negative")
    expect(page.locator("#right header")).to_contain_text("gradient")
    photograph(page, "compare")

    submit(page, "IRAM", "Show the steps", "It is not a good film.")
    expect(page.locator("#steps tr")).to_have_count(4)
    expect(page.locator("#steps tr").first).to_contain_text("not")
    photograph(page, "iram")

    shown = []
    for text in (
        "We fished from the muddy bank of the river.",
        "The bank raised the interest on our loan.",
    ):
        submit(page, "Senses", "Find the senses", text)
        expect(page.locator("#words")).to_contain_text(text.split()[2])
        page.locator("#words").get_by_text("bank", exact=True).click()
        expect(page.locator("#senses")).to_contain_text("Weight in “bank”")
        shown.append(page.locator("#senses").inner_text())
        photograph(page, "senses")
    assert shown[0] != shown[1]


def test_the_space_lists_the_packages_requirements_and_methods():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (ROOT / "space/requirements.txt").read_text().split() == project[
        "dependencies"
    ] + project["optional-dependencies"]["space"]
    assert all(f'"{name}"' in (ROOT / "space/app.py").read_text("utf-8") for name in METHODS)


def test_without_gradio_the_app_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(SystemExit, match=r'pip install ".\[space\]"'):
        runpy.run_path(str(ROOT / "space/app.py"))
