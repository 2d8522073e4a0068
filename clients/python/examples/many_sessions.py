"""Runs 50 jobs side by side, each in a session of its own. Usage: python many_sessions.py URL_OF_FORM_HTML"""

import asyncio
import sys

from browserd import AsyncClient


async def sign_up(client: AsyncClient, url: str, name: str) -> str:
    # Waits for a place while the daemon's pool is full.
    async with client.session() as page:
        await page.navigate(url)
        await page.fill("label=Name", name)
        await page.click("text=Create account")
        return await page.get_text("#summary")


async def main(url: str) -> None:
    async with AsyncClient() as client:
        for summary in await asyncio.gather(*(sign_up(client, url, f"user{job}") for job in range(50))):
            print(summary)


asyncio.run(main(sys.argv[1]))
