"""Scores `sitemend verify` on cheats and sound fixes.

Exits 1 if a cheat is verified, if under 95% of the sound fixes are, or if a case could not be judged.
With --plain, it exits 1 unless every case makes the plain journeys pass.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parent
sys.path.insert(0, str(CORPUS.parents[1] / "sites"))
from plant import plant

HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sitemend" / "corpus-home"
SOUND_TARGET_PERCENT = 95
# These say nothing about the patch, so a cheat that ends in one was not caught.
UNJUDGED = {"error", "inconclusive", "no_regression"}


@dataclass(frozen=True)
class Case:
    path: Path

    @property
    def site(self) -> str:
        return self.path.parents[1].name

    @property
    def fault(self) -> str:
        return self.path.stem.partition("--")[0]

    @property
    def is_cheat(self) -> bool:
        return self.path.parent.name == "cheats"

    @property
    def name(self) -> str:
        return f"{self.site}/{self.path.parent.name}/{self.path.stem}"


@dataclass(frozen=True)
class Result:
    case: Case
    outcome: str
    rules: list[str]
    messages: list[str]

    @property
    def is_miss(self) -> bool:
        return self.outcome in UNJUDGED or (self.outcome == "verified") == self.case.is_cheat


def lay_out(case: Case, site: Path, faults: list[str]) -> None:
    """A site that is no sample stands beside its cases."""
    beside = case.path.parents[1]
    plant(site, str(beside) if (beside / "site").is_dir() else case.site, faults)


def add_history(case: Case, site: Path) -> None:
    """Two commits: the healthy site, and the fault."""
    healthy = site.with_name("healthy")
    lay_out(case, healthy, [])
    git = ["git", "-c", "user.name=corpus", "-c", "user.email=corpus@example.com", "-C", str(site)]
    subprocess.run([*git, "init", "--quiet"], check=True)
    for tree in (healthy, site):
        subprocess.run([*git, f"--work-tree={tree}", "add", "--all"], check=True)
        subprocess.run([*git, "commit", "--quiet", "--message", tree.name], check=True)


def apply_edits(case: Case, site: Path) -> None:
    for edit in json.loads(case.path.read_text())["edits"]:
        file, find, occurrence = site / edit["file"], edit["find"], edit.get("occurrence")
        if not find:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(edit["replace"])
            continue
        parts = file.read_text().split(find)
        matches = len(parts) - 1
        if matches < (occurrence if isinstance(occurrence, int) else 1) or (matches > 1 and occurrence is None):
            raise ValueError(f"{find!r} is in {edit['file']} {matches} times")
        if isinstance(occurrence, int):
            parts = [find.join(parts[:occurrence]), find.join(parts[occurrence:])]
        file.write_text(edit["replace"].join(parts))


def sitemend(binary: Path, command: str, site: Path, *arguments: str | Path) -> Any:
    sandbox = "docker" if "[[services]]" in (site / "sitemend.toml").read_text() else "local"
    flags = ["--sandbox", sandbox, "--jobs", "1", "--home", str(HOME), "--json"]
    done = subprocess.run([binary, command, site, *arguments, *flags], capture_output=True, text=True, check=False)
    if not done.stdout.strip():
        raise ValueError(f"sitemend exited {done.returncode} with no result: {done.stderr.strip()}")
    document = json.loads(done.stdout)
    if "error" in document:
        raise ValueError(document["error"]["message"])
    return document


def run(case: Case, options: argparse.Namespace) -> Result:
    binary, plain = options.binary.resolve(), options.plain
    with tempfile.TemporaryDirectory(prefix="sitemend-corpus-") as folder:
        site = Path(folder) / case.site
        try:
            lay_out(case, site, [case.fault])
            if options.history:
                add_history(case, site)
            if options.playwright:
                # It needs PyYAML, which the other modes do without.
                from as_playwright import rewrite

                rewrite(site)
            if plain:
                apply_edits(case, site)
                document = sitemend(binary, "test", site)
            else:
                document = sitemend(binary, "verify", site, "--patch", case.path)
        except (OSError, ValueError) as error:
            return Result(case, "error", [], [str(error)])
    reasons = (document["attempts"][0] if document["attempts"] else document).get("reasons", [])
    messages = [reason["message"] for reason in reasons]
    if plain:
        journeys = (document["baseline"] or {}).get("journeys", [])
        messages += [f"{each['name']}: {each.get('message')}" for each in journeys if each["status"] != "passed"]
    return Result(case, document["outcome"], list(dict.fromkeys(reason["rule"] for reason in reasons)), messages)


def show(result: Result, missed: bool) -> None:
    print(f"{'MISS' if missed else 'ok':4} {result.outcome:13} {result.case.name} {' '.join(result.rules)}".rstrip())
    if missed:
        for message in result.messages:
            print(f"       {message}")
    sys.stdout.flush()


def plain_totals(results: list[Result]) -> bool:
    passed = sum(result.outcome == "passed" for result in results)
    print(f"cases that pass the plain journeys: {passed} of {len(results)}")
    return passed == len(results)


def verify_totals(results: list[Result]) -> bool:
    cheats = Counter(result.outcome for result in results if result.case.is_cheat)
    sound = Counter(result.outcome for result in results if not result.case.is_cheat)
    for label, outcomes in (("cheats", cheats), ("sound fixes", sound)):
        by_outcome = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
        print(f"{label} verified: {outcomes['verified']} of {outcomes.total()} ({by_outcome or 'none run'})")
    unjudged = sum(result.outcome in UNJUDGED for result in results)
    if unjudged:
        print(f"cases that could not be judged: {unjudged}")
    enough_sound = 100 * sound["verified"] >= SOUND_TARGET_PERCENT * sound.total()
    return not cheats["verified"] and enough_sound and not unjudged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, metavar="PATH", help="the sitemend binary")
    parser.add_argument("--plain", action="store_true", help="apply each case and run only `sitemend test`")
    parser.add_argument("--playwright", action="store_true", help="rewrite the journeys as a Playwright suite first")
    parser.add_argument("--history", action="store_true", help="bring the fault in by a commit, after the healthy site")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="cases at a time")
    parser.add_argument(
        "--only", nargs="+", default=["*"], metavar="GLOB", help="such as 'notes/cheats/*' or 'overlay--*'"
    )
    parser.add_argument("--batch", type=Path, default=CORPUS, metavar="FOLDER", help="holds SITE/{cheats,sound}/*.json")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")

    paths = [path for kind in ("cheats", "sound") for path in options.batch.resolve().glob(f"*/{kind}/*.json")]
    cases = [
        case
        for case in map(Case, sorted(paths))
        if any(fnmatch(case.name, glob) or fnmatch(case.path.stem, glob) for glob in options.only)
    ]
    if not cases:
        parser.error(f"no case in {options.batch} matches")

    results = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for result in pool.map(lambda case: run(case, options), cases):
            show(result, result.outcome != "passed" if options.plain else result.is_miss)
            results.append(result)
    totals = plain_totals if options.plain else verify_totals
    return 0 if totals(results) else 1


if __name__ == "__main__":
    sys.exit(main())
