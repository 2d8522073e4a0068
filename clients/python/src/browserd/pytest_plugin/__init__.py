"""Fixtures for browser tests. pytest loads them by itself once the package is installed."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from typing import Any, Protocol

import pytest
from typing_extensions import Unpack

from .. import Client, Session
from ..types import SessionSettings
from ._daemon import daemon_address
from ._failures import folder_for, save_evidence

_SESSIONS = pytest.StashKey[list[Session]]()


class NewPage(Protocol):
    """The type of the fixture `new_page`."""

    def __call__(self, **settings: Unpack[SessionSettings]) -> Session: ...


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("browserd")
    group.addoption("--browserd-base-url", metavar="URL", help="the site for URLs that start with /")
    group.addoption(
        "--browserd-output",
        metavar="DIR",
        default="test-results",
        help="where the screenshots and traces of failed tests go (default: test-results)",
    )
    group.addoption("--browserd-no-trace", action="store_true", help="record no traces, which makes tests faster")
    group.addoption("--browserd-own-daemon", action="store_true", help="start a daemon even if one is running")
    parser.addini("browserd_base_url", "the default of --browserd-base-url")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    """Saves the evidence here, because a fixture's teardown could change the page first."""
    report = (yield).get_result()
    sessions = item.stash.get(_SESSIONS, [])
    if report.failed and report.when != "teardown" and sessions:
        output = item.config.invocation_params.dir / item.config.getoption("browserd_output")
        traced = not item.config.getoption("browserd_no_trace")
        lines = save_evidence(sessions, folder_for(output, item.nodeid), traced)
        report.sections.append(("browserd", "\n".join(lines)))


@pytest.fixture(scope="session")
def browserd_client(pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    """A client of the daemon that is running, or else of one that lasts as long as the tests."""
    own = pytestconfig.getoption("browserd_own_daemon")
    with daemon_address(tmp_path_factory.mktemp("browserd"), own) as address, Client(address) as client:
        yield client


@pytest.fixture(scope="session")
def browserd_base_url(pytestconfig: pytest.Config) -> str | None:
    """The site for URLs that start with `/`. Override it if the tests start the site themselves."""
    return pytestconfig.getoption("browserd_base_url") or pytestconfig.getini("browserd_base_url") or None


@pytest.fixture
def browserd_settings() -> SessionSettings:
    """The settings of every test's sessions. Override it to give them a saved login or a device, for example."""
    return {}


@pytest.fixture
def new_page(
    request: pytest.FixtureRequest,
    browserd_client: Client,
    browserd_base_url: str | None,
    browserd_settings: SessionSettings,
) -> Iterator[NewPage]:
    """Makes sessions that end with the test. Its arguments win over `browserd_settings`."""
    sessions: list[Session] = []
    request.node.stash[_SESSIONS] = sessions
    with ExitStack() as closing:

        def make(**settings: Unpack[SessionSettings]) -> Session:
            merged: SessionSettings = {"base_url": browserd_base_url, **browserd_settings, **settings}
            session = closing.enter_context(browserd_client.session(**merged))
            sessions.append(session)
            if not request.config.getoption("browserd_no_trace"):
                session.start_trace()
            return session

        yield make


@pytest.fixture
def page(new_page: NewPage) -> Session:
    """A fresh session for this test alone."""
    return new_page()
