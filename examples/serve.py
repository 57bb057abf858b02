"""An exported model behind an HTTP endpoint.

    python examples/serve.py FOLDER [PORT]

FOLDER is what `hf-rnn export --format numpy` wrote. A POST of `{"texts": ["..."]}` to /predict or
/explain is answered with a list of results. The server listens on this machine alone, and has no
passwords and no encryption: put it behind a proxy that has them.
"""

import dataclasses
import importlib
import json
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

MAX_BYTES = 1_000_000

folder, port = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 8000
sys.path.insert(0, str(folder.parent))
classifier = importlib.import_module(folder.name).load()
ROUTES = {"/predict": classifier.predict, "/explain": classifier.explain}


class Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        if self.path not in ROUTES:
            self.answer(HTTPStatus.NOT_FOUND, {"error": "Post to /predict or /explain."})
        elif not size.isdecimal() or int(size) > MAX_BYTES:
            error = f"Send a Content-Length of at most {MAX_BYTES:,} bytes."
            self.answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": error})
        elif (texts := texts_in(self.rfile.read(int(size)))) is None:
            self.answer(HTTPStatus.BAD_REQUEST, {"error": 'Send JSON like {"texts": ["A text."]}.'})
        else:
            self.answer(HTTPStatus.OK, list(map(dataclasses.asdict, ROUTES[self.path](texts))))

    def answer(self, status: HTTPStatus, content: object) -> None:
        body = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def texts_in(body: bytes) -> list[str] | None:
    try:
        texts = json.loads(body)["texts"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return texts if isinstance(texts, list) and all(isinstance(t, str) for t in texts) else None


with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
    print(f"Listening at http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
