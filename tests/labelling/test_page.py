"""`hf-rnn label` as a real server, with a browser."""

import http.client
import json
import shlex
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pandas
import pytest
from playwright.sync_api import expect

import hf_rnn
from hf_rnn.labelling.page.table import id_of
from tests.browsing import assert_readable, photograph
from tests.support import REQUESTS, requests, share_right, write_csv

MARKUP = "<img src=x onerror=alert(1)> Play <b>jazz</b> =now"


@pytest.fixture
def launch(tmp_path):
    servers = []

    def start(pile, labels, *more, port=0):
        command = [sys.executable, "-m", "hf_rnn", "label", "--input", pile, "--port", port]
        command += ["--labels", ",".join(labels), "--out", tmp_path / "answers.csv", *more]
        servers.append(subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True))
        return servers[-1], servers[-1].stdout.readline().split()[-1]

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def post(address, action, body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(address).netloc)
    connection.request("POST", f"/{action}", json.dumps(body or {}), {"Origin": address} | headers)
    response = connection.getresponse()
    return json.load(response)["result"] if response.status == 200 else response.status


def shown(page, other_than=""):
    """The id of the text on the page, once it is another and the page is ready for a key."""
    script = """old => { const id = document.getElementById("work").dataset.id;
        return id && id !== old && document.body.ariaBusy !== "true" && id }"""
    return page.wait_for_function(script, arg=other_than).json_value()


def test_300_answers_beat_300_random_rows_and_the_gauge_holds(
    launch, new_page, real_data, tmp_path
):
    train, test = (
        pandas.read_csv(real_data / f"tasks/banking77/{n}.csv") for n in ("train", "test")
    )
    train[["text"]].to_csv(tmp_path / "pile.csv", index=False)
    truth, labels = (
        dict(zip(map(id_of, train.text), train.label, strict=True)),
        sorted(set(train.label)),
    )
    _, address = launch(tmp_path / "pile.csv", labels)
    page, key = new_page(viewport={"width": 1100, "height": 620}, bypass_csp=True), ""
    page.goto(address)
    for number in range(300):
        key = shown(page, key)
        if page.inner_text("#accept span") != truth[key]:
            page.keyboard.press("/")
            page.keyboard.insert_text(truth[key])
        page.keyboard.press("Enter")
        while number % 10 == 9 and post(address, "state")["isLearning"]:  # A person is slower.
            page.wait_for_timeout(100)
    expect(page.locator("#progress")).to_contain_text("300 of", timeout=60_000)
    shown(page, key)
    photograph(page, "label-page")
    page.click("#save")
    at_random = hf_rnn.train(
        train.sample(300, random_state=0), labels=labels, out=tmp_path / "random"
    )
    expect(page.locator("#command")).to_be_visible(timeout=400_000)
    assert shlex.split(page.inner_text("#command"))[:3] == [
        "hf-rnn",
        "train",
        str(tmp_path / "answers.csv"),
    ]
    rows, gauge = test.to_dict("records"), post(address, "state")["accuracy"]
    accuracy, baseline = (
        share_right(m, rows) for m in (hf_rnn.load(tmp_path / "answers-model"), at_random)
    )
    print(f"The page: {accuracy:.3f}. Random rows: {baseline:.3f}. The gauge: {gauge}.")
    assert accuracy >= baseline + 0.05
    assert gauge["low"] <= accuracy <= gauge["high"]
    expect(page.locator("#accuracy")).to_contain_text(f"of {gauge['n']} random texts")
    expect(page.locator("#gauge polyline")).to_be_visible()


def test_two_tabs_a_phone_a_kill_and_another_site(launch, new_page, tmp_path):
    texts = [
        MARKUP,
        *(f"{row['text']} {n}" for row in requests() for n in ("now", "then", "ok", "so")),
    ]
    pile = write_csv(tmp_path / "pile.csv", [{"text": text} for text in texts])
    server, address = launch(pile, REQUESTS, "--multi-label")
    phone = new_page(viewport={"width": 360, "height": 700}, color_scheme="dark", bypass_csp=True)
    other = new_page(bypass_csp=True)
    for page in (phone, other):
        page.goto(address)
    first, second = shown(phone), shown(other)
    for page, key in ((phone, first), (other, second)):
        page.keyboard.press("Enter")
        shown(page, key)
    other.keyboard.press("ArrowLeft")
    expect(other.locator("#work")).to_have_attribute("data-id", second)
    assert post(address, "state")["labelled"] == 1

    phone.fill("#search", "<b>")
    phone.keyboard.press("Enter")
    expect(phone.locator("#text")).to_have_text(MARKUP)
    assert phone.locator("#text :is(img, b)").count() == 0
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
    photograph(phone, "label-phone")
    assert_readable(phone, is_dark=True, within="#text")
    for key in ("Tab", "ArrowRight", "Enter", "Tab", "Tab", "Enter"):  # A word means nothing.
        phone.keyboard.press(key)
    expect(phone.locator("#hints")).to_contain_text("means nothing", timeout=60_000)

    assert post(address, "state", Origin="http://127.0.0.1:1") == 403
    assert post(address, "state", Origin="http://other.invalid", Host="other.invalid") == 400

    confirmed, enough = [], threading.Event()

    def answer_until_killed():
        for key in map(id_of, texts):
            try:
                post(address, "answer", {"id": key, "labels": ["music"]})
            except (OSError, ValueError, http.client.HTTPException):
                return
            confirmed.append(key)
            if len(confirmed) == 20:
                enough.set()

    (thread := threading.Thread(target=answer_until_killed)).start()
    assert enough.wait(120)
    server.kill()
    thread.join()
    server.wait()
    saved = pandas.read_csv(tmp_path / "answers.csv").query("label == '[\"music\"]'")
    assert set(confirmed) <= set(map(id_of, saved.text))

    shown(other)
    other.keyboard.press("Enter")
    expect(other.locator("#alert")).to_contain_text("The server does not answer")
    assert shown(other) == second
    launch(pile, REQUESTS, port=urlsplit(address).port)
    expect(other.locator("#alert")).to_be_hidden(timeout=30_000)
    other.keyboard.press("Enter")
    assert shown(other, second)
