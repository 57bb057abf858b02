import functools
import gc
import http.server
import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import datasets
import huggingface_hub.utils._cache_assets
import hypothesis
import pandas
import pytest
import torch
from playwright.sync_api import sync_playwright

import hf_rnn
from hf_rnn.cli.app import main
from hf_rnn.training.loop.weights import KeptWeights

from .support import FAMILIES, QUICK, QUICK_SENSES, RECIPES, ratings, reviews, tickets, write_csv

hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None
)
hypothesis.settings.load_profile("seeded")
# The models here are too small for threads to help, and the test workers fill the cores.
torch.set_num_threads(1)


@pytest.fixture(autouse=True, scope="session")
def _own_datasets_cache(tmp_path_factory):
    datasets.config.HF_DATASETS_CACHE = tmp_path_factory.mktemp("datasets")


@pytest.fixture(autouse=True)
def _no_real_hub(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", "http://127.0.0.1:9")


@pytest.fixture(autouse=True)
def _own_assets_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.utils._cache_assets, "HF_ASSETS_CACHE", tmp_path / "assets")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets. Tests that ask for it must run in CI."""
    folder = os.environ.get("HF_RNN_DATA")
    if not folder or not Path(folder).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs the data sets: set HF_RNN_DATA to their folder"
        )
    return Path(folder)


@pytest.fixture
def on_numpy(monkeypatch):
    """For a test that holds two ways of running a model closer together than the kernel is."""
    monkeypatch.setenv("HF_RNN_KERNEL", "NumPy")


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture(scope="session")
def reviews_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("data") / "reviews.csv", reviews())


@pytest.fixture(scope="session")
def trained(tmp_path_factory, reviews_csv):
    """A function from a family to the folder of a small model that has learnt `reviews`.

    `senses` gives the tagger that the `sense-autoencoder` classifier stands on.
    """

    @functools.cache
    def folder(family="regularized-rnn"):
        out = tmp_path_factory.mktemp("trained") / family
        if family == "senses":
            # The words around a cue are random here, so they should count for little.
            settings = QUICK_SENSES | {"context_strength": 0.2}
            hf_rnn.train_senses(reviews_csv, out=out, vectors="random", set=settings, seed=1)
        elif family == "sense-autoencoder":
            hf_rnn.train(
                reviews_csv, out=out, from_=folder("senses"), set=QUICK | {"min_steps": 200}
            )
        else:
            hf_rnn.train(
                reviews_csv,
                out=out,
                recipe=RECIPES[family],
                vectors="random",
                set=QUICK | {"min_steps": 100} | ({"head_penalty": 0} if family == "iram" else {}),
            )
        return out

    return folder


@pytest.fixture(scope="module", autouse=True)
def frozen_imports():
    """Each training run collects garbage, which would else go through all of torch's objects."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def multi_label(tmp_path_factory):
    """The folder of a small model that has learnt `tickets`."""
    out, settings = tmp_path_factory.mktemp("multi-label"), QUICK | {"min_steps": 150}
    hf_rnn.train(
        pandas.DataFrame(tickets()), out=out, vectors="random", set=settings, multi_label=True
    )
    return out


@pytest.fixture(scope="session")
def regression(tmp_path_factory):
    """The folder of a small model that has learnt `ratings`."""
    out, settings = tmp_path_factory.mktemp("regression"), QUICK | {"min_steps": 150}
    hf_rnn.train(
        pandas.DataFrame(ratings()), out=out, vectors="random", set=settings, regression=True
    )
    return out


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def new_page(browser):
    """Open a page that can reach nothing but this machine."""

    def open_page(**screen):
        page = browser.new_page(**screen)
        page.route(lambda url: not url.startswith("http://127.0.0.1"), lambda route: route.abort())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


@pytest.fixture
def serve():
    """Start a loopback server for a request handler, and return its address."""
    servers = []

    def start(handler):
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def stop_at():
    """Make the next run raise an error, from one of the callback's hooks at a given step."""
    patch = pytest.MonkeyPatch()

    def arrange(hook, step, error):
        original = getattr(KeptWeights, hook)

        def stopping(self, args, state, control, **kwargs):
            if state.global_step == step:
                patch.undo()
                raise error
            original(self, args, state, control, **kwargs)

        patch.setattr(KeptWeights, hook, stopping)

    yield arrange
    patch.undo()
