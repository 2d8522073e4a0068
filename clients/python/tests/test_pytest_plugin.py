import os
import socket
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from browserd import Client
from conftest import OFFLINE

TESTS = """
def test_passes(page):
    page.navigate("/form.html")
    page.expect("h1", text="Sign up")

def test_fails(page, new_page):
    new_page().close()
    page.navigate("/form.html")
    page.expect("h1", text="Sign off", timeout_ms=500)
"""


@pytest.fixture(autouse=True)
def project(pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch, form_url: str) -> None:
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "src"))
    site = form_url.removesuffix("/form.html")
    pytester.makeini(f"[pytest]\naddopts = -p browserd.pytest_plugin\nbrowserd_base_url = {site}")
    pytester.makepyfile(TESTS)


@pytest.fixture
def unanswered(monkeypatch: pytest.MonkeyPatch) -> Iterator[int]:
    """Makes the plugin look for a daemon on a port that is held here, where none can be."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.delenv("BROWSERD_ADDR")
        monkeypatch.setenv("BROWSERD_PORT", str(held.getsockname()[1]))
        monkeypatch.setenv("BROWSERD_CHROME_ARG", OFFLINE.removeprefix("--chrome-arg="))
        yield held.getsockname()[1]


def test_only_a_failure_leaves_a_screenshot_and_a_trace(pytester: pytest.Pytester, client: Client) -> None:
    result = pytester.runpytest_subprocess(timeout=120)
    result.assert_outcomes(passed=1, failed=1)
    [folder] = (pytester.path / "test-results").iterdir()
    result.stdout.fnmatch_lines(["screenshot: *test_fails*.png", "trace: *test_fails*.zip", "no screenshot: *"])
    result.stdout.no_fnmatch_line("*/src/browserd/*")
    assert (folder / "screenshot.png").read_bytes().startswith(b"\x89PNG")
    with zipfile.ZipFile(folder / "trace.zip") as trace:
        assert any(b"Sign off" in trace.read(name) for name in trace.namelist())
    assert not client.list_sessions().sessions


def test_a_daemon_on_the_local_port_is_used(
    pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch, address: str
) -> None:
    monkeypatch.delenv("BROWSERD_ADDR")
    monkeypatch.setenv("BROWSERD_PORT", address.rpartition(":")[2])
    monkeypatch.setenv("BROWSERD_BIN", "absent-program")
    flags = ["--browserd-no-trace", "--browserd-output=shots"]
    pytester.runpytest_subprocess(*flags, timeout=120).assert_outcomes(passed=1, failed=1)
    assert [path.name for path in pytester.path.glob("shots/*/*")] == ["screenshot.png"]


def test_a_daemon_is_started_and_stopped_if_none_runs(pytester: pytest.Pytester, unanswered: int) -> None:
    records_chrome = """
        def test_settings(page):
            session = page.get_session().session
            assert session.base_url == "http://localhost:1/"
            open("chrome.pid", "w").write(str(session.browser_pid))
    """
    pytester.makepyfile(records_chrome)
    pytester.runpytest_subprocess("--browserd-base-url=http://localhost:1", timeout=120).assert_outcomes(passed=1)
    with pytest.raises(ProcessLookupError):
        os.kill(int((pytester.path / "chrome.pid").read_text()), 0)


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("BROWSERD_BIN", "absent-program", "absent-program was not found"),
        ("BROWSERD_MAX_SESSIONS", "many", "did not start: *many"),
        ("BROWSERD_ADDR", "127.0.0.1:{}", "cannot use the daemon at 127.0.0.1"),
    ],
)
def test_a_daemon_that_cannot_be_had_is_explained(
    pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch, unanswered: int, variable: str, value: str, message: str
) -> None:
    monkeypatch.setenv(variable, value.format(unanswered))
    result = pytester.runpytest_subprocess(timeout=120)
    result.assert_outcomes(errors=2)
    result.stdout.fnmatch_lines([f"*{message}*"])
