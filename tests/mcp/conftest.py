import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from mcp import Client

from harness import Machine

PAGE = b"""<!doctype html><title>Greeter</title><link rel=icon href=data:,>
<label>Name <input id=who></label> <button onclick="said.textContent = 'Hello, ' + who.value">Greet</button>
<p id=said>Nobody yet</p>"""


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(PAGE)


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(scope="session")
def site() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Greeter) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def machine(tmp_path: Path) -> Iterator[Machine]:
    machine = Machine(tmp_path)
    yield machine
    machine.stop_daemon()


@pytest.fixture(params=["stdio", "http"])
def connect(request: pytest.FixtureRequest, machine: Machine) -> Callable[[], Client]:
    """Makes a client, over each transport in turn, of a session that lasts."""
    return machine.http if request.param == "http" else lambda: machine.bridge("--session", "lasting")
