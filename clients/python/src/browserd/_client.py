"""A connection to a daemon."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import grpc
from typing_extensions import Self

from ._actions import AsyncClientMethods, ClientMethods
from ._call import Call
from ._calling import AsyncCaller, Caller
from ._channels import Channels
from ._session import AsyncSession, PendingSession, Session
from ._settings import NoticeHandler, Settings

_POOL_TIMEOUT = 600.0
_RECONNECT_TIMEOUT = 30.0


class Client(ClientMethods):
    """A connection to a daemon, which threads may share.

    Args:
        address: `host:port` or a URL. Default: `BROWSERD_ADDR`, else `localhost:4444`.
        token: Default: `BROWSERD_TOKEN`.
        tls_ca: A PEM file of the certificates to trust for https. Default: `BROWSERD_TLS_CA`, else the public ones.
        pool_timeout: How many seconds to keep asking for a session while the pool is full.
        reconnect_timeout: How many seconds a call waits for a daemon that does not answer, as during a restart.
        on_notice: Gets the session's id and the text when something happened to it unasked, such as a crash.
            Default: a warning on the logger `browserd`.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls_ca: str | Path | None = None,
        pool_timeout: float = _POOL_TIMEOUT,
        reconnect_timeout: float = _RECONNECT_TIMEOUT,
        on_notice: NoticeHandler | None = None,
    ) -> None:
        settings = Settings(address, token, tls_ca, pool_timeout, reconnect_timeout, on_notice)
        self._caller = Caller(settings, Channels(lambda: settings.connect(grpc)))

    def attach(self, session_id: str) -> Session:
        """A handle on a session that exists already. Makes no call."""
        return Session(replace(self._caller, session_id=session_id))

    def close(self) -> None:
        """Closes the connection. Sessions that are still open live on in the daemon."""
        for channel in self._caller.channels.retire():
            channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *raised: object) -> None:
        self.close()

    def _open(self, call: Call[Any]) -> Session:
        return self.attach(self._caller.create_session(call))


class AsyncClient(AsyncClientMethods):
    """`Client` for asyncio, with the same arguments. Make it inside the event loop that uses it."""

    def __init__(
        self,
        address: str | None = None,
        *,
        token: str | None = None,
        tls_ca: str | Path | None = None,
        pool_timeout: float = _POOL_TIMEOUT,
        reconnect_timeout: float = _RECONNECT_TIMEOUT,
        on_notice: NoticeHandler | None = None,
    ) -> None:
        settings = Settings(address, token, tls_ca, pool_timeout, reconnect_timeout, on_notice)
        self._caller = AsyncCaller(settings, Channels(lambda: settings.connect(grpc.aio)))

    def attach(self, session_id: str) -> AsyncSession:
        """A handle on a session that exists already. Makes no call."""
        return AsyncSession(replace(self._caller, session_id=session_id))

    async def close(self) -> None:
        """Closes the connection. Sessions that are still open live on in the daemon."""
        for channel in self._caller.channels.retire():
            await channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self.close()

    def _open(self, call: Call[Any]) -> PendingSession:
        async def create() -> AsyncSession:
            return self.attach(await self._caller.create_session(call))

        return PendingSession(create)
