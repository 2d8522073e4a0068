"""Decides whether a failed call is sent again, and when."""

import random
import time

from ._settings import Settings
from .errors import BrowserCrashedError, BrowserdError, PoolExhaustedError, UnavailableError, UnreachableError

# pytest then shows a failure at the test's own line, without the client's frames.
__tracebackhide__ = True

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 0.8
# A page that crashes whenever it is read must not be read for ever.
_REPEATS_AFTER_CRASH = 2


class Retries:
    """The retries of one call."""

    def __init__(self, settings: Settings, repeatable: bool, only_reads: bool) -> None:
        self.in_doubt = False
        """An attempt got no answer, so it may have acted."""
        self._repeatable = repeatable
        self._crashes_left = _REPEATS_AFTER_CRASH if only_reads else 0
        self._pool_deadline = time.monotonic() + settings.pool_timeout
        self._reconnect_timeout = settings.reconnect_timeout
        self._away_since: float | None = None

    def pause_after(self, error: BrowserdError) -> float:
        """The seconds to wait before the next attempt. Raises `error` if there is to be none."""
        pause = self._pause(error)
        if pause is None:
            if self.in_doubt and error.input == "not_sent":
                error.input = "unknown"
            raise error from None
        return pause

    def _pause(self, error: BrowserdError) -> float | None:
        safe = error.input == "not_sent"
        if isinstance(error, UnreachableError) and not safe:
            self.in_doubt, safe = True, self._repeatable
        if isinstance(error, UnavailableError):
            return self._pause_for_daemon() if safe and not error._permanent else None
        self._away_since = None
        if isinstance(error, BrowserCrashedError) and self._crashes_left:
            self._crashes_left -= 1
            return _FIRST_PAUSE
        time_left = self._pool_deadline - time.monotonic()
        if safe and isinstance(error, PoolExhaustedError) and error.retry_after is not None and time_left > 0:
            # Spread out, so that waiting jobs do not all return at once.
            return min(error.retry_after * random.uniform(1, 1.5), time_left)
        return None

    def _pause_for_daemon(self) -> float | None:
        """The wait is counted from the first failure, since the call may have run for long before it."""
        now = time.monotonic()
        if self._away_since is None:
            self._away_since = now
        waited = now - self._away_since
        time_left = self._reconnect_timeout - waited
        return min(_FIRST_PAUSE + waited, _LONGEST_PAUSE, time_left) if time_left > 0 else None
