"""Sends calls, with and without asyncio."""

import asyncio
import time
import uuid
from collections.abc import AsyncGenerator, Generator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import grpc

from . import pb
from ._batch import batch_results, step_replies
from ._call import Call, Rpc
from ._channels import Channels
from ._files import save_reply
from ._newest import newest, newest_async
from ._retry import Retries
from ._settings import Settings
from ._status import from_rpc_error
from .errors import BrowserCrashedError, SessionExistsError

# pytest then shows a failure at the test's own line, without the client's frames.
__tracebackhide__ = True

T = TypeVar("T")


@dataclass(frozen=True)
class _BaseCaller:
    settings: Settings
    channels: Channels
    session_id: str = ""

    def _retries(self, repeatable: bool, only_reads: bool = False) -> Retries:
        return Retries(self.settings, repeatable, only_reads)

    def _start(self, channel: Any, rpc: Rpc, request: Any, *, streams: bool = False) -> Any:
        method = channel.unary_stream if streams else channel.unary_unary
        send = method(rpc.path, rpc.request_type.SerializeToString, rpc.reply_type.FromString)
        return send(request, metadata=self.settings.metadata)

    def _prepare_retry(self, retries: Retries, request: Any, failure: grpc.RpcError) -> float:
        """Returns the seconds to wait first, or raises the failure if there is to be no retry."""
        error = from_rpc_error(failure, self.settings.address)
        pause = retries.pause_after(error)
        if isinstance(error, BrowserCrashedError) and hasattr(request, "options"):
            # Under the old id, the daemon would answer with the same failure.
            request.options.request_id = uuid.uuid4().hex
        return pause

    def _report_notices(self, reply: Any) -> Any:
        for part in (reply, *(step_replies(reply) if isinstance(reply, pb.BatchResponse) else ())):
            if notice := getattr(part, "notice", ""):
                self.settings.on_notice(self.session_id, notice)
        return reply

    def _creation(self, call: Call[Any]) -> tuple[Any, Retries]:
        """CreateSession has no request id. An id that nobody else can know does that job."""
        chosen = call._request.session_id
        return call._request_for(chosen or uuid.uuid4().hex), self._retries(repeatable=not chosen)


def _skips_old(call: Call[Any]) -> bool:
    return call._rpc.reply_type is pb.WatchScreenResponse


def _save(call: Call[Any], reply: Any) -> Any:
    """Writes the files that the call or its steps ask for, and returns the reply."""
    if call._path is not None:
        save_reply(reply, call._path)
    if isinstance(reply, pb.BatchResponse):
        for step, answer in zip(call._steps, step_replies(reply), strict=False):
            _save(step, answer)
    return reply


def _result(call: Call[T], reply: Any) -> T:
    return cast(T, batch_results(call._steps, reply) if isinstance(reply, pb.BatchResponse) else call._result(reply))


class Caller(_BaseCaller):
    def run(self, call: Call[T]) -> T:
        return _result(call, self.reply(call))

    def reply(self, call: Call[Any]) -> Any:
        retries = self._retries(call._rpc.repeatable, call._only_reads)
        return _save(call, self._send(call._rpc, call._request_for(self.session_id), retries))

    def create_session(self, call: Call[Any]) -> str:
        request, retries = self._creation(call)
        try:
            self._send(call._rpc, request, retries)
        except SessionExistsError:
            if not retries.in_doubt:
                raise
        return str(request.session_id)

    def stream(self, call: Call[T]) -> Generator[T, None, None]:
        request, retries = call._request_for(self.session_id), self._retries(repeatable=True)
        begun = False
        with self.channels.borrow() as channel:
            while True:
                replies = self._start(channel, call._rpc, request, streams=True)
                try:
                    for reply in newest(replies) if _skips_old(call) else replies:
                        begun = True
                        yield self._report_notices(reply)
                    return
                except grpc.RpcError as failure:
                    if begun:
                        raise from_rpc_error(failure, self.settings.address) from None
                    time.sleep(self._prepare_retry(retries, request, failure))
                finally:
                    replies.cancel()

    def _send(self, rpc: Rpc, request: Any, retries: Retries) -> Any:
        while True:
            try:
                with self.channels.borrow() as channel:
                    return self._report_notices(self._start(channel, rpc, request))
            except grpc.RpcError as failure:
                time.sleep(self._prepare_retry(retries, request, failure))


class AsyncCaller(_BaseCaller):
    async def run(self, call: Call[T]) -> T:
        return _result(call, await self.reply(call))

    async def reply(self, call: Call[Any]) -> Any:
        retries = self._retries(call._rpc.repeatable, call._only_reads)
        return _save(call, await self._send(call._rpc, call._request_for(self.session_id), retries))

    async def create_session(self, call: Call[Any]) -> str:
        request, retries = self._creation(call)
        try:
            await self._send(call._rpc, request, retries)
        except SessionExistsError:
            if not retries.in_doubt:
                raise
        return str(request.session_id)

    async def stream(self, call: Call[T]) -> AsyncGenerator[T, None]:
        request, retries = call._request_for(self.session_id), self._retries(repeatable=True)
        begun = False
        with self.channels.borrow() as channel:
            while True:
                replies = self._start(channel, call._rpc, request, streams=True)
                try:
                    async for reply in newest_async(replies) if _skips_old(call) else replies:
                        begun = True
                        yield self._report_notices(reply)
                    return
                except grpc.RpcError as failure:
                    if begun:
                        raise from_rpc_error(failure, self.settings.address) from None
                    await asyncio.sleep(self._prepare_retry(retries, request, failure))
                finally:
                    replies.cancel()

    async def _send(self, rpc: Rpc, request: Any, retries: Retries) -> Any:
        while True:
            try:
                with self.channels.borrow() as channel:
                    return self._report_notices(await self._start(channel, rpc, request))
            except grpc.RpcError as failure:
                await asyncio.sleep(self._prepare_retry(retries, request, failure))
