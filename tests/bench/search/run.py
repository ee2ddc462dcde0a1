"""Scores how often `memory search`, asked in other words, ranks the right fix first.

Usage: run.py PATH_TO_SITEMEND QUERIES.json

The memory holds one sound fix for each fault of tests/corpus, with the failures of that fault's journeys. Those take a few
minutes to record, and are kept under ~/.cache/sitemend/bench. The queries are model-written and model-labelled.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sitemend" / "bench" / "search"
sys.path.insert(0, str(CORPUS))

from score import Case, lay_out, sitemend


def failures(binary: Path, case: Case) -> list[dict[str, Any]]:
    kept = CACHE / f"{case.site}--{case.fault}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            lay_out(case, Path(folder) / "site")
            journeys = sitemend(binary, "test", Path(folder) / "site")["baseline"]["journeys"]
        kept.write_text(json.dumps([journey for journey in journeys if journey["status"] == "failed"]))
    failed: list[dict[str, Any]] = json.loads(kept.read_text())
    return failed


def attempt(binary: Path, case: Case) -> dict[str, Any]:
    patch, failed = json.loads(case.path.read_text()), failures(binary, case)
    diff = "".join(
        f"--- a/{edit['file']}\n+++ b/{edit['file']}\n@@ -1 +1 @@\n"
        + "".join(f"{sign}{line}\n" for sign, key in (("-", "find"), ("+", "replace")) for line in edit[key].splitlines())
        for edit in patch["edits"]
    )
    return {
        "format": 1,
        "run": f"{case.site}--{case.fault}",
        "attempt": 1,
        "at": "2030-01-01T00:00:00Z",
        "site": case.site,
        "proposer": "model",
        "verdict": "verified",
        "journeys": [journey["name"] for journey in failed],
        "failure": failed[0]["message"] if failed else "",
        "root_cause": patch.get("root_cause") or patch.get("explanation", ""),
        "files": sorted({edit["file"] for edit in patch["edits"]}),
        "diff": diff,
        "shape": "",
        "reasons": [],
        "symptoms": [],
        "circumstances": {"folder": case.site, "suite": case.site, "situation": case.name},
        "patch": case.name,
        "stepping_stone": False,
        "private": False,
        "withdrawn": False,
    }


def main() -> None:
    binary, queries = Path(sys.argv[1]).resolve(), json.loads(Path(sys.argv[2]).read_text())
    CACHE.mkdir(parents=True, exist_ok=True)
    cases = {(case.site, case.fault): case for case in map(Case, sorted(CORPUS.glob("*/sound/*.json"), reverse=True))}
    with ThreadPoolExecutor(2) as pool:
        attempts = list(pool.map(lambda case: attempt(binary, case), cases.values()))
    ranks = []
    with tempfile.TemporaryDirectory() as home:
        memory = [str(binary), "--home", home, "--json", "memory"]
        lines = "".join(f"{json.dumps(one)}\n" for one in attempts)
        subprocess.run([*memory, "import", "-"], input=lines, text=True, check=True, stdout=subprocess.DEVNULL)
        for query in queries:
            found = json.loads(subprocess.check_output([*memory, "search", query["query"]]))["results"]
            runs = [result["run"] for result in found]
            right = query["fault"].replace("/", "--")
            ranks.append(runs.index(right) + 1 if right in runs else len(attempts))
    for most in (1, 3):
        print(f"{sum(rank <= most for rank in ranks)} of {len(ranks)} within the first {most}, among {len(attempts)} fixes")


if __name__ == "__main__":
    main()
