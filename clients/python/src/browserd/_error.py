"""The root of the exceptions in `errors`."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from ._batch import BatchResults


class BrowserdError(Exception):
    """A call failed. The message says what was wrong and what to try."""

    reason: str = "UNKNOWN"
    """Stable, such as `ELEMENT_NOT_FOUND`. A newer daemon may give one that has no class of its own."""
    input: str = "unknown"
    """Whether the action reached the page: `not_sent`, `sent` or `unknown`."""
    retry_after: float | None = None
    """The seconds that the daemon asks you to wait before trying again."""
    step: int | None = None
    """In a batch: the step that failed, counted from 1."""
    results: BatchResults | None = None
    """In a batch: the results of the steps before it."""

    _permanent = False
    """Waiting cannot mend it, as with a certificate that is not trusted."""
    _code: ClassVar[int | None] = None
