"""Signs in once, and reads every page of the shop in a session of its own. It prints a line of JSON for each product.

Usage: python scrape.py URL_OF_THE_SHOP
"""

import asyncio
import json
import sys
from typing import Any

from browserd import AsyncClient, step
from browserd.errors import BrowserCrashedError

PAGES = 12
ATTEMPTS = 3
LOGIN = "example-shop"


async def sign_in(client: AsyncClient, shop: str) -> None:
    async with client.session(base_url=shop) as page:
        await page.navigate("/")
        await page.fill("label=Username", "ada")
        await page.fill("label=Password", "teapot")
        await page.click("text=Continue")
        await page.expect("h1", text="Products")
        await page.save_state(LOGIN)


async def read_page(client: AsyncClient, shop: str, number: int) -> list[dict[str, Any]]:
    products = step.extract(".product", fields={"name": "h2", "price": ".price"})
    # One batch keeps the two together, so that no crash can come between them unnoticed.
    steps = [step.navigate(f"/products/{number}"), products]
    # The client waits by itself while the pool is full or the daemon restarts.
    async with client.session(base_url=shop, snapshot_name=LOGIN) as page:
        crashes = 0
        while True:
            try:
                return (await page.batch(steps))[products].records
            except BrowserCrashedError:
                # Only this program can know that loading the page again does no harm.
                crashes += 1
                if crashes == ATTEMPTS:
                    raise


async def main(shop: str) -> None:
    async with AsyncClient() as client:
        await sign_in(client, shop)
        pages = await asyncio.gather(*(read_page(client, shop, number) for number in range(1, PAGES + 1)))
        await client.delete_state(LOGIN)
    for records in pages:
        for record in records:
            print(json.dumps(record))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
