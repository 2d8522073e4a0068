"""Stand-ins for what a healthy daemon on a healthy network never does."""

import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any

import grpc
from google.protobuf.message import Message
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status

LOST = "lose-this-reply"

Refusal = tuple[grpc.StatusCode, str]


@contextmanager
def lossy_proxy(upstream: str) -> Iterator[str]:
    """Cuts the connection in place of the first reply that contains LOST, and insists that one came."""
    host, _, port = upstream.rpartition(":")
    dropped = threading.Event()

    def pump(source: socket.socket, sink: socket.socket, lossy: bool) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                if lossy and LOST.encode() in data and not dropped.is_set():
                    dropped.set()
                    break
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Relay(BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((host, int(port))) as daemon:
                threading.Thread(target=pump, args=(self.request, daemon, False), daemon=True).start()
                pump(daemon, self.request, lossy=True)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{proxy.server_address[1]}"
        proxy.shutdown()
    assert dropped.is_set()


@contextmanager
def scripted_daemon(*answers: Message | Refusal) -> Iterator[str]:
    """Gives these answers in order, whatever is asked, and insists that all were asked for."""
    remaining = list(answers)

    def answer(request: bytes, context: grpc.ServicerContext) -> bytes:
        scripted = remaining.pop(0)
        if isinstance(scripted, Message):
            return scripted.SerializeToString()
        code, reason = scripted
        status = Status(code=code.value[0])
        status.details.add().Pack(ErrorInfo(reason=reason, domain="browserd", metadata={"input": "not_sent"}))
        status.details.add().Pack(RetryInfo(retry_delay={"nanos": 1_000_000}))
        context.set_trailing_metadata((("grpc-status-details-bin", status.SerializeToString()),))
        context.abort(code, "refused")

    class EveryMethod(grpc.GenericRpcHandler):
        def service(self, handler_call_details: grpc.HandlerCallDetails) -> Any:
            return grpc.unary_unary_rpc_method_handler(answer)

    server = grpc.server(ThreadPoolExecutor(1), [EveryMethod()])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)
    assert not remaining
