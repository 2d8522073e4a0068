"""Starts the site, and signs in once for all tests. browserd's plugin provides the daemon, `page` and `new_page`."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from browserd import Client
from browserd.types import SessionSettings
from site_under_test import PASSWORD


@pytest.fixture(scope="session")
def site(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    command = [
        sys.executable,
        str(Path(__file__).with_name("site_under_test.py")),
        str(tmp_path_factory.mktemp("site")),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def browserd_base_url(site: str) -> str:
    return site


@pytest.fixture(scope="session")
def browserd_settings(browserd_client: Client, site: str) -> SessionSettings:
    """Ada is signed in, unless a test names another state."""
    with browserd_client.session(base_url=site) as page:
        page.navigate("/admin/")
        page.fill("label=Username", "ada")
        page.fill("label=Password", PASSWORD)
        page.click("text=Log in")
        page.save_state("example-ada")
    return {"snapshot_name": "example-ada"}
