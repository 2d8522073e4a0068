"""Ten ordinary end-to-end tests, of Django's admin and a Leaflet map."""

import json
from pathlib import Path

import pytest

from browserd import Session
from browserd.errors import ExpectationFailedError
from browserd.pytest_plugin import NewPage

USERS = "/admin/auth/user/"
A_CUSTOMER = "/admin/auth/user/4/change/"
GROUPS = ".field-groups .select2-search__field"


def test_a_mocked_api(page: Session) -> None:
    page.add_route("/admin/autocomplete/", json={"results": [{"id": "99", "text": "Astronauts"}]})
    page.navigate(A_CUSTOMER)
    page.click(GROUPS)
    page.expect(".select2-results", text="Astronauts")


def test_an_init_script(new_page: NewPage) -> None:
    page = new_page(init_scripts=["localStorage.theme = 'dark'"])
    page.navigate("/admin/")
    page.expect("html", attribute="data-theme", value="dark")


def test_a_frozen_clock(new_page: NewPage) -> None:
    page = new_page(timezone="UTC")
    page.set_clock("2031-12-31T23:59:30Z", frozen=True)
    page.navigate(A_CUSTOMER)
    page.click(".field-last_login >> text=Today")
    page.expect("#id_last_login_0", value="2031-12-31")
    page.set_clock(advance_ms=45_000)
    page.click(".field-last_login >> text=Now")
    page.expect("#id_last_login_1", value="00:00:15")


def test_a_location(new_page: NewPage) -> None:
    page = new_page(geolocation={"latitude": 48.8584, "longitude": 2.2945})
    page.navigate("/map/")
    page.expect(".leaflet-popup", text_contains="48.8584, 2.2945")
    page.update_session(geolocation={"latitude": -33.8568, "longitude": 151.2153})
    page.expect(".leaflet-popup", text_contains="-33.8568, 151.2153")


def test_a_touch_screen(new_page: NewPage) -> None:
    page = new_page(device="iPhone 15", init_scripts=["addEventListener('touchend', () => sessionStorage.tap = 1)"])
    page.navigate(USERS)
    page.expect("#nav-sidebar", visible=False)
    page.click("role=link[name=customer26]")
    page.expect("label=Username", value="customer26")
    assert page.execute_js("[sessionStorage.tap, innerWidth]") == ["1", 393]


def test_assertions_that_retry(page: Session) -> None:
    page.add_route("/admin/autocomplete/", delay_ms=1000)
    page.navigate(A_CUSTOMER)
    page.type(GROUPS, "sel")
    page.expect(".select2-results", text="Sellers")
    with pytest.raises(ExpectationFailedError, match='but it is "Sellers"'):
        page.expect(".select2-results", text="Buyers", timeout_ms=2000)


def test_counting(page: Session) -> None:
    page.navigate(USERS)
    assert page.count("#result_list tbody tr") == 30
    page.type("#searchbar", "customer1\n")
    page.expect("#result_list tbody tr", count=11)


def test_reading_a_response(page: Session) -> None:
    page.navigate(A_CUSTOMER)
    response = page.click(GROUPS, wait_for_response="/autocomplete/").receipt.response
    assert [group["text"] for group in json.loads(response.body)["results"]] == ["Buyers", "Sellers"]
    assert page.get_request(response.id).request_headers["x-requested-with"] == "XMLHttpRequest"


def test_one_cookie(page: Session) -> None:
    page.set_cookies([{"name": "django_language", "value": "de", "url": "/"}])
    page.navigate("/admin/")
    page.expect("text=Abmelden")
    assert [cookie.http_only for cookie in page.list_cookies("/").cookies if cookie.name == "sessionid"] == [True]
    page.delete_cookies("sessionid")
    assert page.send_request(USERS).url.endswith("/admin/login/?next=/admin/auth/user/")


def test_a_late_download(page: Session, tmp_path: Path) -> None:
    page.navigate(USERS)
    page.check("#action-toggle")
    page.select("label=Action", "Export")
    [download] = page.click("button[name=index]", wait_for_download=True).receipt.downloads
    page.save_download(tmp_path / "users.csv", download.id)
    assert (download.name, (tmp_path / "users.csv").read_text().split()[:2]) == ("users.csv", ["ada", "grace"])
