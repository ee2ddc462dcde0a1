"""Serves a model on loopback, lets it repair three faults of the sample site, and prints the score."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SITES = Path(__file__).resolve().parents[2] / "sites"
FAULTS = ["dead-button", "dead-link", "wrong-endpoint"]
START_SECONDS = 300


@contextmanager
def serving(server: str, model: str, log: Path) -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    # Greedy decoding makes the score repeatable, and the cap ends a reply that loops.
    options = ["--ctx-size", "8192", "--parallel", "1", "--temp", "0", "--n-predict", "400"]
    command = [server, "--model", model, "--host", "127.0.0.1", "--port", str(port), *options]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"llama-server did not start; see {log}")
                time.sleep(0.5)
            yield url
        finally:
            # It ignores a polite signal for as long as it is reading a prompt.
            process.kill()


def is_ready(url: str) -> bool:
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health", timeout=5).close()
    except OSError:
        return False
    return True


def broken_site(fault: str, folder: Path) -> Path:
    subprocess.run([sys.executable, SITES / "plant.py", folder / "contact", "contact", fault], check=True)
    return folder / "contact"


def repair(sitemend: str, site: Path, url: str, extra: list[str]) -> dict[str, Any]:
    # A home of its own, so that no earlier attempt is recalled.
    model = ["--proposers", "model", "--model", "openai:smollm2", "--model-url", url]
    command = [sitemend, "repair", str(site), "--json", "--home", str(site.parent / "home"), *model, *extra]
    variables = {name: value for name, value in os.environ.items() if name not in {"OPENAI_API_KEY", "SITEMEND_MEMORY"}}
    result: dict[str, Any] = json.loads(
        subprocess.run(command, stdout=subprocess.PIPE, env=variables, check=False).stdout
    )
    if "error" in result:
        sys.exit(result["error"]["message"])
    return result


def main(sitemend: str, server: str, model: str, *extra: str) -> None:
    folder = Path(tempfile.mkdtemp(prefix="sitemend-local-model-"))
    rows = []
    with serving(server, model, folder / "server.log") as url:
        for fault in FAULTS:
            start = time.monotonic()
            result = repair(sitemend, broken_site(fault, folder / fault), url, list(extra))
            verdicts = ", ".join(attempt["verdict"] for attempt in result["attempts"])
            rows.append((fault, result["outcome"], time.monotonic() - start, verdicts))
    for name, outcome, seconds, verdicts in rows:
        print(f"{name:20} {outcome:14} {seconds:4.0f} s   attempts: {verdicts or 'none usable'}")
    print(f"{sum(row[1] == 'verified' for row in rows)} of {len(rows)} verified; the runs are in {folder}")
    if any(row[1] == "inconclusive" for row in rows):
        sys.exit("an inconclusive run says nothing about the model")


if __name__ == "__main__":
    main(*sys.argv[1:])
