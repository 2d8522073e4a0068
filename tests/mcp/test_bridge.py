"""`browserd-mcp` is the whole set-up."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from harness import BIN, WAIT_TIMEOUT, Machine, call, process_field, wait_until

pytestmark = pytest.mark.anyio


async def test_the_daemon_is_started_and_outlives_the_bridge_whose_session_does_not(machine: Machine) -> None:
    assert not machine.is_listening()
    async with machine.bridge() as client:
        await call(client, "observe")
        assert len(machine.sessions()) == 1
    wait_until("the bridge's session is closed", lambda: machine.sessions() == [])


async def test_two_racing_starts_leave_one_daemon_with_a_session_each(machine: Machine) -> None:
    async with machine.bridge() as first, machine.bridge() as second:
        await asyncio.gather(call(first, "observe"), call(second, "observe"))
        sessions = machine.sessions()
        assert len(sessions) == 2
        assert len({process_field(session["browser_pid"], "ppid") for session in sessions}) == 1
    machine.stop_daemon()
    assert not machine.is_listening()


async def test_a_daemon_that_has_stopped_is_started_again(machine: Machine, site: str) -> None:
    async with machine.bridge() as client:
        await call(client, "observe")
        machine.stop_daemon()
        assert "Greeter" in await call(client, "interact", action="navigate", url=site)


async def test_a_named_daemon_is_never_started(machine: Machine) -> None:
    async with machine.bridge("--addr", machine.url) as client:
        failure = await client.call_tool("observe", {})
    assert failure.is_error
    assert "browserd serve" in failure.content[0].text
    assert not machine.is_listening()


async def test_a_secret_is_typed_by_name_and_never_shown(machine: Machine, site: str, tmp_path: Path) -> None:
    secrets = tmp_path / "secrets.json"
    secrets.write_text(json.dumps([{"name": "pin", "value": "tr0ub4dor", "origins": [site]}]))
    fill = {"action": "fill", "selector": "#who", "text": "{{pin}}"}
    async with machine.bridge("--secrets", str(secrets), "--session", "mine") as client:
        tools = (await client.list_tools()).model_dump_json()
        assert "{{pin}}" in tools
        await call(client, "interact", action="navigate", url=site)
        filled = await call(client, "interact", **fill)
        greeted = await call(client, "interact", action="click", selector="button")
        assert '"Hello, {{pin}}"' in greeted
        assert "tr0ub4dor" not in tools + filled + greeted
        compared = machine.cli("execute_js", "who.value == 'tr0ub4dor'", "--session", "mine", "--timeout-ms=30000")
        assert compared == "true\n"

        await call(client, "interact", action="navigate", url=site.replace("127.0.0.1", "localhost"))
        refused = await client.call_tool("interact", {**fill, "timeout_ms": 30_000})
        assert refused.content[0].text.startswith("ORIGIN_NOT_ALLOWED")


async def test_a_model_stays_within_the_bridges_hosts(machine: Machine, site: str) -> None:
    away = site.replace("127.0.0.1", "localhost")
    async with machine.bridge("--allowed-hosts", "127.0.0.1, *.shop.test") as client:
        made = await client.call_tool("interact", {"action": "create_session", "session_id": "other"})
        assert "reaches only 127.0.0.1 *.shop.test" in made.content[0].text
        await call(client, "interact", action="navigate", url=site, session_id="other")
        for step in [
            {"action": "navigate", "url": away},
            {"action": "navigate", "url": away, "session_id": "other"},
            {"action": "create_session", "session_id": "wide", "allowed_hosts": ["localhost"]},
        ]:
            assert (await client.call_tool("interact", step)).content[0].text.startswith("HOST_NOT_ALLOWED")


def test_a_mistake_in_the_secrets_ends_the_bridge_at_once(machine: Machine, tmp_path: Path) -> None:
    secrets = tmp_path / "secrets.json"
    secrets.write_text('[{"name": "pin", "value": "tr0ub4dor"}]')
    command = [BIN / "browserd-mcp", "--secrets", secrets]
    ran = subprocess.run(command, env=machine.env, input="", capture_output=True, text=True, timeout=WAIT_TIMEOUT)
    assert (ran.returncode, ran.stdout) == (1, "")
    assert "origins" in ran.stderr
    assert "tr0ub4dor" not in ran.stderr
