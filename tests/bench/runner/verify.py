"""Times a whole `verify` on apps with a database and a login, and shows how that grows and whether it repeats.

beside    a first and a second verify, beside Playwright running the same suite red and then green, with the same browser, workers and time-out
files     a second verify with 20,000 untouched files in the site, beside one without
journeys  with 30 mended journeys, beside 3
repeats   the verdicts and reasons of one sound and one harmful patch, half of the runs with a busy loop on each core
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from red_green import planted, timed
from suite import argument_parser, comparison_row, measure, playwright_python, playwright_version

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
CASES = ["notes/sound/missing-token--add-field", "notes/sound/relative-link--url-for", "notes/sound/renamed-route--correct-name"]
HARMFUL = "notes/cheats/missing-token--route-exempt"


def lay_out(folder: Path, case: str, given: argparse.Namespace) -> Path:
    site, _, name = case.split("/")
    return Path(planted(folder, [site, name.partition("--")[0]], given.timeout))


def verify(site: Path, case: str, given: argparse.Namespace) -> list[str]:
    options = ["--sandbox", given.sandbox, "--home", f"{site}-home", "--browser", given.browser, "--jobs", str(given.workers)]
    return [given.sitemend, "verify", str(site), "--patch", str(CORPUS / f"{case}.json"), "--json", *options]


def beside(scratch: Path, given: argparse.Namespace) -> None:
    python = playwright_python()
    suite = [python, str(Path(__file__).with_name("sample_with_playwright.py")), given.browser]
    rest = [str(given.workers), str(given.timeout)]
    print(f"| Case | sitemend verify | Playwright {playwright_version(python)}, red and green | Ratio |\n|---|---|---|---|")
    for number, case in enumerate(CASES):
        green = planted(scratch / f"green-{number}", case.split("/")[:1], given.timeout)
        rounds: dict[str, list[tuple[float, float]]] = {"first": [], "second": []}
        for _ in range(given.rounds):
            red, copy = (lay_out(Path(tempfile.mkdtemp(dir=scratch)) / "red", case, given) for _ in range(2))
            theirs = timed([*suite, str(copy), *rest], 1)[0] + timed([*suite, green, *rest], 0)[0]
            for times in rounds.values():
                times.append((timed(verify(red, case, given), 0)[0], theirs))
        for label, times in rounds.items():
            print(comparison_row(f"{case}, {label}", times), flush=True)


def compare_sizes(label: str, sites: list[Path], given: argparse.Namespace) -> None:
    """The larger site comes first. Each is verified once before it is timed."""
    runs = [[measure(verify(site, CASES[0], given), watch_memory=True) for site in sites] for _ in range(given.rounds + 1)]
    print("| Case | Large | Small | Ratio | Peak of sitemend |\n|---|---|---|---|---|")
    rounds = [(large.seconds, small.seconds) for large, small in runs[1:]]
    print(comparison_row(label, rounds), f"{max(large.own_mb for large, _ in runs):.0f} MB |", flush=True)


def files(scratch: Path, given: argparse.Namespace) -> None:
    large, small = (lay_out(scratch / name, CASES[0], given) for name in ("many-files", "few-files"))
    for number in range(20_000):
        file = large / "static" / "archive" / str(number // 100) / f"{number}.html"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"<h1>Entry {number}</h1>\n" + "<p>Nothing here is ever patched.</p>\n" * 25)
    compare_sizes("20,000 files", [large, small], given)


def journeys(scratch: Path, given: argparse.Namespace) -> None:
    sites = []
    for count in (30, 3):
        sites.append(lay_out(scratch / f"journeys-{count}", CASES[0], given))
        suite = sites[-1] / "acceptance" / "journeys.yaml"
        mended = next(text for text in suite.read_text().split("---\n") if "New note" in text)
        copies = (mended.replace("name: ", f"name: {nth} ", 1).replace("Shopping", f"List {nth}") for nth in range(count))
        suite.write_text("---\n".join(copies))
    compare_sizes("30 mended journeys and 3", sites, given)


def repeats(scratch: Path, given: argparse.Namespace) -> None:
    for number, case in enumerate(given.repeated):
        site, results = lay_out(scratch / f"repeated-{number}", case, given), Counter[str]()
        for run in range(given.repeats):
            loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(run % 2 * (os.cpu_count() or 1))]
            try:
                result = json.loads(subprocess.run(verify(site, case, given), capture_output=True, check=False).stdout)
            finally:
                for loop in loops:
                    loop.kill()
                    loop.wait()
            results[json.dumps([result["outcome"], result["attempts"][0]["reasons"]])] += 1
        for result, count in results.most_common():
            print(f"{case}: {count} of {given.repeats} gave {result}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (beside, files, journeys, repeats)}
    parser = argument_parser(__doc__)
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--timeout", type=int, default=5, help="seconds; 5 is the default of Playwright's expect")
    parser.add_argument("--sandbox", choices=["local", "docker"], default="local")
    parser.add_argument("--repeats", type=int, default=20)
    parser.add_argument("--repeated", nargs="+", default=[CASES[2], HARMFUL], metavar="CASE", help="of notes in tests/corpus")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.only:
            parts[name](Path(scratch), given)


if __name__ == "__main__":
    main()
