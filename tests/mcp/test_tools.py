"""The tools are the same over stdio and streamable HTTP."""

import base64
import re
from collections.abc import Callable

import pytest
from mcp import Client

from harness import Machine, call

pytestmark = pytest.mark.anyio


async def test_both_transports_list_the_same_few_tools(machine: Machine) -> None:
    async with machine.bridge() as stdio, machine.http() as http:
        listed = await stdio.list_tools()
        assert listed.tools == (await http.list_tools()).tools
    assert [tool.name for tool in listed.tools] == ["interact", "observe", "eval"]
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True).encode()) <= 7000


async def test_a_model_sees_acts_and_learns_what_happened(connect: Callable[[], Client], site: str) -> None:
    async with connect() as client:
        look = await call(client, "interact", action="navigate", url=site)
        field, button = re.findall(r"(e\d+) (?:textbox|button)", look)
        await call(client, "interact", action="fill", selector=f"@{field}", text="Zoë 😀")
        reply = await call(client, "interact", action="click", selector=f"@{button}")
        assert reply == 'clicked button "Greet"\n<page>\nchanged: "Nobody yet" -> "Hello, Zoë 😀"\n</page>'
        assert await call(client, "observe") == "<page>\nno change\n</page>"

        (image,) = (await client.call_tool("observe", {"what": "screenshot", "timeout_ms": 30_000})).content
        assert (image.mime_type, base64.b64decode(image.data)[:2]) == ("image/jpeg", b"\xff\xd8")

        failure = await client.call_tool("interact", {"action": "clik"})
        assert failure.is_error
        assert 'Did you mean "click"?' in failure.content[0].text


async def test_a_session_outlives_a_reconnect(connect: Callable[[], Client], site: str) -> None:
    async with connect() as client:
        await call(client, "interact", action="navigate", url=site)
        await call(client, "interact", action="fill", selector="#who", text="Ada")
    async with connect() as client:
        assert await call(client, "interact", action="get_value", selector="#who") == "<page>\nAda\n</page>"
