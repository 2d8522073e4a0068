"""Turns a failure on the wire into an exception."""

from typing import Any

import grpc
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status

from .errors import BrowserdError, UnreachableError

_BY_CODE = {kind._code: kind for kind in BrowserdError.__subclasses__()}
_BY_REASON = {known.reason: known for kind in _BY_CODE.values() for known in (kind, *kind.__subclasses__())}


def make_error(reason: str, message: str, input: str, code: int | None = None) -> BrowserdError:
    error = (_BY_REASON.get(reason) or _BY_CODE.get(code, BrowserdError))(message)
    error.reason, error.input = reason or error.reason, input or "unknown"
    return error


def from_rpc_error(failure: grpc.RpcError, address: str) -> BrowserdError:
    info, retry = ErrorInfo(), RetryInfo()
    trailers: Any = failure.trailing_metadata() or ()
    details = next((value for key, value in trailers if key == "grpc-status-details-bin"), b"")
    for detail in Status.FromString(details).details:
        detail.Unpack(info if detail.Is(ErrorInfo.DESCRIPTOR) else retry)
    if not info.reason and failure.code() == grpc.StatusCode.UNAVAILABLE:
        return _unreachable(failure.details() or "", address)
    error = make_error(info.reason, failure.details() or "", info.metadata.get("input", ""), failure.code().value[0])
    if retry.HasField("retry_delay"):
        error.retry_after = retry.retry_delay.ToTimedelta().total_seconds()
    return error


def _unreachable(cause: str, address: str) -> UnreachableError:
    if "certificate" in cause.lower():
        error = UnreachableError(f"no secure connection to {address}: {cause}")
        error._permanent = True
    else:
        error = UnreachableError(f"no daemon answers at {address}; start one with `browserd serve`")
    # Only its wording tells that gRPC had no connection on which to send the call.
    if cause.startswith("failed to connect to all addresses"):
        error.input = "not_sent"
    return error
