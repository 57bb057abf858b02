"""The tutorial's HTTP endpoint, on loopback."""

import dataclasses
import http.client
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import hf_rnn
from tests.support import ROOT, TEXTS, leaves


@pytest.fixture(scope="module")
def post(tmp_path_factory, trained):
    folder = tmp_path_factory.mktemp("served") / "ticket_model"
    hf_rnn.export(trained(), out=folder, format="numpy")
    command = [sys.executable, ROOT / "examples/serve.py", folder, "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip().rpartition("/")[2]

            def send(path, body, **headers):
                with closing(http.client.HTTPConnection(address, timeout=30)) as connection:
                    connection.request("POST", path, body, headers)
                    response = connection.getresponse()
                    return response.status, json.load(response)

            yield send
        finally:
            server.kill()


def test_the_tutorials_request_is_answered(post):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    path, body = re.search(r"curl http://127.0.0.1:8000(\S+) -d '(.*)'", page).groups()
    status, (result,) = post(path, body)
    assert (status, result["text"]) == (200, *json.loads(body)["texts"])


@pytest.mark.parametrize("action", ["predict", "explain"])
def test_requests_at_once_get_the_packages_results(action, post, trained, on_numpy):
    bodies = [json.dumps({"texts": [text]}) for text in TEXTS]
    with ThreadPoolExecutor(4) as pool:
        found = [result for _, (result,) in pool.map(post, [f"/{action}"] * len(TEXTS), bodies)]
    expected = list(map(dataclasses.asdict, getattr(hf_rnn.load(trained()), action)(TEXTS)))
    assert leaves(found) == pytest.approx(leaves(expected), abs=1e-5)


@pytest.mark.parametrize("body", [b"\xff", "good", "[]", '{"texts": "good"}', '{"texts": [1]}'])
def test_a_bad_request_is_told_what_to_send(body, post):
    status, answer = post("/predict", body)
    assert (status, '{"texts"' in answer["error"]) == (400, True)


def test_a_wrong_path_and_a_large_request_are_refused(post):
    assert post("/train", None)[0] == 404
    assert post("/predict", None, **{"Content-Length": "2000000"})[0] == 413
