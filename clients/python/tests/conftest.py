"""A real daemon and a site for its Chrome."""

import os
import subprocess
import threading
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from browserd import Client, Session

OFFLINE = "--chrome-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session", autouse=True)
def address(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """Also puts the daemon in the environment, so that no test can reach for the default address."""
    data = tmp_path_factory.mktemp("data")
    command = [os.environ["BROWSERD_BIN"], "serve", "--port=0", "--max-sessions=4", f"--data-dir={data}", OFFLINE]
    os.environ.update(BROWSERD_TOKEN="test-token", BROWSERD_ALLOW_NETWORK="127.0.0.0/8", RUST_LOG="warn")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            assert daemon.stdout
            os.environ["BROWSERD_ADDR"] = daemon.stdout.readline().split()[-1]
            yield os.environ["BROWSERD_ADDR"]
        finally:
            daemon.terminate()


@pytest.fixture(scope="session")
def form_url() -> Iterator[str]:
    handler = partial(SimpleHTTPRequestHandler, directory=str(Path(__file__).parents[2] / "pages"))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}/form.html"
        site.shutdown()


@pytest.fixture
def client() -> Iterator[Client]:
    with Client() as client:
        yield client


@pytest.fixture
def page(client: Client, form_url: str) -> Iterator[Session]:
    with client.session() as page:
        page.navigate(form_url)
        yield page
