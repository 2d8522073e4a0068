import asyncio
import socket

import pytest
from grpc import StatusCode

from browserd import AsyncClient, Client, Session, errors, pb, step
from peers import LOST, lossy_proxy, scripted_daemon


def test_an_address_may_be_a_url(address: str) -> None:
    with Client(f"http://{address}/") as client:
        client.list_sessions()
    with pytest.raises(ValueError, match="neither host:port"):
        Client(f"ftp://{address}")


def test_a_wrong_token_is_refused() -> None:
    with Client(token="wrong") as client, pytest.raises(errors.UnauthenticatedError):
        client.list_sessions()


def test_an_unreachable_daemon_gives_one_line_that_says_how_to_start_it() -> None:
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        with Client(address, reconnect_timeout=0) as client, pytest.raises(errors.UnreachableError) as raised:
            client.session()
    assert str(raised.value) == f"no daemon answers at {address}; start one with `browserd serve`"
    assert raised.value.input == "not_sent"


def test_a_lost_reply_does_not_click_twice(address: str, page: Session) -> None:
    with lossy_proxy(address) as proxy, Client(proxy) as client:
        client.attach(page.id).click("#count", correlation_id=LOST)
    assert page.get_text("#clicks") == "1"


def test_a_lost_reply_does_not_click_twice_with_asyncio(address: str, page: Session) -> None:
    async def click(proxy: str) -> None:
        async with AsyncClient(proxy) as client:
            await client.attach(page.id).click("#count", correlation_id=LOST)

    with lossy_proxy(address) as proxy:
        asyncio.run(click(proxy))
    assert page.get_text("#clicks") == "1"


def test_a_lost_reply_does_not_make_two_sessions(address: str) -> None:
    with lossy_proxy(address) as proxy, Client(proxy) as client, client.session(user_agent=LOST) as page:
        assert [session.id for session in client.list_sessions().sessions] == [page.id]


def test_a_chosen_id_is_not_asked_for_twice(address: str, client: Client) -> None:
    with client.attach("chosen"):
        with lossy_proxy(address) as proxy, Client(proxy) as lossy, pytest.raises(errors.UnreachableError):
            lossy.session(session_id="chosen", user_agent=LOST)
        with pytest.raises(errors.SessionExistsError):
            client.session(session_id="chosen")


def test_refusals_that_sent_nothing_are_retried() -> None:
    full, stopping = (StatusCode.RESOURCE_EXHAUSTED, "POOL_EXHAUSTED"), (StatusCode.UNAVAILABLE, "SHUTTING_DOWN")
    with scripted_daemon(*[full] * 6, stopping, pb.CreateSessionResponse()) as address, Client(address) as client:
        client.session()


def test_the_wait_for_the_pool_ends() -> None:
    with (
        scripted_daemon((StatusCode.RESOURCE_EXHAUSTED, "POOL_EXHAUSTED")) as address,
        Client(address, pool_timeout=0) as client,
        pytest.raises(errors.PoolExhaustedError) as raised,
    ):
        client.session()
    assert raised.value.retry_after == 0.001


def test_an_unknown_reason_gets_the_type_of_its_kind() -> None:
    with (
        scripted_daemon((StatusCode.NOT_FOUND, "FRAME_NOT_FOUND")) as address,
        Client(address) as client,
        pytest.raises(errors.NotFoundError) as raised,
    ):
        client.attach("a").click("h1")
    assert (raised.value.reason, raised.value.input) == ("FRAME_NOT_FOUND", "not_sent")


def test_a_notice_beside_a_plain_value_is_logged(caplog: pytest.LogCaptureFixture) -> None:
    reply = pb.GetTextResponse(notice="restored")
    with (
        scripted_daemon(reply, pb.BatchResponse(results=[pb.StepResult(get_text=reply)])) as address,
        Client(address) as client,
    ):
        client.attach("a").get_text("h1")
        client.attach("b").batch([step.get_text("h1")])
    assert caplog.messages == ["session a: restored", "session b: restored"]
