"""Times the API's lists over many stored runs, and checks that viewers of queued runs lose no event.

Usage: cockpit.py PATH_TO_SITEMEND [STORED_RUNS [VIEWERS [QUEUED_RUNS]]]
"""

import hashlib
import http.client
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

TOKEN = "the-benchmark's-own-token"
REQUESTS = 300
LIMIT_MS = 50
Event = tuple[int, Any]


def ask(port: int, method: str, path: str, body: object = None, after: int = 0) -> http.client.HTTPResponse:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=900)
    headers = {"Authorization": f"Bearer {TOKEN}", "Last-Event-ID": str(after), "Connection": "close"}
    connection.request(method, path, json.dumps(body) if body else None, headers)
    response = connection.getresponse()
    if response.status >= 300:
        sys.exit(f"{method} {path}: {response.status} {response.read().decode()}")
    return response


@contextmanager
def serving(sitemend: list[str], home: Path) -> Iterator[int]:
    (home / "token").write_text(TOKEN)
    with subprocess.Popen([*sitemend, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads("".join(iter(server.stdout.readline, "}\n") if server.stdout else []) + "}")["port"]
        finally:
            server.terminate()


def entries(home: Path, run: str) -> list[Any]:
    return [json.loads(line)["entry"] for line in (home / "runs" / run / "events.jsonl").read_text().splitlines()]


def store_copy(home: Path, model: list[Any], number: int) -> str:
    """A real repair's journal under another id, site and goal, sealed afresh."""
    at = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    run = f"{at:%Y%m%d-%H%M%S}-000copy"
    heading = model[0] | {"run": run, "at": f"{at:%FT%TZ}", "site": f"site-{number % 40}", "goal": f"ticket {number}"}
    seal, lines = "", []
    for entry in [heading, *model[1:]]:
        text = json.dumps(entry, separators=(",", ":"), ensure_ascii=False)
        seal = hashlib.sha256((seal + text).encode()).hexdigest()
        lines.append(f'{{"format":1,"seal":"{seal}","entry":{text}}}\n')
    (home / "runs" / run).mkdir()
    (home / "runs" / run / "events.jsonl").write_text("".join(lines))
    return run


def time_lists(port: int, home: Path, model: list[Any], stored: list[str]) -> bool:
    started = time.monotonic()
    ask(port, "GET", "/api/runs?q=nowhere").read()
    print(f"{len(stored)} runs; the first search after the start took {time.monotonic() - started:.1f} s")
    ask(port, "GET", f"/api/runs/{stored[0]}").read()
    paths = {
        "newest page": "/api/runs",
        "page in the middle": f"/api/runs?before={stored[len(stored) // 2]}",
        "one site of 40": "/api/runs?site=site-7",
        "outcome that none has": "/api/runs?outcome=regressed",
        "words that none has": "/api/runs?q=ticket+nowhere",
        "the cockpit's page": "/view/",
        "a new run before each": "/api/runs",
    }
    print(f"{'list':24}{'median ms':>10}{'p99 ms':>8}")
    slowest = 0.0
    for name, path in paths.items():
        times = []
        for _ in range(REQUESTS):
            if name.startswith("a new run"):
                stored.append(store_copy(home, model, len(stored)))
            started = time.perf_counter()
            reply = ask(port, "GET", path).read()
            times.append((time.perf_counter() - started) * 1000)
            if name.startswith("a new run") and stored[-1].encode() not in reply:
                sys.exit("a new run is missing from the list")
        times.sort()
        p99 = times[REQUESTS * 99 // 100 - 1]
        slowest = max(slowest, p99)
        print(f"{name:24}{times[REQUESTS // 2]:10.1f}{p99:8.1f}", flush=True)
    return slowest < LIMIT_MS


def watch(port: int, run: str, hangs_up: float) -> list[Event]:
    """Follows a run to its end. After each event it hangs up with the given chance, and resumes."""
    seen: list[Event] = []
    while True:
        with closing(ask(port, "GET", f"/api/runs/{run}/events", after=seen[-1][0] if seen else 0)) as stream:
            for line in stream:
                if line.startswith(b"id: "):
                    seen.append((int(line[4:]), json.loads(stream.readline()[6:])))
                    if random.random() < hangs_up:
                        break
            else:
                return seen


def watch_queue(port: int, home: Path, site: Path, viewers: int, queued: int) -> bool:
    started = time.monotonic()
    runs = [json.load(ask(port, "POST", "/api/runs", {"command": "test", "site": str(site)}))["run"] for _ in range(queued)]
    with ThreadPoolExecutor(viewers) as pool:
        views = list(pool.map(lambda viewer: [watch(port, run, 0.2 * (viewer % 2)) for run in runs], range(viewers)))
    journals = [list(enumerate(entries(home, run), 1)) for run in runs]
    wrong = sum(seen != journal for view in views for seen, journal in zip(view, journals))
    passed = sum(journal[-1][1].get("outcome") == "passed" for journal in journals)
    print(
        f"{viewers} viewers each followed {queued} queued runs in {time.monotonic() - started:.0f} s: "
        f"{sum(len(seen) for view in views for seen in view)} events, {wrong} streams unlike their journal, "
        f"{passed} runs passed"
    )
    return wrong == 0 and passed == queued


def main(binary: str, stored_runs: str = "10000", viewers: str = "100", queued: str = "50") -> None:
    with tempfile.TemporaryDirectory() as folder:
        home, sound, broken = (Path(folder) / name for name in ["home", "sound", "broken"])
        sitemend = [binary, "--home", str(home), "--sandbox", "local", "--json"]
        subprocess.check_output([*sitemend, "sample", "contact", sound])
        subprocess.check_output([*sitemend, "sample", "contact", broken, "--fault", "dead-link"])
        repair = json.loads(subprocess.check_output([*sitemend, "repair", broken], stderr=subprocess.DEVNULL))
        model = entries(home, repair["run"])
        stored = [store_copy(home, model, number) for number in range(int(stored_runs))]
        with serving(sitemend, home) as port:
            is_quick = time_lists(port, home, model, stored)
            is_whole = watch_queue(port, home, sound, int(viewers), int(queued))
    sys.exit(0 if is_quick and is_whole else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
