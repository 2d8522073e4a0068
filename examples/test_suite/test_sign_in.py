"""Second factors, checked by django-allauth and its relying party, python-fido2."""

from browserd import Session
from browserd.pytest_plugin import NewPage
from site_under_test import PASSWORD


def enter_password(page: Session, name: str) -> None:
    page.navigate("/accounts/login/")
    page.fill("label=Username", name)
    page.fill("label=Password", PASSWORD)
    page.click('role=button[name="Sign In"]')


def test_a_passkey_is_made_once_and_signs_in_from_a_saved_state(new_page: NewPage) -> None:
    page = new_page(snapshot_name="", passkeys=True)
    enter_password(page, "grace")
    page.navigate("/accounts/2fa/webauthn/add/")
    page.type("label=Password", PASSWORD + "\n")
    page.check("label=Passwordless")
    page.click('role=button[name="Add"]')
    page.expect("text=Security key added")
    page.delete_cookies()
    page.save_state("example-grace")

    for _ in range(2):
        page = new_page(snapshot_name="example-grace")
        page.navigate("/accounts/login/")
        page.click("text=Sign in with a passkey")
        page.expect("#user-tools", text_contains="grace")


def test_a_one_time_code(new_page: NewPage, site: str) -> None:
    secret = {"name": "code", "value": "otpauth://totp/Site:edsger?secret=JBSWY3DPEHPK3PXP", "origins": [site]}
    page = new_page(snapshot_name="", secrets=[secret])
    enter_password(page, "edsger")
    page.type("label=Code", "{{code}}\n")
    page.expect("#user-tools", text_contains="edsger")
