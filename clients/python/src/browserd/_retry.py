"""Decides whether a failed call is sent again, and when."""

import random
import time

from .errors import BrowserdError, PoolExhaustedError, UnavailableError, UnreachableError

_PAUSES = (0.1, 0.2, 0.4, 0.8)


class Retries:
    """The retries of one call."""

    def __init__(self, repeatable: bool, pool_timeout: float) -> None:
        self.in_doubt = False
        """An attempt got no answer, so it may have acted."""
        self._repeatable = repeatable
        self._pauses = iter(_PAUSES)
        self._pool_deadline = time.monotonic() + pool_timeout

    def pause_after(self, error: BrowserdError) -> float:
        """The seconds to wait before the next attempt. Raises `error` if there is to be none."""
        pause = self._pause(error)
        if pause is None:
            if self.in_doubt and error.input == "not_sent":
                error.input = "unknown"
            raise error from None
        return pause

    def _pause(self, error: BrowserdError) -> float | None:
        if isinstance(error, UnreachableError):
            self.in_doubt = True
            return next(self._pauses, None) if self._repeatable else None
        if error.input != "not_sent":
            return None
        if isinstance(error, UnavailableError):
            return next(self._pauses, None)
        time_left = self._pool_deadline - time.monotonic()
        if isinstance(error, PoolExhaustedError) and error.retry_after is not None and time_left > 0:
            # Spread out, so that waiting jobs do not all return at once.
            return min(error.retry_after * random.uniform(1, 1.5), time_left)
        return None
