"""What real hosts need of the tools and the bridge, beyond what the official SDK does."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from google.genai import types
from google.genai._mcp_utils import mcp_to_gemini_tools
from mcp import Client

from harness import BIN, Machine, call

pytestmark = pytest.mark.anyio


def objects_in(schema: types.Schema) -> list[types.Schema]:
    inner = [*(schema.properties or {}).values(), *filter(None, [schema.items])]
    return [schema] * (schema.type == types.Type.OBJECT) + [found for each in inner for found in objects_in(each)]


async def test_googles_sdk_converts_the_tools(machine: Machine) -> None:
    async with machine.bridge() as client:
        tools = (await client.list_tools()).tools
    declared = [tool.function_declarations[0] for tool in mcp_to_gemini_tools(tools)]
    assert [each.name for each in declared] == ["interact", "observe", "eval"]
    objects = [found for each in declared for found in objects_in(each.parameters)]
    assert len(objects) == 4
    assert all(found.properties for found in objects)


@pytest.mark.parametrize("count", [0, 5, 60])
async def test_the_description_has_every_secret_within_2048_characters(
    machine: Machine, tmp_path: Path, count: int
) -> None:
    names = [f"password_of_{number}" for number in range(count)]
    secrets = tmp_path / "secrets.json"
    secrets.write_text(
        json.dumps([{"name": name, "value": "tr0ub4dor", "origins": ["https://a.test"]} for name in names])
    )
    async with machine.bridge("--secrets", str(secrets)) as client:
        description = (await client.list_tools()).tools[0].description
    assert len(description) <= 2048
    assert all("{{" + name + "}}" in description for name in names)
    assert count > 5 or "fill(selector*,text" in description


async def test_a_long_call_sends_progress(connect: Callable[[], Client]) -> None:
    messages = []

    async def hear(_progress: float, _total: float | None, message: str | None) -> None:
        messages.append(message)

    async with connect() as client:
        script = "new Promise(done => setTimeout(done, 4500, 'Late'))"
        step = {"action": "execute_js", "script": script, "timeout_ms": 30_000}
        result = await client.call_tool("interact", step, progress_callback=hear)
    assert "Late" in result.content[0].text
    assert messages[0].startswith("running for ")


async def test_a_download_is_read_and_a_secret_in_it_is_never_shown(
    machine: Machine, site: str, tmp_path: Path
) -> None:
    secrets = tmp_path / "secrets.json"
    secrets.write_text(json.dumps([{"name": "pin", "value": "tr0ub4dor", "origins": [site]}]))
    save = "Object.assign(document.createElement('a'), {href: 'data:,' + who.value, download: 'a.txt'}).click()"
    async with machine.bridge("--secrets", str(secrets), "--session", "mine") as client:
        await call(client, "interact", action="navigate", url=site)
        await call(client, "interact", action="fill", selector="#who", text="{{pin}}")
        await call(client, "interact", action="execute_js", script=save)
        assert (await call(client, "observe", what="download")).endswith("<page>\n{{pin}}\n</page>")
    async with machine.bridge("--session", "mine") as client:
        refused = await client.call_tool("observe", {"what": "download"})
        assert "cannot mask" in refused.content[0].text


def test_the_bridge_answers_half_an_emoji_and_a_line_that_is_not_json(machine: Machine) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    echo = {"action": "execute_js", "script": "'Great \ud83d'", "timeout_ms": 30_000}
    with subprocess.Popen(
        [BIN / "browserd-mcp"], env=machine.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as bridge:

        def ask(line: str) -> dict:
            print(line, file=bridge.stdin, flush=True)
            return json.loads(bridge.stdout.readline())

        def request(number: int, method: str, params: dict) -> str:
            return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})

        assert ask(request(1, "initialize", hello))["id"] == 1
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}\n', file=bridge.stdin)
        broken = ask('{"jsonrpc": "2.0", "id": 2,')
        assert (broken["id"], broken["error"]["code"]) == (None, -32700)
        answer = ask(request(3, "tools/call", {"name": "interact", "arguments": echo}))
        assert "Great \ufffd" in answer["result"]["content"][0]["text"]
        bridge.stdin.close()
    assert bridge.returncode == 0
