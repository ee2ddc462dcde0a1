"""Times a whole `repair` of a sample site beside Playwright running the same suite red and then green.

Both use the same browser binary, workers and step time-out, and run the site on this machine. Playwright's time is that
of two processes, on the faulty site and on the healthy one. sitemend starts with an empty home.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from suite import argument_parser, comparison_row, playwright_python, playwright_version

PLANT = Path(__file__).resolve().parents[3] / "sites" / "plant.py"
FAULTS = ["contact/dead-button", "contact/dead-link", "contact/wrong-endpoint", "notes/missing-token", "booking/wrong-url"]


def timed(command: list[str], exit_code: int) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False, start_new_session=True)
    if done.returncode != exit_code:
        raise SystemExit(f"exit code {done.returncode} from: {' '.join(command)}\n{done.stderr[-2000:]}")
    return time.perf_counter() - began, done.stdout


def planted(folder: Path, fault: list[str], seconds: int) -> str:
    subprocess.run([sys.executable, PLANT, folder, *fault], check=True)
    settings = folder / "sitemend.toml"
    # Installing is no part of either tool's time: this machine's Python has what the sites need.
    lines = [line for line in settings.read_text().splitlines() if not line.startswith("install =")]
    settings.write_text("\n".join(lines).replace("[acceptance]", f'[acceptance]\ntimeout = "{seconds}s"'))
    return str(folder)


def one_round(fault: str, python: str, given: argparse.Namespace) -> tuple[float, float]:
    site, name = fault.split("/")
    with tempfile.TemporaryDirectory() as scratch:
        red = planted(Path(scratch) / "red", [site, name], given.timeout)
        green = planted(Path(scratch) / "green", [site], given.timeout)
        options = ["--sandbox", "local", "--home", f"{scratch}/home", "--browser", given.browser]
        ours, output = timed([given.sitemend, "repair", red, "--json", *options, "--jobs", str(given.workers)], 0)
        if (outcome := json.loads(output)["outcome"]) != "verified":
            raise SystemExit(f"{fault}: {outcome}")
        suite = [python, str(Path(__file__).with_name("sample_with_playwright.py")), given.browser]
        rest = [str(given.workers), str(given.timeout)]
        return ours, timed([*suite, red, *rest], 1)[0] + timed([*suite, green, *rest], 0)[0]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--timeout", type=int, default=5, help="seconds; 5 is the default of Playwright's expect")
    parser.add_argument("--faults", nargs="+", default=FAULTS, metavar="SITE/FAULT", help="of contact, notes or booking")
    given = parser.parse_args()
    python = playwright_python()
    version = playwright_version(python)
    print(f"| Fault | sitemend repair | Playwright {version}, red and green | Ratio of medians |\n|---|---|---|---|")
    for fault in given.faults:
        rounds = [one_round(fault, python, given) for _ in range(given.rounds)]
        print(comparison_row(fault, rounds), flush=True)


if __name__ == "__main__":
    main()
