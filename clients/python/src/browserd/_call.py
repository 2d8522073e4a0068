"""A call as a value: which RPC, and its request."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from . import pb
from ._convert import fill, plain
from ._extraction import Extraction
from ._files import image_format

Result = TypeVar("Result", covariant=True)
Reply = TypeVar("Reply", covariant=True)

_STEP_FIELDS = {field.message_type: field.name for field in pb.Step.DESCRIPTOR.fields}


@dataclass(frozen=True)
class Rpc:
    path: str
    request_type: Any
    reply_type: Any
    repeatable: bool = False
    """Sending it again cannot act twice."""
    reads: bool = False
    """It changes nothing, so it may run anew after a crash."""
    plain: bool = False
    """Its result is the reply's `value`."""
    saves: bool = False
    """Its argument `path` is no field of the request, but the file to which the reply is saved."""


class Call(Generic[Result]):
    def __init__(self, rpc: Rpc, arguments: Mapping[str, Any]) -> None:
        self._rpc, self._request = rpc, rpc.request_type()
        self._steps: list[Step[Any, Any]] = []
        arguments = dict(arguments)
        path = arguments.pop("path", None) if rpc.saves else None
        self._path = None if path is None else Path(path)
        own_fields = self._request.DESCRIPTOR.fields_by_name
        own = {name: value for name, value in arguments.items() if name in own_fields}
        if rpc.request_type is pb.BatchRequest:
            self._steps = list(own["steps"])
            own["steps"] = [_step_fields(step) for step in self._steps]
        if rpc.request_type is pb.ScreenshotRequest:
            # The daemon would otherwise keep a large picture within gRPC's default limit, as a JPEG.
            own["format"] = own.get("format") or image_format(self._path)
        fill(self._request, own)
        if "options" in own_fields:
            fill(self._request.options, {name: value for name, value in arguments.items() if name not in own})

    @property
    def _only_reads(self) -> bool:
        """The script of a WaitFor could change the page."""
        return self._rpc.reads and not getattr(self._request, "script", "")

    def _request_for(self, session_id: str) -> Any:
        """A copy, because one step may be sent many times and to many sessions."""
        request = self._rpc.request_type()
        request.CopyFrom(self._request)
        if session_id:
            request.session_id = session_id
        if hasattr(request, "options") and not request.options.request_id:
            request.options.request_id = uuid.uuid4().hex
        return request

    def _result(self, reply: Any) -> Any:
        if isinstance(reply, pb.ExtractResponse):
            return Extraction._from_reply(reply)
        return plain(reply.value) if self._rpc.plain else reply


class Step(Call[Result], Generic[Result, Reply]):
    """An action and its arguments, made by a function of `browserd.step`. It can be used any number of times."""

    def __repr__(self) -> str:
        return f"<Step {_STEP_FIELDS[self._request.DESCRIPTOR]}>"


def bind(
    positional: Sequence[str], required: Sequence[str], args: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any]:
    """Names the arguments of an action whose optional first position may be left out."""
    missing = [name for name in required if name not in named]
    names = missing if len(args) == len(missing) else positional[: len(args)]
    if len(args) > len(positional) or len(args) < len(missing) or named.keys() & names:
        raise TypeError(f"expected ({', '.join(positional)}) or ({', '.join(required)})")
    return {**dict(zip(names, args, strict=True)), **named}


def _step_fields(step: object) -> dict[str, Any]:
    if not isinstance(step, Step):
        raise TypeError(f"a batch takes steps such as step.click(...), not {type(step).__name__}")
    return {_STEP_FIELDS[step._request.DESCRIPTOR]: step._request}
