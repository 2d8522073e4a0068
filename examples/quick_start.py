"""Signs in to the shop and reads its first page. Usage: python quick_start.py URL_OF_THE_SHOP"""

import sys

from browserd import Client
from browserd.errors import ElementNotFoundError

with Client() as client, client.session() as page:
    page.navigate(sys.argv[1])
    page.fill("label=Username", "ada")
    page.fill("label=Password", "teapot")
    page.click("text=Continue")
    for product in page.extract(".product", fields={"name": "h2", "price": ".price"}).records:
        print(product["name"], product["price"])

    try:
        page.click("text=Sign out", timeout_ms=1000)
    except ElementNotFoundError as error:
        print(error.reason, error)
