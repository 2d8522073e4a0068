"""Starts a daemon and the site, and signs in once for all tests."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from browserd import Client, Session
from site_under_test import PASSWORD

LOOPBACK_ONLY = "--chrome-arg=--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"

Opener = Callable[..., Session]


@contextmanager
def serving(*command: str) -> Iterator[str]:
    """Runs a server whose first line ends with its address."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    program = Path(__file__).with_name("site_under_test.py")
    with serving(sys.executable, str(program), str(tmp_path_factory.mktemp("site"))) as url:
        yield url


@pytest.fixture(scope="session")
def client(tmp_path_factory: pytest.TempPathFactory, site: str) -> Iterator[Client]:
    program, data = os.environ.get("BROWSERD_BIN", "browserd"), tmp_path_factory.mktemp("daemon")
    daemon = serving(program, "serve", "--port=0", f"--data-dir={data}", LOOPBACK_ONLY)
    with daemon as address, Client(address) as client:
        with client.session(base_url=site) as page:
            page.navigate("/admin/")
            page.fill("label=Username", "ada")
            page.fill("label=Password", PASSWORD)
            page.click("text=Log in")
            page.save_state("ada")
        yield client


@pytest.fixture
def open_session(client: Client, site: str) -> Iterator[Opener]:
    """Makes sessions with the given settings. Unless those name another state, Ada is signed in."""
    with ExitStack() as sessions:

        def open_one(snapshot_name: str = "ada", **settings: Any) -> Session:
            return sessions.enter_context(client.session(base_url=site, snapshot_name=snapshot_name, **settings))

        yield open_one


@pytest.fixture
def page(open_session: Opener) -> Session:
    return open_session()
