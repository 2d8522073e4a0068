"""A client's connections, of which it opens as many as its calls need."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

# The daemon serves 200 calls at a time on one connection, and gRPC makes any more wait unseen.
_CALLS_PER_CHANNEL = 100


@dataclass
class _Use:
    channel: Any
    calls: int = 0


class Channels:
    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect
        self._uses = [_Use(connect())]
        self._retired = False
        # The garbage collector may end a stream while this very thread holds the lock.
        self._lock = threading.RLock()

    @contextmanager
    def borrow(self) -> Iterator[Any]:
        """Lends a channel that has room for one more call, or a closed one if the client is closed."""
        with self._lock:
            use = next((use for use in self._uses if use.calls < _CALLS_PER_CHANNEL or self._retired), None)
            if use is None:
                use = _Use(self._connect())
                self._uses.append(use)
            use.calls += 1
        try:
            yield use.channel
        finally:
            with self._lock:
                use.calls -= 1

    def retire(self) -> list[Any]:
        """Opens no more channels, and returns those that the caller has to close."""
        with self._lock:
            self._retired = True
            return [use.channel for use in self._uses]
