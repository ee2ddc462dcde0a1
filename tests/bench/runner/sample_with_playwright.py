"""Runs a sample site's journeys with Playwright: sample_with_playwright.py BROWSER SITE WORKERS SECONDS.

SECONDS is how long a step waits. Exits 1 if a journey fails, and 2 if the run itself goes wrong.
"""

import asyncio
import os
import secrets
import socket
import subprocess
import sys
import tomllib
import traceback
from collections.abc import Iterator
from pathlib import Path

import yaml
from playwright.async_api import Browser, Error, Page, async_playwright, expect
from suite import Step
from with_playwright import await_site, perform


async def perform_as_written(page: Page, step: Step, unique: str) -> None:
    match step:
        case {"click": str(name)}:
            link, button = (page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
            await link.or_(button).click()
        case {"fill": {"label": label, "value": value}}:
            await page.get_by_label(label, exact=True).fill(value.replace("${unique}", unique))
        case {"expect": {"text": text}}:
            await expect(page.get_by_text(text).first).to_be_visible()
        case _:
            await perform(page, step)


async def failures(browser: Browser, port: int, journeys: Iterator[list[Step]], seconds: float) -> int:
    failed = 0
    for steps in journeys:
        context = await browser.new_context(base_url=f"http://127.0.0.1:{port}")
        context.set_default_timeout(seconds * 1000)
        page, unique = await context.new_page(), secrets.token_hex(5)
        try:
            for step in steps:
                await perform_as_written(page, step, unique)
        except (AssertionError, Error):
            failed += 1
        await context.close()
    return failed


async def run(binary: str, site: Path, port: int, workers: int, seconds: float) -> int:
    # The pure Python loader refuses a `?` in a flow mapping, which YAML 1.2 allows.
    documents = yaml.load_all((site / "acceptance" / "journeys.yaml").read_text(), yaml.CBaseLoader)
    journeys = (document["steps"] for document in documents)
    expect.set_options(timeout=seconds * 1000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=binary)
        await_site(port)
        failed = await asyncio.gather(*(failures(browser, port, journeys, seconds) for _ in range(workers)))
        await browser.close()
    return sum(failed)


def main(binary: str, site: Path, workers: int, seconds: float) -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = tomllib.loads((site / "sitemend.toml").read_text())["site"]["command"]
    server = subprocess.Popen(command, cwd=site, env=os.environ | {"HOST": "127.0.0.1", "PORT": str(port)})
    try:
        return min(1, asyncio.run(run(binary, site, port, workers, seconds)))
    except (Error, OSError, ValueError, SystemExit):
        traceback.print_exc()
        return 2
    finally:
        server.kill()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), float(sys.argv[4])))
