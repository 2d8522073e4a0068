"""Runs each example as its reader would, against a daemon with room for only four sessions."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from PIL import Image
from pypdf import PdfReader

HERE = Path(__file__).parent


@contextmanager
def serving(*command: str | Path) -> Iterator[str]:
    """Runs a server whose first line ends with its address."""
    with subprocess.Popen(command, cwd=HERE, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def run(*arguments: str) -> list[str]:
    return subprocess.check_output([sys.executable, *arguments], cwd=HERE, text=True, timeout=120).splitlines()


@pytest.fixture(scope="module", autouse=True)
def daemon(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    flags = ["--port=0", "--max-sessions=4", f"--data-dir={tmp_path_factory.mktemp('data')}"]
    program = os.environ.get("BROWSERD_BIN", "browserd")
    with serving(program, "serve", *flags) as address, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BROWSERD_ADDR", address)
        yield


@pytest.fixture(scope="module")
def shop() -> Iterator[str]:
    with serving(sys.executable, "shop.py", "0") as url:
        yield url


def test_the_quick_start_signs_in_and_reports_a_missed_selector(shop: str) -> None:
    *products, missed = run("quick_start.py", shop)
    assert products == ["Tea 1 $3.50", "Tea 2 $4.50", "Tea 3 $5.50"]
    assert missed.startswith("ELEMENT_NOT_FOUND")


def test_the_scrape_reads_every_product_once(shop: str) -> None:
    expected = [{"name": f"Tea {number}", "price": f"${number + 2}.50"} for number in range(1, 37)]
    assert [json.loads(line) for line in run("scrape.py", shop)] == expected


def test_the_agent_signs_in_and_finds_a_price_on_the_third_page(shop: str) -> None:
    *actions, answer = run("agent.py", shop, "Tea 8")
    assert (len(actions), answer) == (5, "Tea 8 costs $10.50")
    assert "teapot" not in "".join(actions)


def test_the_service_renders_documents_and_pictures() -> None:
    post = build_opener(ProxyHandler({})).open
    html = "<body style='background: #00f'><h1>Grüße</h1>".encode()
    with serving(sys.executable, "render_service.py", "0") as service:
        assert PdfReader(BytesIO(post(f"{service}/pdf", html).read())).pages[0].extract_text() == "Grüße"
        picture = Image.open(post(f"{service}/png", html)).convert("RGB")
        assert (picture.size, picture.getpixel((600, 400))) == ((1200, 630), (0, 0, 255))
        with pytest.raises(HTTPError, match="404"):
            post(f"{service}/gif", html)
