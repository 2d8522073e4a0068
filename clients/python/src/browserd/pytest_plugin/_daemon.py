"""Finds a daemon for a test run, or starts one."""

import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from .. import BrowserdError, Client

_STOP_TIMEOUT = 60


@contextmanager
def daemon_address(folder: Path, own: bool) -> Iterator[str]:
    """With `own`, or if no daemon is running, starts one that keeps its data and its log in `folder`."""
    running = None if own else _running_daemon()
    if running:
        _check(running)
        yield running
    else:
        with _started_daemon(folder) as address:
            yield address


def _running_daemon() -> str | None:
    """A daemon that `BROWSERD_ADDR` names is never replaced, since its saved logins may be what the tests need."""
    if named := os.environ.get("BROWSERD_ADDR"):
        return named
    port = int(os.environ.get("BROWSERD_PORT") or 4444)
    try:
        with socket.create_connection(("127.0.0.1", port), timeout=2):
            return f"127.0.0.1:{port}"
    except OSError:
        return None


def _check(address: str) -> None:
    """Fails once for the whole run, where each test would otherwise wait for the daemon in turn."""
    try:
        with Client(address, reconnect_timeout=2) as client:
            client.list_sessions(page_size=1)
    except BrowserdError as error:
        problem = f"cannot use the daemon at {address}: {error}. --browserd-own-daemon starts one for the tests."
        raise pytest.fail.Exception(problem, pytrace=False) from None


@contextmanager
def _started_daemon(folder: Path) -> Iterator[str]:
    name = os.environ.get("BROWSERD_BIN") or "browserd"
    program = shutil.which(name)
    if not program:
        pytest.fail(f"cannot start a daemon: {name} was not found. Put it on PATH, or set BROWSERD_BIN.", pytrace=False)
    command = [program, "serve", "--port=0", f"--data-dir={folder / 'data'}"]
    log = folder / "daemon.log"
    with log.open("w") as errors, subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as daemon:
        try:
            greeting = daemon.stdout.readline().split() if daemon.stdout else []
            if not greeting:
                pytest.fail(f"{program} did not start: {log.read_text().strip()}", pytrace=False)
            yield greeting[-1]
        finally:
            daemon.terminate()
            try:
                daemon.wait(_STOP_TIMEOUT)
            except subprocess.TimeoutExpired:
                daemon.kill()
