"""The Space as the release lays it out, in a real browser on loopback.

With HF_RNN_SPACE_INSTALL set, as by `make test-space`, it runs from its own requirements.
"""

import os
import runpy
import shutil
import socket
import subprocess
import sys
import time
import tomllib

import pytest
from playwright.sync_api import expect

import hf_rnn
from hf_rnn.explainers import METHODS
from tests.browsing import SCREENS, assert_readable, photograph
from tests.support import ROOT, save, tiny_classifier

# Stops the app unless it takes the package from the wheel beside it. A text that holds "slowly"
# waits for a file, which stands for a slow request.
START = """
import gradio, os, runpy, sys, time
launch = gradio.Blocks.launch
def checked(self, **options):
    assert not sys.modules["hf_rnn"].__file__.startswith(sys.argv[1])
    panels = sys.modules["panels"]
    refusal = panels.refusal
    def waiting(text):
        while "slowly" in text and not os.path.exists("go"):
            open("waiting", "w").close()
            time.sleep(0.05)
        return refusal(text)
    panels.refusal = waiting
    launch(self, **options)
gradio.Blocks.launch = checked
runpy.run_path("app.py", run_name="__main__")
"""


def installed(folder):
    """The Python of a new environment that has only the Space's requirements."""
    subprocess.run([sys.executable, "-m", "venv", folder.parent / "venv"], check=True)
    python = folder.parent / "venv/bin/python"
    install = [python, "-m", "pip", "install", "-q", "-r", folder / "requirements.txt"]
    subprocess.run([*install, "-c", ROOT / "constraints.txt"], check=True)
    return python


@pytest.fixture(scope="module")
def space(tmp_path_factory, browser, multi_label):
    """The app's address, and its folder."""
    release = runpy.run_path(str(ROOT / "scripts/release.py"))
    folder, _ = release["space"](tmp_path_factory.mktemp("release"))
    save(tiny_classifier(id2label=dict(enumerate("abc"))), folder / "own")
    shutil.copytree(multi_label, folder / "several")
    python = installed(folder) if os.environ.get("HF_RNN_SPACE_INSTALL") else sys.executable
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = {
        "GRADIO_SERVER_NAME": "127.0.0.1",
        "GRADIO_SERVER_PORT": str(port),
        "HF_HUB_OFFLINE": "1",
    }
    models = [f"--model={name}" for name in ("sentiment", "own", "several")]
    command = [python, "-c", START, ROOT / "hf_rnn", *models]
    server = subprocess.Popen(command, cwd=folder, env=os.environ | settings)
    try:
        for _ in range(900):
            assert server.poll() is None
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        expect.set_options(timeout=30_000)
        yield f"http://127.0.0.1:{port}", folder
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def visit(space, new_page):
    def open_space(**screen):
        page = new_page(**screen or SCREENS["desktop"])
        page.goto(space[0])
        expect(page.locator("#explanation")).to_contain_text("wonderful")
        return page

    return open_space


def open_tab(page, tab, panel):
    page.get_by_role("tab", name=tab).click()
    expect(page.locator(f"{panel} p").first).to_be_visible()
    return page.locator(panel)


def write(page, text):
    page.locator("textarea:visible").fill(text)


def menu(page, name, index=0):
    return page.locator("fieldset:visible", has=page.get_by_text(name, exact=True)).nth(index)


def choose(page, name, option, index=0):
    menu(page, name, index).get_by_role("radio", name=option, exact=True).check()


def word(page, text):
    return page.locator("#explanation").locator(".text").get_by_text(text, exact=True)


@pytest.mark.parametrize("is_dark", [False, True])
@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_every_tab_can_be_read(screen, is_dark, visit):
    page = visit(**SCREENS[screen], color_scheme="dark" if is_dark else "light")
    page.locator("#explanation .text span", has_text="weak").click()
    expect(page.locator("#real")).to_be_visible()
    tabs = {
        "Explain": "#explanation",
        "Compare": "#comparison",
        "IRAM": "#steps",
        "Senses": "#senses",
    }
    for tab, panel in tabs.items():
        shown = open_tab(page, tab, panel)
        if tab == "Senses":
            shown.get_by_role("button", name="acting").click()
        photograph(page, f"space-{tab}-{screen}{'-dark' * is_dark}")
        assert_readable(page, is_dark, panel)


def test_a_choice_made_during_a_slow_request_wins_and_others_are_served(visit, space):
    page = visit()
    write(page, "A dull film that moves slowly.")
    while not (space[1] / "waiting").exists():
        page.wait_for_timeout(50)
    choose(page, "Model", "sentiment-iram")
    expect(menu(page, "Method").get_by_role("radio")).to_have_count(8)
    choose(page, "Method", "leave_one_out")
    visit()
    (space[1] / "go").touch()
    expect(page.locator("#explanation .model").first).to_have_text("Model: sentiment-iram")
    expect(page.locator("#explanation header")).to_contain_text("leave_one_out")
    expect(page.get_by_text("What deleting each word does.")).to_be_visible()


def test_explaining_deleting_and_asking_about_other_labels(visit):
    page = visit()
    shown = page.locator("#explanation")
    shown.locator(".text span", has_text="wonderful").click()
    expect(page.locator("#deletion")).to_contain_text("Without wonderful")
    expect(page.locator("#deletion")).to_contain_text("The answer flips to negative.")
    assert [page.inner_text(figure)[0] for figure in ("#predicted", "#real")] == ["−", "−"]
    page.get_by_role("button", name="Not funny").click()
    expect(shown.locator("header")).to_contain_text("for negative")
    expect(shown).to_contain_text("clever")
    expect(page.locator(".change")).to_have_count(0)

    choose(page, "Model", "own")
    expect(shown).to_contain_text("Runner-up")
    choose(page, "Why this label", "b")
    choose(page, "And not this one", "c")
    expect(shown.locator(".key")).to_have_text(["for b", "for c"])


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_click_or_the_space_bar_deletes_a_whole_word_or_phrase(screen, visit):
    page = visit(**SCREENS[screen])
    expect(page.locator("#explanation .text")).to_be_in_viewport(ratio=1)
    write(page, "Well-made, and the movie was not terrible.")
    expect(page.locator("#explanation .phrase")).to_have_text("not terrible")
    word(page, "not terrible").click()
    expect(page.locator("#deletion")).to_contain_text("Without not terrible")
    photograph(page, f"space-phrase-{screen}")
    word(page, "Well-made").focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Space")
    expect(page.locator("#deletion")).to_contain_text("Without Well-made, not terrible")
    assert abs(page.evaluate("scrollY") - scrolled) < 100
    for choice in menu(page, "Method").locator("label").all():
        choice.scroll_into_view_if_needed()
        expect(choice).to_be_in_viewport(ratio=0.99)
    assert menu(page, "Method").evaluate(
        "all => [...all.querySelectorAll('div')].every(e => e.scrollHeight <= e.clientHeight + 2)"
    )


def test_random_scores_seldom_win_a_comparison_on_negated_sentences():
    compared = runpy.run_path(str(ROOT / "space/panels.py"))["compared"]
    lines = (ROOT / "scripts/measuring/negations.txt").read_text().splitlines()[:39]
    texts = ["This movie is not bad.", *(line.replace("[", "").replace("]", "") for line in lines)]
    sides = [("sentiment", hf_rnn.load("sentiment"), method) for method in (None, "random")]
    pages = [compared(text, 1, sides) for text in texts]
    assert "random wins" not in pages[0]
    ours, theirs = (sum(f"{name} wins" in page for page in pages) for name in ("shapley", "random"))
    assert theirs <= 2 < ours


def test_quick_clicks_all_count_and_their_result_is_in_view(visit):
    page = visit(**SCREENS["phone"])
    write(page, "Superb, lovely and charming. " + "It is a wonderful film about a town. " * 45)
    for text in ("Superb", "lovely", "charming"):
        word(page, text).click()
    box = page.locator(".change")
    expect(box).to_contain_text("Without Superb, lovely, charming")
    expect(box).to_be_in_viewport(ratio=1)
    assert "100% to 100%" not in box.inner_text()
    choose(page, "Method", "contribution")
    expect(page.locator("#explanation header")).to_contain_text("contribution")
    expect(page.locator(".deleted")).to_have_text(["Superb", "lovely", "charming"])


def test_tab_passes_every_control_and_leaves_nothing_open(visit):
    page = visit()
    page.locator("textarea:visible").focus()
    before, reached = page.inner_text("body"), []
    for _ in range(40):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.closest('label, span')?.innerText"))
    assert {"wonderful", "sentiment", "(default)", "(the predicted one)"} <= {
        name.strip() for name in reached if name
    }
    expect(page.get_by_role("listbox")).to_have_count(0)
    assert page.inner_text("body") == before


def test_the_text_and_the_choices_outlast_a_change_of_model_or_tab(visit):
    page = visit()
    write(page, "A dull film about a river bank. " * 30)
    choose(page, "Method", "attention")
    choose(page, "Why this label", "positive")
    choose(page, "Model", "sentiment-iram")
    expect(page.locator("#explanation .model").first).to_have_text("Model: sentiment-iram")
    expect(menu(page, "Method").get_by_role("radio")).to_have_count(8)
    expect(page.locator("#explanation header")).to_contain_text("attention")
    expect(page.locator("#explanation header b")).to_have_text("positive")
    steps = open_tab(page, "IRAM", "#steps")
    expect(steps).to_contain_text("river")
    expect(steps.locator(".step > b")).to_have_text(["Step 1", "Step 2", "Step 3"])
    assert len(set(steps.locator(".step small").all_inner_texts())) > 3


def test_each_label_that_applies_is_shown_with_its_own_words(visit):
    page = visit()
    choose(page, "Model", "several")
    write(page, "the card was stolen and i want a refund")
    headers = page.locator("#explanation header")
    expect(headers.filter(has_text="for fraud")).to_have_count(1)
    expect(headers.filter(has_text="for money")).to_have_count(1)
    photograph(page, "space-several-labels")
    assert_readable(page, False, "#explanation")


def test_odd_texts_get_a_message_and_stay_text(visit):
    page = visit()
    hostile = "<img src=x onerror='window.ran = 1'> ${window.ran = 1} {{7}} good"
    messages = {
        hostile: hostile,
        "x" * 2001: "the limit is 2,000",
        " ": "Type a text first.",
        "Der Film war schrecklich und viel zu lang.": "Unfamiliar",
        "Timothée Chalamet is superb": "superb",
    }
    for text, message in messages.items():
        write(page, text)
        expect(page.locator("#explanation")).to_contain_text(message)
    expect(page.locator("#explanation")).not_to_contain_text("Unfamiliar")
    assert page.evaluate("window.ran") is None


def test_comparing_and_senses(visit):
    page = visit()
    shown = open_tab(page, "Compare", "#comparison")
    expect(shown.locator(".winner")).to_contain_text("wins")
    choose(page, "Method", "random", index=1)
    write(page, "A superb, wonderful, moving and beautiful film that I saw on a Tuesday in town.")
    expect(shown.locator(".winner")).to_contain_text("shapley wins")
    choose(page, "Model", "own", index=1)
    expect(shown.locator(".winner")).to_contain_text("different labels")
    choose(page, "Model", "sentiment", index=1)
    write(page, "Good, truly good, film!!!")
    expect(shown).to_contain_text("truly")
    assert "!" not in "".join(shown.locator("s").all_inner_texts())
    write(page, "Good!")
    expect(shown).to_contain_text("would leave no words")

    shown, tables = open_tab(page, "Senses", "#senses"), []
    for text in ("We fished from the bank of the river.", "The bank raised our loan. " * 70):
        write(page, text)
        expect(shown.get_by_role("button")).to_have_count(len(text.split()))
        shown.get_by_role("button", name="bank").last.click()
        expect(shown.locator("table:visible")).to_be_in_viewport()
        tables.append(shown.locator("table:visible").inner_text())
    assert tables[0] != tables[1]
    write(page, "Der Film war schrecklich und viel zu lang.")
    expect(shown).to_contain_text("means little")
    shown.get_by_role("button", name="schrecklich").click()
    expect(shown.get_by_text("does not know “schrecklich”")).to_be_visible()
    write(page, "🙂")
    expect(shown).to_contain_text("no words")


def test_the_space_lists_the_packages_requirements_and_methods():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["space"]
    *listed, index, torch = (ROOT / "space/requirements.txt").read_text().split()
    assert (listed, index.endswith("/cpu")) == (wanted, True)
    assert torch in (ROOT / "constraints.txt").read_text().split()
    assert all(f'"{name}"' in (ROOT / "space/app.py").read_text("utf-8") for name in METHODS)


def test_without_gradio_the_app_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(SystemExit, match=r'pip install ".\[space\]"'):
        runpy.run_path(str(ROOT / "space/app.py"))
