"""Reads a stream as fast as it comes and keeps only the newest item, so that a slow loop sees no old frames."""

import asyncio
import threading
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def newest(items: Iterable[T]) -> Iterator[T]:
    """The reading ends with `items`, so the caller must cancel that."""
    latest: list[T] = []
    ending: list[Exception | None] = []
    changed = threading.Condition()

    def read() -> None:
        failure = None
        try:
            for item in items:
                with changed:
                    latest[:] = [item]
                    changed.notify()
        except Exception as error:
            failure = error
        with changed:
            ending.append(failure)
            changed.notify()

    threading.Thread(target=read, daemon=True).start()
    while True:
        with changed:
            changed.wait_for(lambda: latest or ending)
            if not latest:
                break
            item = latest.pop()
        yield item
    if ending[0] is not None:
        raise ending[0]


async def newest_async(items: AsyncIterable[T]) -> AsyncIterator[T]:
    """As `newest`."""
    latest: list[T] = []
    changed = asyncio.Event()

    async def read() -> None:
        async for item in items:
            latest[:] = [item]
            changed.set()

    def note_end(task: "asyncio.Task[None]") -> None:
        # Looking at the failure keeps asyncio from logging one that the loop has not stayed for.
        if not task.cancelled():
            task.exception()
        changed.set()

    reading = asyncio.create_task(read())
    reading.add_done_callback(note_end)
    while latest or not reading.done():
        if latest:
            yield latest.pop()
        else:
            await changed.wait()
            changed.clear()
    reading.result()
