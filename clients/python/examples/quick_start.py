"""Fills in a form. Usage: python quick_start.py URL_OF_FORM_HTML"""

import sys

from browserd import Client
from browserd.errors import ElementNotFoundError

with Client() as client, client.session() as page:
    page.navigate(sys.argv[1])
    page.fill("label=Name", "Ada")
    page.type("label=Email", "ada@example.com")
    page.fill("placeholder=City", "London")
    page.select("label=Country", "United States")
    page.check("label=I agree")
    page.click("text=Create account")
    print(page.get_text("#summary"))

    try:
        page.click("text=Sign out", timeout_ms=2000)
    except ElementNotFoundError as error:
        print(error.reason, error)
