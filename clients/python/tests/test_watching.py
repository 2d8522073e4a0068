import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing

import pytest

from browserd import AsyncClient, Client, Session, errors

ANIMATE = "let n = 0; setInterval(() => document.querySelector('h1').textContent = n++, 10); 0"


def test_events_are_iterated_until_the_session_closes(page: Session) -> None:
    page.click("#count", correlation_id="mine")
    finished = []
    for event in page.watch_events(after_sequence=1):
        if (event.type, event.correlation_id) == ("action_finished", "mine"):
            finished.append(event.receipt.element.tag)
            page.close()
    assert finished == ["button"]
    with pytest.raises(errors.SessionNotFoundError):
        next(page.watch_screen())


def test_a_slow_loop_skips_to_the_newest_frame(page: Session) -> None:
    page.execute_js(ANIMATE)
    with closing(page.watch_screen(max_width=160)) as slow, closing(page.watch_screen(max_width=160)) as quick:
        first = next(slow)
        assert (first.image[:2], first.width, first.viewport_width) == (b"\xff\xd8", 160, 1280)
        times = [next(quick).time.ToNanoseconds() for _ in range(20)]
        assert next(slow).time.ToNanoseconds() > times[5]


def test_both_streams_are_async_iterators(page: Session) -> None:
    async def watch() -> None:
        async with AsyncClient() as client:
            session = client.attach(page.id)
            with pytest.raises(errors.InvalidArgumentError):
                await anext(session.watch_screen(quality=101))
            async with aclosing(session.watch_events()) as events:
                assert (await anext(events)).action_name == "navigate"
            async with aclosing(session.watch_screen()) as frames:
                assert (await anext(frames)).mime_type == "image/jpeg"
            async for _ in session.watch_screen():
                await session.close()

    asyncio.run(watch())


def test_more_streams_than_one_connection_takes_hold_up_no_call(page: Session) -> None:
    def watch_and_read(session: Session) -> str:
        streams = [session.watch_events() for _ in range(250)]
        for stream in streams:
            next(stream)
        return session.get_text("h1")

    # The client closes first, which frees the thread if it hangs.
    with ThreadPoolExecutor() as threads, Client() as client:
        assert threads.submit(watch_and_read, client.attach(page.id)).result(60) == "Sign up"


def test_more_streams_than_one_connection_takes_hold_up_no_call_with_asyncio(page: Session) -> None:
    async def watch_and_read() -> str:
        async with AsyncClient() as client:
            session = client.attach(page.id)
            streams = [session.watch_events() for _ in range(250)]
            await asyncio.gather(*map(anext, streams))
            return await session.get_text("h1")

    assert asyncio.run(asyncio.wait_for(watch_and_read(), 60)) == "Sign up"


def test_a_person_takes_over(page: Session) -> None:
    page.focus("input")
    page.update_session(control="human")
    with pytest.raises(errors.ControlPausedError):
        page.click("#count")
    page.send_input([{"type": "text", "text": "Ada"}])
    assert page.get_value("input") == "Ada"
