import os
import signal
import subprocess
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import pytest
from grpc import StatusCode

from browserd import Client, Session, Step, errors, step
from conftest import OFFLINE
from peers import scripted_daemon


@contextmanager
def serving(data: Path, port: str = "0") -> Iterator[str]:
    command = [os.environ["BROWSERD_BIN"], "serve", f"--port={port}", f"--data-dir={data}", OFFLINE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            assert daemon.stdout
            yield daemon.stdout.readline().split()[-1]
        finally:
            daemon.terminate()


def cut_off(page: Session, action: Step[Any, Any]) -> Future[Any]:
    """Kills the session's Chrome while the action runs, which must have the correlation id `cut`."""
    chrome = page.get_session().session.browser_pid
    assert chrome
    with ThreadPoolExecutor() as threads, closing(page.watch_events()) as events:
        running = threads.submit(page.call, action)
        next(event for event in events if event.correlation_id == "cut")
        os.kill(chrome, signal.SIGKILL)
    return running


@pytest.fixture
def lone_page(client: Client, form_url: str) -> Iterator[Session]:
    """It has a `dialog` element until its page is lost."""
    with client.session(dedicated_browser=True) as page:
        page.navigate(form_url)
        page.execute_js("document.body.append(document.createElement('dialog'))")
        yield page


def test_calls_wait_for_a_daemon_that_is_away_for_three_seconds(tmp_path: Path, form_url: str) -> None:
    with serving(tmp_path) as address:
        client = Client(address)
        page = client.session()
        page.navigate(form_url)
    with ThreadPoolExecutor() as threads, client:
        click = threads.submit(page.click, "#count")
        named = threads.submit(lambda: client.session(session_id="named"))
        with Client(address, reconnect_timeout=3) as impatient, pytest.raises(errors.UnreachableError):
            impatient.list_sessions()
        with serving(tmp_path, address.rpartition(":")[2]):
            click.result()
            assert (page.get_text("#clicks"), named.result().id) == ("1", "named")


def test_a_read_that_a_crash_cut_off_is_repeated(lone_page: Session) -> None:
    read = cut_off(lone_page, step.wait_for("dialog", state="detached", correlation_id="cut", timeout_ms=30_000))
    assert "restored" in read.result().notice


@pytest.mark.parametrize(
    "action",
    [
        step.click("dialog", correlation_id="cut", timeout_ms=30_000),
        step.wait_for(script="!document.querySelector('dialog')", correlation_id="cut", timeout_ms=30_000),
    ],
    ids=["click", "script"],
)
def test_what_may_act_is_not_repeated_after_a_crash(lone_page: Session, action: Step[Any, Any]) -> None:
    assert isinstance(cut_off(lone_page, action).exception(), errors.BrowserCrashedError)


def test_a_read_that_always_crashes_is_given_up() -> None:
    with (
        scripted_daemon(*[(StatusCode.ABORTED, "BROWSER_CRASHED")] * 3) as address,
        Client(address) as client,
        pytest.raises(errors.BrowserCrashedError),
    ):
        client.attach("a").get_text("h1")
