"""A loopback stand-in for the Hub. It serves the real client, but knows nothing of LFS or Xet."""

import base64
import hashlib
import http.server
import json
import re
from urllib.parse import unquote, urlsplit

import huggingface_hub
import pytest

TOKEN, SHA = "hf_test", "a" * 40


def card_errors(card):
    """Two of the Hub's rules for a card's metadata."""
    metadata = huggingface_hub.ModelCard(card).data
    if metadata.language == "xx":
        yield '"language" must be an ISO 639 code, or "multilingual"'
    for result in metadata.eval_results or []:
        if not re.fullmatch(r"([\w-]+/)?[\w.-]+", result.dataset_type, re.ASCII):
            yield f'"dataset.type" with value "{result.dataset_type}" fails to match the pattern'


class Hub:
    def __init__(self):
        self.repos, self.private, self.commits, self.drops_commits, self.address = (
            {},
            set(),
            [],
            False,
            None,
        )

        self.is_free, self.private_by_default, self.asked = False, False, []

    def post(self, path, body):
        if path == "/api/validate-yaml":
            errors = [{"message": error} for error in card_errors(json.loads(body)["content"])]
            return 400 if errors else 200, {"errors": errors}
        if path == "/api/repos/create":
            request = json.loads(body)
            repo = f"{request.get('organization') or 'user'}/{request['name']}"
            if not repo.startswith("user/"):
                return 404, {"error": "Not found"}
            if self.is_free and request.get("sdk") == "gradio":
                return 402, {"error": "Payment required"}
            usual = "private" if self.private_by_default else "public"
            if repo not in self.repos and request.get("visibility", usual) == "private":
                self.private.add(repo)
            self.repos.setdefault(repo, {})
            return 200, {
                "url": f"{self.address}/{'spaces/' * (request.get('type') == 'space')}{repo}"
            }
        repo, action = re.fullmatch(r"/api/\w+/(.+)/(preupload|commit)/main", path).groups()
        if action == "preupload":
            files = json.loads(body)["files"]
            return 200, {
                "files": [
                    {"path": f["path"], "uploadMode": "regular", "shouldIgnore": False}
                    for f in files
                ]
            }
        if self.drops_commits:
            return None, None
        lines = list(map(json.loads, body.splitlines()))
        files = [line["value"] for line in lines if line["key"] == "file"]
        for line in lines:
            if line["key"] == "deletedFile":
                del self.repos[repo][line["value"]["path"]]
        self.repos[repo] |= {file["path"]: base64.b64decode(file["content"]) for file in files}
        self.commits.append(repo)
        return 200, {"commitUrl": f"{self.address}/{repo}/commit/{SHA}", "commitOid": SHA}

    def get(self, path):
        repo, rest = re.fullmatch(r"(?:/api/\w+)?/([^/]+/[^/]+)(.*)", path).groups()
        self.asked.append(path)
        if repo == "user/gated":
            return 403, {"error": "Access is restricted"}, "GatedRepo"
        if repo not in self.repos:
            return 404, {"error": "Repository not found"}, "RepoNotFound"
        files = self.repos[repo]
        if rest.startswith("/resolve/"):
            name = rest.split("/", 3)[3]
            return (200, files[name], None) if name in files else (404, {}, "EntryNotFound")
        if rest.startswith("/tree/"):
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": SHA}
                for name, data in files.items()
            ]
            return (200, listed, None) if rest.count("/") == 2 else (404, {}, "EntryNotFound")
        siblings = [{"rfilename": name} for name in files]
        return (
            200,
            {"id": repo, "sha": SHA, "private": repo in self.private, "siblings": siblings},
            None,
        )


@pytest.fixture
def hub(serve, monkeypatch):
    state = Hub()

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self, status, content, code=None):
            body = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            headers = {
                "Content-Length": len(body),
                "ETag": hashlib.sha1(body).hexdigest(),
                "X-Repo-Commit": SHA,
            }
            for name, value in (headers | ({"X-Error-Code": code} if code else {})).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["Authorization"] != f"Bearer {TOKEN}":
                return self.answer(401, {"error": "Invalid credentials"})
            status, content = state.post(urlsplit(self.path).path, body)
            return status and self.answer(status, content)

        def do_PUT(self):
            settings = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if settings.get("private") is False or settings.get("visibility") == "public":
                state.private.discard(re.fullmatch(r"/api/\w+/(.+)/settings", self.path)[1])
            self.answer(200, {})

        def do_GET(self):
            self.answer(*state.get(unquote(urlsplit(self.path).path)))

        do_HEAD = do_GET

    state.address = serve(Handler)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", state.address)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    return state
