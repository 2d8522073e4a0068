import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typing_extensions import assert_type

from browserd import AsyncClient, Client, Session, errors, pb, step

PROJECT = Path(__file__).parents[1]
DOWNLOAD = """Object.assign(document.createElement('a'),
    {href: URL.createObjectURL(new Blob(['x'.repeat(600000)])), download: 'x.txt', id: 'save', text: 'Save'})"""


def run_example(name: str, url: str) -> list[str]:
    command = [sys.executable, str(PROJECT / "examples" / name), url]
    environment = {**os.environ, "PYTHONPATH": str(PROJECT / "src")}
    return subprocess.check_output(command, env=environment, text=True).splitlines()


def test_the_quick_start_fills_the_form_and_reports_a_missed_selector(form_url: str) -> None:
    summary, missed = run_example("quick_start.py", form_url)
    assert summary == "Ada|ada@example.com|London|US|on"
    assert missed.startswith("ELEMENT_NOT_FOUND")


def test_fifty_jobs_share_a_pool_of_four(client: Client, form_url: str) -> None:
    assert run_example("many_sessions.py", form_url) == [f"user{job}|||DE" for job in range(50)]
    assert not client.list_sessions().sessions


def test_reads_return_plain_values(page: Session) -> None:
    assert assert_type(page.get_text("h1"), str) == "Sign up"
    assert page.get_attribute("h1", "lang") is None
    assert repr(page.execute_js("({a: [1, 1.5, true, null, 'b']})")) == "{'a': [1, 1.5, True, None, 'b']}"


def test_call_returns_the_whole_reply(page: Session) -> None:
    assert assert_type(page.call(step.execute_js("1")), pb.ExecuteJsResponse).receipt.title == "Sign up"


def test_the_selector_before_a_text_may_be_left_out(page: Session) -> None:
    page.type("#name", "a")
    page.type("b")
    page.type("#name", text="c")
    page.type("dx", selector="#name")
    page.key_press("Backspace")
    assert page.get_value("#name") == "abcd"
    with pytest.raises(TypeError):
        page.type(selector="#name")  # type: ignore[call-overload]


def test_false_and_empty_differ_from_absent(page: Session) -> None:
    page.check("#terms")
    page.check("#terms", checked=False)
    page.set_attribute("h1", "lang", "")
    assert page.execute_js("terms.checked") is False
    assert page.get_attribute("h1", "lang") == ""


def test_a_message_can_be_given_as_a_dict(client: Client) -> None:
    with client.session(viewport={"width": 500, "height": 400}) as page:
        assert page.execute_js("innerWidth") == 500
        page.update_session(viewport=pb.Viewport(width=600, height=400))
        assert page.get_session().session.viewport.width == 600


def test_wrong_arguments_are_named(page: Session) -> None:
    with pytest.raises(TypeError, match="did you mean 'timeout_ms'"):
        page.click("h1", timeout=1)  # type: ignore[call-arg]
    with pytest.raises(TypeError, match="modifiers: expected a list"):
        page.click("h1", modifiers="shift")


def test_a_batch_gives_each_step_its_result(page: Session) -> None:
    count, clicks = step.click("#count"), step.get_text("#clicks")
    results = page.batch([count, count, clicks])
    assert assert_type(results[clicks], str) == results[-1] == "2"
    assert results[count].receipt.element.name == "Count"
    assert page.batch([count, clicks])[clicks] == "3"


def test_a_failed_batch_raises_the_error_of_its_step(page: Session) -> None:
    with pytest.raises(errors.ScriptFailedError) as raised:
        page.batch([step.get_text("h1"), step.execute_js("throw 1"), step.click("#count")])
    assert (raised.value.step, list(raised.value.results or ())) == (2, ["Sign up"])


def test_a_reply_of_sixty_megabytes_arrives(page: Session) -> None:
    results = page.batch([step.execute_js("'x'.repeat(6e6)", timeout_ms=120_000)] * 10, timeout_ms=300_000)
    assert sum(map(len, results)) == 60_000_000


def test_a_stream_is_an_iterator(page: Session) -> None:
    page.execute_js(f"void document.body.append({DOWNLOAD})")
    page.click("#save", settle=True)
    assert b"".join(piece.data for piece in page.read_download()) == b"x" * 600_000

    async def read() -> bytes:
        async with AsyncClient() as client:
            with pytest.raises(errors.SessionNotFoundError):
                await anext(client.attach("absent").read_download())
            return b"".join([piece.data async for piece in client.attach(page.id).read_download()])

    assert asyncio.run(read()) == b"x" * 600_000


def test_a_block_closes_its_session_when_it_raises(client: Client) -> None:
    with pytest.raises(KeyError), client.session() as page:
        raise KeyError
    with pytest.raises(errors.SessionNotFoundError):
        page.get_session()
    page.close()
