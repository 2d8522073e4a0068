"""The binaries in BROWSERD_BIN_DIR, on a port and in folders that belong to one test."""

import json
import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

BIN = Path(os.environ["BROWSERD_BIN_DIR"]).resolve()
# Only a failing test waits this out.
WAIT_TIMEOUT = 60
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


class Machine:
    """A place where a daemon may run, whoever starts it."""

    def __init__(self, home: Path) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.program = str(BIN / "browserd")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("BROWSERD_")}
        self.env |= {name: os.environ[name] for name in ["BROWSERD_CHROME"] if name in os.environ}
        self.env |= {
            "BROWSERD_PORT": str(self.port),
            "BROWSERD_DATA_DIR": str(home / "data"),
            "BROWSERD_CHROME_ARG": f"{os.environ.get('BROWSERD_CHROME_ARG', '')}\n{LOOPBACK_ONLY}".strip(),
        }

    def cli(self, *arguments: str) -> str:
        """Runs a command that must succeed. Like the bridge, it starts the daemon if none runs."""
        command = [self.program, *arguments]
        return subprocess.run(command, env=self.env, check=True, stdout=subprocess.PIPE, text=True).stdout

    def bridge(self, *arguments: str) -> Client:
        command = StdioServerParameters(command=str(BIN / "browserd-mcp"), args=list(arguments), env=self.env)
        return Client(command, read_timeout_seconds=2 * WAIT_TIMEOUT)

    def http(self) -> Client:
        self.cli("list_sessions")
        return Client(f"{self.url}/mcp", read_timeout_seconds=2 * WAIT_TIMEOUT)

    def is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def sessions(self) -> list[dict[str, Any]]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{self.url}/api/sessions", timeout=WAIT_TIMEOUT) as reply:
            return json.load(reply)["sessions"]

    def stop_daemon(self) -> None:
        """The daemon is detached, so it is known only as the parent of its Chrome."""
        if not self.is_listening():
            return
        browser = json.loads(self.cli("create_session", "--json"))["browser_pid"]
        daemon = int(process_field(browser, "ppid"))
        assert process_field(daemon, "args") == f"{self.program} serve"
        os.kill(daemon, signal.SIGTERM)
        wait_until("the daemon has ended", lambda: process_field(daemon, "state")[:1] in ("", "Z"))


def process_field(pid: int, field: str) -> str:
    command = ["ps", "-ww", "-o", f"{field}=", "-p", str(pid)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def wait_until(what: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + WAIT_TIMEOUT
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)


async def call(client: Client, tool: str, **arguments: object) -> str:
    """The text of a call that must succeed."""
    result = await client.call_tool(tool, {"timeout_ms": WAIT_TIMEOUT * 500, **arguments})
    assert not result.is_error, result.content
    return result.content[0].text
