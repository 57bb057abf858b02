"""Running the application until the process is told to stop."""

import ipaddress
import json
import logging
import os
import signal
import socket
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette

from ..core.checksums import fingerprint
from ..core.classifier import Classifier
from ..core.errors import InputError, first_line
from .app import Service

logger = logging.getLogger(__name__)

KEY_VARIABLE = "HF_RNN_API_KEY"
_WAITING_CONNECTIONS, _IDLE_SECONDS = 2048, 75


def serve(classifier: Classifier, folder: Path, version: str, host: str, port: int) -> None:
    """SIGTERM and Ctrl-C finish the requests in hand. With port 0, it takes a free one."""
    if (key := os.environ.get(KEY_VARIABLE)) is not None and not key.strip():
        raise InputError(
            f"{KEY_VARIABLE} is empty. Give it a key, or unset it to serve without one."
        )
    record = folder / "training.json"
    trained = json.loads(record.read_bytes()) if record.is_file() else {}
    info: dict[str, Any] = {"fingerprint": fingerprint(folder), "version": version}
    info |= {"trained_on": trained.get("date"), "trained_with": trained.get("version")}
    listener = listening(host, port)
    if not key and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        logger.warning("Anyone who reaches this port can use the model. Set %s.", KEY_VARIABLE)
    classifier.predict(["A first text, with a mispelt word, builds what the later ones need."])
    run(Service(classifier, info, key and key.strip()).application(), listener)


def listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_WAITING_CONNECTIONS)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen at {host}, port {port}: {first_line(error)}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(application: Starlette, listener: socket.socket) -> None:
    bound, port = listener.getsockname()[:2]
    # An access log would hold whatever a client put into an address.
    config = uvicorn.Config(
        application, log_level="error", access_log=False, timeout_keep_alive=_IDLE_SECONDS
    )
    server = uvicorn.Server(config)
    for number in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises it again once it has stopped.
        signal.signal(number, server.handle_exit)
    print(f"Listening at http://{f'[{bound}]' if ':' in bound else bound}:{port}", flush=True)
    server.run([listener])
