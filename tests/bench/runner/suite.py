"""What the benchmarks share: their arguments, the journeys that both tools run, and the timing of a whole process."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

SITE = Path(__file__).parent / "site"
Step = dict[str, Any]


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sitemend", help="the binary to time")
    parser.add_argument("--browser", default=shutil.which("chromium-headless-shell"))
    return parser


def journey(number: int) -> list[Step]:
    word = f"visitor{number}"
    kinds: list[list[Step]] = [
        [
            {"click": {"role": "link", "name": "Contact"}},
            {"fill": {"label": "Name", "value": word}},
            {"fill": {"label": "Email", "value": f"{word}@example.com"}},
            {"fill": {"label": "Message", "value": "Do you deliver on Sundays?"}},
            {"click": {"role": "button", "name": "Send"}},
            {"expect": {"text": f"Thank you, {word}"}},
        ],
        [
            {"click": {"role": "link", "name": "Account"}},
            {"fill": {"label": "User", "value": word}},
            {"fill": {"label": "Password", "value": "correct horse"}},
            {"check": {"label": "Remember me"}},
            {"click": {"role": "button", "name": "Log in"}},
            {"expect": {"text": f"Hello {word}"}},
        ],
        [
            {"click": {"role": "link", "name": "Catalogue"}},
            {"fill": {"label": "Keyword", "value": word}},
            {"select": {"label": "Shelf", "value": "Music"}},
            {"click": {"role": "button", "name": "Find"}},
            {"expect": {"text": f"Found {word} in Music"}},
        ],
    ]
    return [{"open": "/"}, *kinds[number % len(kinds)]]


def write_site(folder: Path, journeys: int) -> Path:
    site = Path(shutil.copytree(SITE, folder / f"site-{journeys}"))
    (site / "acceptance").mkdir()
    documents = (json.dumps({"name": f"journey {number}", "steps": journey(number)}) for number in range(journeys))
    (site / "acceptance" / "suite.yaml").write_text("\n---\n".join(documents))
    return site


def sitemend_test(sitemend: str, site: Path, home: Path, browser: str, jobs: int) -> list[str]:
    options = ["--sandbox", "local", "--home", str(home), "--browser", browser, "--jobs", str(jobs)]
    return [sitemend, "test", str(site), "--json", *options]


@dataclass
class Measured:
    seconds: float
    own_mb: float
    """The peak resident size of the process itself."""
    tree_mb: float
    """The peak proportional size of it and all that it started."""


def kilobytes(path: str, key: str) -> int:
    try:
        return next((int(line.split()[1]) for line in Path(path).read_text().splitlines() if line.startswith(key)), 0)
    except OSError:
        return 0


def descendants(process: int) -> list[int]:
    try:
        lists = [file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        lists = []
    return [process, *(below for child in " ".join(lists).split() for below in descendants(int(child)))]


def measure(command: list[str], watch_memory: bool = False) -> Measured:
    """Memory is read from Linux's /proc, and only on request, because reading it slows the run."""
    began = time.perf_counter()
    own = tree = 0
    # Linux shares the processor out by session, and Playwright gives its browser one of its own.
    with subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True) as process:
        while True:
            try:
                process.wait(timeout=0.5 if watch_memory else None)
                break
            except subprocess.TimeoutExpired:
                own = max(own, kilobytes(f"/proc/{process.pid}/status", "VmHWM:"))
                tree = max(
                    tree, sum(kilobytes(f"/proc/{one}/smaps_rollup", "Pss:") for one in descendants(process.pid))
                )
    if process.returncode != 0:
        raise SystemExit(f"exit code {process.returncode} from: {' '.join(command)}")
    return Measured(time.perf_counter() - began, own / 1024, tree / 1024)


def playwright_python() -> str:
    """Installs Playwright's package once. It needs none of its own browsers."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sitemend" / "playwright"
    if not (folder / "bin" / "playwright").exists() or not any(folder.glob("lib/*/site-packages/yaml")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "playwright", "pyyaml"], check=True)
    return str(folder / "bin" / "python")


def playwright_version(python: str) -> str:
    return subprocess.check_output([python, "-m", "playwright", "--version"], text=True).split()[-1]


def summary(times: list[float]) -> str:
    return f"{statistics.median(times):.2f} s ({min(times):.2f} to {max(times):.2f})"


def comparison_row(label: object, rounds: list[tuple[float, float]]) -> str:
    """Each round holds sitemend's time and then Playwright's."""
    ours, theirs = [first for first, _ in rounds], [second for _, second in rounds]
    ratio = statistics.median(ours) / statistics.median(theirs)
    return f"| {label} | {summary(ours)} | {summary(theirs)} | {ratio:.2f} |"
