"""`hf-rnn serve`, and an export's own server, on loopback."""

import dataclasses
import http.client
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import huggingface_hub
import pytest

import hf_rnn
from tests.support import ROOT, TEXTS

SECRET = "zq-private-words"
LONG = json.dumps({"texts": ["It was not good, but not bad either. " * 130] * 40})


class Server:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip().rpartition("/")[2]

    def send(self, path, body=None, **headers):
        body = json.dumps(body) if isinstance(body, dict) else body
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            is_post = body is not None or "Content-Length" in headers
            connection.request("POST" if is_post else "GET", path, body, headers)
            response = connection.getresponse()
            self.fingerprint, content = response.getheader("X-Model-Fingerprint"), response.read()
            return response.status, content.decode() if path == "/metrics" else json.loads(content)


@contextmanager
def running(*arguments, cwd=None, **variables):
    command = [sys.executable, "-m", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=cwd, env=os.environ | variables, **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server():
    with running("hf_rnn", "serve", "sentiment") as found:
        yield found


def test_the_tutorials_request_is_answered_on_loopback(server):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    path, body = re.search(r"curl http://127.0.0.1:8000(\S+) -d '(.*)'", page).groups()
    status, (result,) = server.send(path, body)
    assert (status, result["text"]) == (200, *json.loads(body)["texts"])
    assert server.address.startswith("127.0.0.1:")


@pytest.mark.parametrize(
    ("action", "options"),
    [
        ("predict", {}),
        ("predict", {"min_score": 0.9, "min_familiarity": 0.2}),
        ("explain", {"method": "contribution", "target": "negative", "against": "positive"}),
    ],
)
def test_requests_at_once_get_the_serial_answers(action, options, server):
    texts = [*TEXTS, None, "\ud800 fine", "good " * 900] * 8
    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(
            lambda text: server.send(f"/{action}", {"texts": [text]} | options), texts
        )
    expected = getattr(hf_rnn.load("sentiment"), action)(texts, **options)
    for (_, (found,)), result in zip(answers, map(dataclasses.asdict, expected), strict=True):
        assert found == result


def test_hugging_faces_client_works_against_it(server, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    client = huggingface_hub.InferenceClient(f"http://{server.address}", api_key="none")
    (expected,) = hf_rnn.load("sentiment").predict("Dreadful.")
    found = client.text_classification("Dreadful.")
    assert [(each.label, each.score) for each in found] == list(expected.scores.items())
    assert len(client.text_classification("Dreadful.", top_k=1)) == 1


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        *(("/predict", body, 400, "JSON object") for body in (b"\xff", "good", "[]", "[" * 99_999)),
        ("/predict", {"texts": [1]}, 400, "list of strings"),
        ("/predict", {"texts": "a", "min_score": "high"}, 400, "must be a number"),
        ("/predict", {"texts": "a", "min_score": 2}, 400, "from 0 to 1"),
        ("/predict", {"texts": "a", "min_scor": 0.5}, 400, "no option"),
        ("/explain", {"texts": "a", "target": "odd"}, 400, "no label"),
        ("/", {"inputs": "a", "parameters": {"function_to_apply": "none"}}, 400, "softmax"),
        ("/", {"inputs": "a", "parameters": [1]}, 400, "JSON object"),
        ("/predict", {"texts": [""] * 10_001}, 413, "10,000 texts"),
        ("/explain", {"texts": "a" * 200_001}, 413, "200,000 characters"),
        ("/train", {}, 404, "/predict"),
        ("/predict", None, 405, "POST"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_its_cause(path, body, status, cause, server):
    found, answer = server.send(path, body)
    assert (found, cause in answer["error"]) == (status, True)
    assert server.fingerprint


def test_a_large_request_is_refused_before_it_is_read(server):
    assert server.send("/predict", None, **{"Content-Length": "2000000"})[0] == 413


def test_an_export_serves_with_a_key_and_logs_no_text(tmp_path, trained):
    hf_rnn.export(trained(), out=tmp_path / "ticket_model", format="numpy")
    with running("ticket_model", cwd=tmp_path, HF_RNN_API_KEY="sesame") as server:
        key, body = {"Authorization": "Bearer sesame"}, {"texts": [SECRET, "good"]}
        for wrong in ({}, {"Authorization": "Bearer é"}):
            assert [server.send(path, **wrong)[0] for path in ("/health", "/info", "/metrics")] == [
                200,
                401,
                401,
            ]
        assert server.send("/predict", body)[0] == 401
        assert server.send(f"/predict?{SECRET}", body, **key)[0] == 200
        server.send(f"/{SECRET}", body, **key)
        info, metrics = (server.send(path, **key)[1] for path in ("/info", "/metrics"))
        assert (info["labels"], info["fingerprint"]) == (
            ["negative", "positive"],
            server.fingerprint,
        )
        assert "hf_rnn_texts_total 2.0" in metrics
        assert 'hf_rnn_request_seconds_count{route="/predict",status="200"} 1.0' in metrics
        server.process.terminate()
        assert SECRET not in metrics + server.process.communicate(timeout=30)[0]


def test_health_is_answered_during_a_long_explanation_which_sigterm_lets_finish():
    with running("hf_rnn", "serve", "sentiment") as server, ThreadPoolExecutor(1) as pool:
        server.send("/health")
        with closing(http.client.HTTPConnection(server.address, timeout=60)) as connection:
            connection.request("POST", "/explain", LONG)
            answer = pool.submit(lambda: json.load(connection.getresponse()))
            time.sleep(0.05)
            assert (server.send("/health")[0], answer.done()) == (200, False)
            server.process.terminate()
            assert len(answer.result()) == 40
        assert server.process.wait(30) == 0


def test_a_port_in_use_and_an_empty_key_are_named(server, cli, monkeypatch):
    assert "Cannot listen" in cli("serve", "sentiment", "--port", server.address.split(":")[1]).err
    monkeypatch.setenv("HF_RNN_API_KEY", "")
    assert "is empty" in cli("serve", "sentiment").err
