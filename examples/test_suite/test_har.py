"""A HAR goes from browserd to Playwright, and the other way."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, expect, sync_playwright

from browserd import Client, Session
from site_under_test import PASSWORD

LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


@pytest.fixture
def playwright() -> Iterator[Browser]:
    """It drives the same Chrome as browserd."""
    doctor = [os.environ.get("BROWSERD_BIN", "browserd"), "doctor"]
    report = subprocess.run(doctor, capture_output=True, text=True, check=False).stdout
    chrome = report.split("ok  found ")[1].splitlines()[0]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chrome, args=[LOOPBACK_ONLY])


def test_ours_replays_in_playwright(page: Session, playwright: Browser, site: str, tmp_path: Path) -> None:
    page.start_har()
    page.navigate("/admin/auth/user/4/change/")
    page.click(".field-groups .select2-search__field", wait_for_response="/autocomplete/")
    (tmp_path / "ours.har").write_text(page.stop_har().har, encoding="utf-8")

    theirs = playwright.new_context(offline=True).new_page()
    theirs.route_from_har(tmp_path / "ours.har")
    theirs.goto(f"{site}/admin/auth/user/4/change/")
    theirs.click(".field-groups .select2-search__field")
    expect(theirs.locator(".select2-results li")).to_have_text(["Buyers", "Sellers"])


def test_playwrights_replays_here(browserd_client: Client, playwright: Browser, site: str, tmp_path: Path) -> None:
    with playwright.new_context(record_har_path=tmp_path / "theirs.har") as context:
        theirs = context.new_page()
        theirs.goto(f"{site}/admin/")
        theirs.fill("#id_username", "ada")
        theirs.fill("#id_password", PASSWORD)
        theirs.click("[type=submit]")
        theirs.wait_for_url("**/admin/")

    with browserd_client.session(base_url=site, offline=True) as page:
        page.add_route("*", har=(tmp_path / "theirs.har").read_text(encoding="utf-8"))
        # The same URL leads to the form the first time, and shows the page the second.
        page.navigate("/admin/")
        page.fill("label=Username", "ada")
        page.fill("label=Password", PASSWORD)
        page.click("text=Log in")
        page.expect("#user-tools", text_contains="ada")
