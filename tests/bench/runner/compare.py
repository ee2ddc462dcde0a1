"""Times sitemend beside Playwright: the same browser, site, 30 journeys and workers; whole processes, interleaved."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from suite import measure, sitemend_test, write_site

JOURNEYS = 30


def playwright_python() -> str:
    """Installs Playwright's package once. It needs none of its own browsers."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sitemend" / "playwright"
    if not (folder / "bin" / "playwright").exists() or not any(folder.glob("lib/*/site-packages/yaml")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "playwright", "pyyaml"], check=True)
    return str(folder / "bin" / "python")


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sitemend", help="the binary to time")
    parser.add_argument("--browser", default=shutil.which("chromium-headless-shell"))
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    python = playwright_python()
    version = subprocess.check_output([python, "-m", "playwright", "--version"], text=True).split()[-1]
    print(f"| Workers | sitemend | Playwright {version} | Ratio of medians |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        site = write_site(Path(scratch), JOURNEYS)
        for workers in (1, 2):
            ours = sitemend_test(given.sitemend, site, Path(scratch) / "home", given.browser, workers)
            theirs = [
                python,
                str(Path(__file__).with_name("with_playwright.py")),
                given.browser,
                str(JOURNEYS),
                str(workers),
            ]
            rounds = [(measure(ours).seconds, measure(theirs).seconds) for _ in range(given.rounds)]
            our_times, their_times = [first for first, _ in rounds], [second for _, second in rounds]
            ratio = statistics.median(our_times) / statistics.median(their_times)
            print(f"| {workers} | {summary(our_times)} | {summary(their_times)} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
