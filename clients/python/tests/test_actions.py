import asyncio
from dataclasses import fields
from pathlib import Path

import pytest
from typing_extensions import assert_type

from browserd import AsyncClient, Client, Extraction, Session, errors, pb, step

DOWNLOAD = """Object.assign(document.createElement('a'),
    {href: URL.createObjectURL(new Blob(['x'.repeat(600000)])), download: 'x.txt', id: 'save', text: 'Save'})"""


def test_fifty_jobs_share_a_pool_of_four(client: Client, form_url: str) -> None:
    async def sign_up(shared: AsyncClient, name: str) -> str:
        async with shared.session() as page:
            await page.navigate(form_url)
            await page.fill("label=Name", name)
            await page.click("text=Create account")
            return await page.get_text("#summary")

    async def run_all() -> list[str]:
        async with AsyncClient() as shared:
            return await asyncio.gather(*(sign_up(shared, f"user{job}") for job in range(50)))

    assert asyncio.run(run_all()) == [f"user{job}|||DE" for job in range(50)]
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
        page.click("h1", modifiers="shift")  # type: ignore[arg-type]


def test_the_type_checker_knows_words_and_settings(page: Session) -> None:
    # mypy fails on an ignore that is not needed, so these lines test the annotations too.
    with pytest.raises(errors.InvalidArgumentError, match="visibel"):
        page.wait_for("h1", state="visibel")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="did you mean 'width'"):
        page.update_session(viewport={"widht": 500})  # type: ignore[arg-type]


def test_records_are_plain_and_a_field_may_be_a_selector(page: Session) -> None:
    extract = step.extract(
        "form", fields={"button": "button", "options": {"selector": "option", "all": True}, "x": "q"}
    )
    page.execute_js("country.size = 2")
    expected = [{"button": "Create account", "options": ["Germany", "United States"], "x": None}]
    assert page.batch([extract])[extract].records == expected
    assert page.extract("h1").content == "Sign up"
    assert {field.name for field in fields(Extraction)} == set(pb.ExtractResponse.DESCRIPTOR.fields_by_name)


def test_forks_act_on_their_own(page: Session) -> None:
    async def fork_and_read() -> object:
        async with AsyncClient() as client:
            [fork] = await client.attach(page.id).fork()
            async with fork:
                return await fork.get_value("#name")

    page.fill("#name", "Ada")
    first, second = page.fork(2)
    with first, second:
        first.fill("#name", "Grace")
        assert [session.get_value("#name") for session in (page, first, second)] == ["Ada", "Grace", "Ada"]
    assert asyncio.run(fork_and_read()) == "Ada"


def test_an_upload_takes_paths(page: Session, tmp_path: Path) -> None:
    uploaded = "Promise.all([...document.querySelector('input').files].map(async f => f.name + await f.text()))"
    (tmp_path / "a.txt").write_text("1")
    page.set_content("<input type=file multiple>")
    page.upload("input", [tmp_path / "a.txt", {"name": "b.txt", "text": "2"}])
    assert page.execute_js(uploaded) == ["a.txt1", "b.txt2"]
    page.upload("input", str(tmp_path / "a.txt"))
    assert page.execute_js(uploaded) == ["a.txt1"]
    with pytest.raises(FileNotFoundError, match="absent"):
        page.upload("input", tmp_path / "absent")


def test_pictures_and_documents_are_saved(page: Session, tmp_path: Path) -> None:
    assert page.screenshot(path=tmp_path / "a.png").image == (tmp_path / "a.png").read_bytes()
    page.batch([step.screenshot(path=tmp_path / "b.JPG"), step.pdf(path=str(tmp_path / "c.pdf"))])
    assert [path.read_bytes()[:3] for path in sorted(tmp_path.iterdir())] == [b"\x89PN", b"\xff\xd8\xff", b"%PD"]


def test_a_download_is_saved_whole_or_not_at_all(page: Session, tmp_path: Path) -> None:
    async def save() -> None:
        async with AsyncClient() as client:
            await client.attach(page.id).save_download(tmp_path / "b")

    page.execute_js(f"void document.body.append({DOWNLOAD})")
    page.click("#save", wait_for_download=True)
    assert page.save_download(tmp_path / "a").name == "x.txt"
    asyncio.run(save())
    with pytest.raises(errors.FileNotFoundError):
        page.save_download(tmp_path / "a", "absent")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"x" * 600_000] * 2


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
