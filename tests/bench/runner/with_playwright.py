"""Runs the suite with Playwright: with_playwright.py BROWSER JOURNEYS WORKERS.

The workers share one process and one browser, which spares Playwright a start-up for each.
"""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator

from playwright.async_api import Browser, Page, async_playwright, expect
from suite import SITE, Step, journey


async def perform(page: Page, step: Step) -> None:
    [(action, given)] = step.items()
    match action:
        case "open":
            await page.goto(given)
        case "click":
            await page.get_by_role(given["role"], name=given["name"]).click()
        case "fill":
            await page.get_by_label(given["label"]).fill(given["value"])
        case "select":
            await page.get_by_label(given["label"]).select_option(given["value"])
        case "check":
            await page.get_by_label(given["label"]).check()
        case "expect":
            await expect(page.get_by_text(given["text"])).to_be_visible()
        case _:
            raise ValueError(action)


async def work(browser: Browser, port: int, numbers: Iterator[int]) -> None:
    for number in numbers:
        context = await browser.new_context(base_url=f"http://127.0.0.1:{port}")
        page = await context.new_page()
        for step in journey(number):
            await perform(page, step)
        await context.close()


def await_site(port: int) -> None:
    for _ in range(1000):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.01)
    raise SystemExit("the site did not start")


async def run(binary: str, port: int, journeys: int, workers: int) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=binary)
        await_site(port)
        numbers = iter(range(journeys))
        await asyncio.gather(*(work(browser, port, numbers) for _ in range(workers)))
        await browser.close()


def main(binary: str, journeys: int, workers: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = subprocess.Popen(["python3", "app.py"], cwd=SITE, env=os.environ | {"HOST": "127.0.0.1", "PORT": str(port)})
    try:
        asyncio.run(run(binary, port, journeys, workers))
    finally:
        site.kill()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
