"""Runs 1,000 journeys on healthy sites while a busy loop loads every core. Any that does not pass is a false failure.

A tenth are the runner's own hard cases: late submits, hydration, moving and redrawn buttons, dialogs, tabs and frames.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import cycle, islice
from pathlib import Path

from suite import argument_parser, sitemend_test, write_site

FIXTURE = Path(__file__).parents[2] / "fixtures" / "runner"


def write_hard_site(folder: Path, journeys: int) -> Path:
    site = Path(shutil.copytree(FIXTURE, folder / "hard"))
    documents: list[str] = []
    for file in sorted((site / "journeys").glob("*.yaml")):
        # Those that fail on purpose say so, and those that meet at a barrier cannot run beside a copy of themselves.
        documents += [one for one in file.read_text().split("\n---\n") if "# says:" not in one and "/meet" not in one]
        file.unlink()
    chosen = enumerate(islice(cycle(documents), journeys))
    renamed = (re.sub(r"^name: ", f"name: run {number} of ", one, flags=re.MULTILINE) for number, one in chosen)
    (site / "journeys" / "soak.yaml").write_text("\n---\n".join(renamed))
    return site


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=4)
    given = parser.parse_args()
    hard = given.runs // 10
    load = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count() or 2)]
    problems: list[str] = []
    print("| Site | Passed | Flaky | Failed | Errored | Time |\n|---|---|---|---|---|---|")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            sites = {"shop front": write_site(folder, given.runs - hard), "hard cases": write_hard_site(folder, hard)}
            for name, site in sites.items():
                began = time.perf_counter()
                command = sitemend_test(given.sitemend, site, folder / "home", given.browser, given.jobs)
                results = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["baseline"][
                    "journeys"
                ]
                counts = Counter(result["status"] for result in results)
                cells = " | ".join(str(counts[status]) for status in ("passed", "flaky", "failed", "errored"))
                print(f"| {name} | {cells} | {time.perf_counter() - began:.0f} s |", flush=True)
                problems += [f"{one['name']}: {one['message']}" for one in results if one["status"] != "passed"]
    finally:
        for process in load:
            process.kill()
    print("\n".join(problems))
    return 1 if problems else 0


sys.exit(main())
