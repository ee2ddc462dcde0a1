"""Shows how time and peak memory grow from 30 journeys to 300."""

import statistics
import tempfile
from pathlib import Path

from suite import argument_parser, measure, sitemend_test, write_site

parser = argument_parser(__doc__)
parser.add_argument("--jobs", type=int, default=2)
parser.add_argument("--rounds", type=int, default=3)
given = parser.parse_args()

print("| Journeys | Median time | Peak of sitemend | Peak with browsers and site |\n|---|---|---|---|")
with tempfile.TemporaryDirectory() as scratch:
    for journeys in (30, 300):
        site = write_site(Path(scratch), journeys)
        command = sitemend_test(given.sitemend, site, Path(scratch) / "home", given.browser, given.jobs)
        runs = [measure(command, watch_memory=True) for _ in range(given.rounds)]
        seconds = statistics.median(run.seconds for run in runs)
        own, tree = max(run.own_mb for run in runs), max(run.tree_mb for run in runs)
        print(f"| {journeys} | {seconds:.2f} s | {own:.0f} MB | {tree:.0f} MB |", flush=True)
