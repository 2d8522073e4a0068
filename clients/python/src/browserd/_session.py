"""A handle on one session."""

from collections.abc import Awaitable, Callable, Generator, Iterator
from contextlib import aclosing, closing, contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from typing_extensions import Self, Unpack

from . import pb
from ._actions import AsyncSessionMethods, SessionMethods
from ._call import Call, Rpc, Step
from ._calling import AsyncCaller, Caller
from ._files import StrPath, replacing
from .errors import BrowserdError, SessionNotFoundError
from .step import Options

Reply = TypeVar("Reply")

_CLOSE: Call[Any] = Call(
    Rpc("/browserd.v1.SessionService/CloseSession", pb.CloseSessionRequest, pb.CloseSessionResponse, repeatable=True),
    {},
)


class Session(SessionMethods):
    """An isolated browser profile, with a method for each action. Leaving its `with` block closes it."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @property
    def id(self) -> str:
        """Names the session to `Client.attach`, in any process."""
        return self._caller.session_id

    def call(self, step: Step[Any, Reply]) -> Reply:
        """Runs one step and returns its whole reply, where the method would return a plain value."""
        return cast(Reply, self._caller.reply(step))

    def fork(self, count: int = 1, **options: Unpack[Options]) -> list["Session"]:
        """Makes isolated copies of the session, as `fork_session` does, and returns them ready to act."""
        copies = self.fork_session(count, **options).sessions
        return [Session(replace(self._caller, session_id=copy.id)) for copy in copies]

    def save_download(self, path: StrPath, download_id: str | None = None, **options: Unpack[Options]) -> pb.Download:
        """Writes what `read_download` gives to a file, which appears only once it is whole."""
        download = pb.Download()
        with replacing(path) as file, closing(self.read_download(download_id, **options)) as pieces:
            for piece in pieces:
                download.MergeFrom(piece.download)
                file.write(piece.data)
        return download

    def close(self) -> None:
        """Ends the session and discards its data. Does nothing if it is gone already."""
        with suppress(SessionNotFoundError):
            self._caller.reply(_CLOSE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        with _yielding_to(raised):
            self.close()

    def __repr__(self) -> str:
        return f"<Session {self.id}>"


class AsyncSession(AsyncSessionMethods):
    """An isolated browser profile, with a method for each action. Leaving its `async with` block closes it."""

    def __init__(self, caller: AsyncCaller) -> None:
        self._caller = caller

    @property
    def id(self) -> str:
        """Names the session to `AsyncClient.attach`, in any process."""
        return self._caller.session_id

    async def call(self, step: Step[Any, Reply]) -> Reply:
        """Runs one step and returns its whole reply, where the method would return a plain value."""
        return cast(Reply, await self._caller.reply(step))

    async def fork(self, count: int = 1, **options: Unpack[Options]) -> list["AsyncSession"]:
        """Makes isolated copies of the session, as `fork_session` does, and returns them ready to act."""
        copies = (await self.fork_session(count, **options)).sessions
        return [AsyncSession(replace(self._caller, session_id=copy.id)) for copy in copies]

    async def save_download(
        self, path: StrPath, download_id: str | None = None, **options: Unpack[Options]
    ) -> pb.Download:
        """Writes what `read_download` gives to a file, which appears only once it is whole."""
        download = pb.Download()
        with replacing(path) as file:
            async with aclosing(self.read_download(download_id, **options)) as pieces:
                async for piece in pieces:
                    download.MergeFrom(piece.download)
                    file.write(piece.data)
        return download

    async def close(self) -> None:
        """Ends the session and discards its data. Does nothing if it is gone already."""
        with suppress(SessionNotFoundError):
            await self._caller.reply(_CLOSE)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        with _yielding_to(raised):
            await self.close()

    def __repr__(self) -> str:
        return f"<AsyncSession {self.id}>"


class PendingSession:
    """A session yet to be made: use it with `async with`, or await it and close it yourself."""

    def __init__(self, create: Callable[[], Awaitable[AsyncSession]]) -> None:
        self._create = create

    def __await__(self) -> Generator[Any, None, AsyncSession]:
        return self._create().__await__()

    async def __aenter__(self) -> AsyncSession:
        self._session = await self
        return self._session

    async def __aexit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        await self._session.__aexit__(kind, raised, traceback)


@contextmanager
def _yielding_to(raised: BaseException | None) -> Iterator[None]:
    """A failure to close must not replace the error that ended the block."""
    try:
        yield
    except BrowserdError:
        if raised is None:
            raise
