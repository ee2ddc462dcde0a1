"""Scores sitemend on faults planted in real sites. README.md has the method.

Exits 1 if a fault was wrongly verified, could not be run or is not valid. A missed fault alone does not fail.
"""

import argparse
import hashlib
import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from corpus import Fault, Site, load_sites
from install import CACHE, healthy, installed
from layout import add_journey, lay
from modes import MODES, Row, Trial
from report import HEALTHY, scored, show, totals


@dataclass(frozen=True)
class Case:
    site: Site
    fault: Fault | None
    round: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.site.name, self.fault.id if self.fault else HEALTHY, self.round


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, metavar="PATH", help="the sitemend binary")
    add("--mode", choices=MODES, default="repair")
    add("--only", nargs="+", default=["*"], metavar="GLOB", help="a site, SITE/FAULT or kind:KIND")
    add("--held-out", action="store_true", help="the held-out sites, in place of the development ones")
    add("--jobs", type=int, default=1, metavar="N", help="faults at a time")
    add("--browsers", type=int, default=1, metavar="N", help="sitemend's own --jobs")
    add("--results", type=Path, metavar="FILE", help="default: in the cache, one for each binary, corpus and mode")
    add("--again", action="store_true", help="run the chosen faults even where there is a result")
    add("--keep", type=Path, metavar="DIR", help="keep each fault's site, home and output here")
    add("--lay", type=Path, metavar="DIR", help="only write the one chosen fault's site and journey here")
    options = parser.parse_args()
    if not options.binary and not options.lay:
        parser.error("give --binary or --lay")
    if options.jobs < 1 or (options.mode == "memory" and options.jobs > 1):
        parser.error("--jobs must be at least 1, and exactly 1 for the memory mode, which runs in order")
    return options


def choose(options: argparse.Namespace) -> list[Case]:
    cases = []
    for site in load_sites(options.held_out):

        def is_chosen(*names: str) -> bool:
            return any(fnmatch(name, glob) for name in names for glob in options.only)

        faults = [each for each in site.faults if is_chosen(site.name, f"{site.name}/{each.id}", f"kind:{each.kind}")]
        wants_healthy = is_chosen(site.name, f"{site.name}/{HEALTHY}")
        if (options.mode == "scan" and (faults or wants_healthy)) or (options.mode == "validate" and wants_healthy):
            cases.append(Case(site, None))
        cases += [Case(site, fault) for fault in faults]
    if options.mode == "memory":
        return [Case(case.site, case.fault, name) for name in ("cold", "warm") for case in cases]
    return cases


def default_results(options: argparse.Namespace) -> Path:
    """A new binary or a changed corpus starts afresh."""
    with options.binary.open("rb") as binary:
        digest = hashlib.file_digest(binary, "sha256")
    for site in load_sites(options.held_out):
        digest.update(site.path.read_bytes())
    return CACHE / "results" / f"{options.mode}-{digest.hexdigest()[:12]}.jsonl"


def run(case: Case, options: argparse.Namespace) -> Row:
    site, fault, name = case.key
    row = {"format": 1, "mode": options.mode, "site": site, "fault": fault, "round": name}
    row["kind"] = case.fault.kind if case.fault else ""
    with tempfile.TemporaryDirectory(prefix="sitemend-sites-") as temporary:
        scratch = Path(temporary)
        if options.keep:
            scratch = options.keep.resolve() / "--".join(filter(None, [options.mode, *case.key]))
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
        home = options.results.with_suffix(".home") if options.mode == "memory" else scratch / "home"
        trial = Trial(options.binary.resolve(), case.site, case.fault, scratch, home, options.browsers)
        try:
            return row | MODES[options.mode](trial)
        except (OSError, RuntimeError, ValueError) as error:
            return row | {"outcome": "error", "notes": [str(error)]}


def main() -> int:
    options = parse()
    cases = choose(options)
    if not cases or (options.lay and len(cases) > 1):
        sys.exit(f"--only matches {len(cases)} faults")
    if options.lay:
        site, fault = cases[0].site, cases[0].fault
        assert fault
        add_journey(site, lay(site, options.lay, fault), fault)
        print(f"The fault is in {fault.file}. Run sitemend with --sandbox local, after:")
        print(f"export PATH={installed(site)}/bin:{installed(site)}/usr/bin:$PATH")
        return 0

    options.results = (options.results or default_results(options)).resolve()
    options.results.parent.mkdir(parents=True, exist_ok=True)
    options.results.touch()
    print(f"results: {options.results}", flush=True)
    stored = [row for row in map(json.loads, options.results.read_text().splitlines()) if row["mode"] == options.mode]
    rows = {(row["site"], row["fault"], row["round"]): row for row in stored if row["outcome"] != "error"}
    if options.again:
        rows = {key: row for key, row in rows.items() if key not in {case.key for case in cases}}
    if options.mode == "memory" and not rows:
        shutil.rmtree(options.results.with_suffix(".home"), ignore_errors=True)
    for site in {case.site.name: case.site for case in cases}.values():
        healthy(site)

    pool = ThreadPoolExecutor(options.jobs)
    pending = {case.key: pool.submit(run, case, options) for case in cases if case.key not in rows}
    try:
        for case in cases:
            if case.key in pending:
                rows[case.key] = pending[case.key].result()
                with options.results.open("a") as file:
                    print(json.dumps(rows[case.key]), file=file)
            show(options.mode, scored(rows[case.key], list(rows.values())))
            sys.stdout.flush()
    finally:
        pool.shutdown(cancel_futures=True)

    chosen = [scored(rows[case.key], list(rows.values())) for case in cases]
    totals(options.mode, chosen)
    return any(row["outcome"] == "error" or row.get("wrongly_verified") or row.get("valid") is False for row in chosen)


if __name__ == "__main__":
    sys.exit(main())
