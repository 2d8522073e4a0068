"""Where the daemon is, and how to connect to it."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc

NoticeHandler = Callable[[str, str], None]

_CHANNEL_OPTIONS = [
    # Twice the daemon's limit, which counts a reply's content and not its framing.
    ("grpc.max_receive_message_length", 128 << 20),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    # Otherwise all channels share one connection, with its limit on calls and its past failures.
    ("grpc.use_local_subchannel_pool", 1),
    # Calls have no deadline of their own, so pings have to find a dead connection.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Settings:
    def __init__(
        self,
        address: str | None,
        token: str | None,
        tls_ca: str | Path | None,
        pool_timeout: float,
        reconnect_timeout: float,
        on_notice: NoticeHandler | None,
    ) -> None:
        self.address = address or os.environ.get("BROWSERD_ADDR") or "localhost:4444"
        token = (os.environ.get("BROWSERD_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("a token is one line of ASCII")
        self.metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self.tls_ca = tls_ca or os.environ.get("BROWSERD_TLS_CA")
        self.pool_timeout = pool_timeout
        self.reconnect_timeout = reconnect_timeout
        self.on_notice = on_notice or _log_notice

    def connect(self, channels: Any) -> Any:
        """`channels` is `grpc` or `grpc.aio`. The connection is made by the first call."""
        url = urlsplit(self.address if "://" in self.address else f"http://{self.address}")
        if url.scheme not in ("http", "https") or not url.hostname or url.username:
            raise ValueError(f"{self.address} is neither host:port nor an http or https URL")
        secure = url.scheme == "https"
        target = f"dns:///{url.netloc}" if url.port else f"dns:///{url.netloc}:{443 if secure else 80}"
        is_local = url.hostname in ("localhost", "127.0.0.1", "::1")
        options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local))]
        if secure:
            trusted = Path(self.tls_ca).read_text("utf-8-sig").encode() if self.tls_ca else None
            return channels.secure_channel(target, grpc.ssl_channel_credentials(trusted), options)
        return channels.insecure_channel(target, options)


def _log_notice(session_id: str, notice: str) -> None:
    logging.getLogger("browserd").warning("session %s: %s", session_id, notice)
